"""A copy of an index is its own, and indexes that were enriched together share their settings."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from semfeat_os import ConnectionOptions, IndexChoices, IngestOptions
from semfeat_os.cluster.connection import Cluster, RequestRefused, path
from semfeat_os.errors import IndexRefusedError
from semfeat_os.store.choices import with_choices
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.mapping import semfeat_mapping
from semfeat_os.store.superseded import KEPT
from tests.faults import FaultProxy, Reply
from tests.store.blobs import banks, change, held, marked

DENIED = Reply.json(403, {"error": {"type": "security_exception", "reason": "no permissions"}})


@pytest.fixture
def reader(cluster):
    """A user who may only read mappings and documents."""

    def deny(request):
        return None if request.method == "GET" and ("/_mapping" in request.path or "/_doc/" in request.path) else DENIED

    with FaultProxy(cluster.url, intercept=deny) as proxy:
        yield Cluster(ConnectionOptions(proxy.url))


def test_concepts_and_choices_of_a_copy_are_its_own(photos, sample, fast, copy):
    photos.ingest(sample / "cat.jpg", fast)
    before, spare = photos.stored().settings, copy(photos.name, f"{photos.name}-copy")
    spare.concepts.remove(["cat"])
    spare.ingest(sample / "cat.jpg", IngestOptions(IndexChoices(gps=True)))
    assert photos.stored(fresh=True).settings == before and photos.status().current == 1
    assert "cat" in photos.search("cat")[0].labels
    assert spare.stored().settings.gps and len(spare.stored().bank) < len(photos.stored().bank)


@pytest.mark.parametrize("how", ["clone", "reindex"])
def test_a_copy_keeps_what_it_was_made_with_however_the_original_goes_on(cluster, index, catalog, copy, reader, how):
    early, late = f"{index}-early", f"{index}-late"
    marked(cluster, index)
    copy(index, early, how)
    change(cluster, index, "second")
    copy(index, late, how)
    for number in range(KEPT + 1):
        change(cluster, index, f"later{number}")
    assert (
        banks(cluster, index, early, late) == banks(reader, index, early, late) == [f"later{KEPT}", "first", "second"]
    )
    assert "blob-later0" not in held(cluster, catalog)
    with pytest.raises(IndexRefusedError, match="different models or concept banks"):
        StoredIndex.open(cluster, f"{index},{late}")

    # Rolling back: the older copy takes the original's name.
    cluster.request("DELETE", path(index))
    copy(late, index, how)
    change(cluster, late, "own")
    assert banks(cluster, index, late) == banks(reader, index, late) == ["second", "own"]


def test_enriched_indexes_of_one_alias_change_together_and_a_new_one_joins(cluster, index, copy):
    one, two, three, clone = (f"{index}-{name}" for name in ("1", "2", "3", "clone"))
    first_mark = marked(cluster, one, two, owner="enrich", alias=index)
    copy(one, clone)
    change(cluster, one, "second")
    assert banks(cluster, index, one, two, clone) == ["second", "second", "second", "first"]
    cluster.request("PUT", path(three), {"mappings": semfeat_mapping(first_mark, True), "aliases": {index: {}}})
    with_choices(StoredIndex.open(cluster, index), IndexChoices(), None)
    assert banks(cluster, index, three) == ["second", "second"]
    change(cluster, index, "third")
    assert banks(cluster, one, two, three, clone) == ["third", "third", "third", "first"]


def test_an_enriched_original_never_follows_its_copy_under_a_name_that_covers_both(cluster, index, copy):
    live, spare = f"{index}-live", f"{index}-copy"
    marked(cluster, live, owner="enrich", alias=index)
    copy(live, spare)
    cluster.request("PUT", path(spare, "_alias", index))
    change(cluster, spare, "second")
    assert banks(cluster, live, spare) == ["first", "second"]
    for name in (index, f"{live},{spare}"):
        with pytest.raises(IndexRefusedError, match="different models or concept banks"):
            StoredIndex.open(cluster, name)


def test_racing_changes_all_count_and_a_copy_has_them_all(cluster, index, copy):
    marked(cluster, index)
    stored = StoredIndex.open(cluster, index)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(stored.change, [lambda latest: replace(latest.settings, k=latest.settings.k + 1)] * 4))
    assert copy(index, f"{index}-copy", "reindex").stored().settings.k == stored.settings.k + 4


def test_a_change_is_stored_whole_or_not_at_all_whatever_is_denied(cluster, index, catalog, caplog):
    marked(cluster, index)
    with FaultProxy(cluster.url) as proxy:
        limited = Cluster(ConnectionOptions(proxy.url))
        proxy.intercept = lambda request: DENIED if request.method == "PUT" and "_mapping" in request.path else None
        with pytest.raises(RequestRefused, match="denied permission"):
            change(limited, index, "denied")
        assert banks(cluster, index) == ["first"]

        proxy.intercept = lambda request: DENIED if "_refresh" in request.path or "_cluster" in request.path else None
        for number in range(KEPT + 1):
            change(limited, index, f"later{number}")
    assert banks(cluster, index) == [f"later{KEPT}"] and "The change is stored, but" in caplog.text
    change(cluster, index, "last")
    assert not {"blob-later0", "blob-later1"} & held(cluster, catalog)
