from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.annotation.claims import LOOSE, MAX_SOURCES, Holdings
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp

SETTINGS = IndexSettings("fast", "fast", "bank")
METADATA = {"caption": "embedded", "creator": "Ada"}
VALUES = st.integers(0, 2) | st.dictionaries(st.sampled_from("xy"), st.integers(0, 2))
FIELDS = st.dictionaries(st.sampled_from(["caption", "a", "a.x", "b"]), VALUES)


def ingested(source, origin, own):
    held = Holdings.of(source).merged(Stamp.from_fields(origin, own, SETTINGS), own, METADATA, SETTINGS)
    return held.fields | {"semfeat": {"vector": "", "stamp": held.stamp.terms(), "given": held.given}}


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(FIELDS | st.none(), max_size=5), FIELDS)
def test_a_record_forgets_a_manifests_past_and_keeps_the_fields_of_others(history, last):
    source = {"theirs": {"price": 1}}
    for own in (*history, None, last):
        source = ingested(source, LOOSE, {}) if own is None else ingested(source, "manifest", own)
    assert source == ingested(ingested({"theirs": {"price": 1}}, "manifest", last), LOOSE, {})
    del source["semfeat"]
    assert source == METADATA | last | {"theirs": {"price": 1}}


def test_a_value_that_another_manifest_hid_is_asked_for_again():
    source = ingested(ingested({}, "a", {"caption": "first"}), "b", {"caption": "second"})
    source = ingested(source, "b", {})
    assert Holdings.of(source).stamp.offers["a"] == ""
    assert ingested(source, "a", {"caption": "first"})["caption"] == "first"


def test_a_manifest_with_a_new_name_every_day_does_not_grow_the_record():
    source = ingested({}, "shelves", {"shelf": "B"})
    for day in range(30):
        source = ingested(source, f"day{day}", {"price": day})
    held = Holdings.of(source)
    assert (len(held.sources), "shelves" in held.sources, source["price"]) == (MAX_SOURCES, True, 29)
