from dataclasses import replace

import pytest

from semfeat_os import EnrichFields
from semfeat_os.cluster.connection import path
from semfeat_os.errors import IndexRefusedError, UsageError
from tests.faults import FaultProxy, Reply
from tests.runs.contents import behind, put, sources

TITLED = {"photo": {"type": "keyword"}, "title": {"type": "text", "fields": {"raw": {"type": "keyword"}}}}


@pytest.mark.parametrize(
    ("settings", "mapping", "cause"),
    [
        ({}, {"_source": {"enabled": False}}, "does not store `_source`"),
        ({}, {"_source": {"excludes": ["title"]}}, "filters `_source`"),
        ({}, {"_source": {"includes": ["photo"]}}, "filters `_source`"),
        ({"final_pipeline": "stamp"}, {}, "final pipeline 'stamp'.*--bump-versions"),
        ({"gc_deletes": "5s"}, {}, "gc_deletes"),
        ({"blocks.write": True}, {}, "index.blocks.write"),
        ({"query.default_field": ["title", "s*^2"]}, {}, r"pattern 's\*'"),
        ({}, {"properties": TITLED | {"semfeat": {"type": "keyword"}}}, "field of its own named `semfeat`"),
    ],
)
def test_an_index_that_could_be_harmed_is_left_as_it_is(shop, enriching, settings, mapping, cause):
    photos = shop(settings, **mapping)
    before = photos.cluster.request("GET", path(photos.name, "_mapping"))
    for attempt in (photos.enrich_plan, photos.enrich):
        with pytest.raises(IndexRefusedError, match=cause):
            attempt(enriching())
    assert photos.cluster.request("GET", path(photos.name, "_mapping")) == before


def test_an_unmapped_value_named_semfeat_is_found(shop, enriching):
    photos = shop(dynamic=False)
    put(photos, "1", {"photo": "cat.jpg", "semfeat": "ours"})
    with pytest.raises(IndexRefusedError, match="field of its own"):
        photos.enrich(enriching())


def test_fields_that_the_records_lack(shop, enriching):
    photos = shop(properties=TITLED | {"link": {"type": "alias", "path": "photo"}})
    put(photos, "1", {"photo": "cat.jpg"}, refresh=True)
    for fields, cause in (
        (EnrichFields(), "--image-field"),
        (EnrichFields("foto"), "no field 'foto'. Its fields are: link, photo, title"),
        (EnrichFields("link"), "Name 'photo'"),
        (EnrichFields("photo", ["title.raw"]), "Name 'title'"),
    ):
        with pytest.raises(UsageError, match=cause):
            photos.enrich(enriching(fields=fields))


@pytest.mark.parametrize("whole", [True, False])
def test_a_user_who_sees_part_of_each_record_rewrites_none(photos, shop, enriching, album, fast, whole):
    """The security plugin refuses a bulk request with an update in it, as a whole or at the shard."""
    reason = "Update is not supported when FLS or DLS or Fieldmasking is activated"
    error = {"type": "security_exception", "reason": reason}

    def valve(request):
        if not (request.is_bulk and b'{"update":' in request.body):
            return None
        if whole:
            return Reply.json(500, {"error": {"root_cause": [error]} | error, "status": 500})
        return Reply.json(200, {"items": [{"update": {"status": 500, "error": error}}] * request.body.count(b'"_id"')})

    theirs, enriched = shop(name=f"{photos.name}-2"), shop(name=f"{photos.name}-3")
    put(enriched, "1", {"photo": "cat.jpg"})
    enriched.enrich(enriching())
    with FaultProxy(photos.cluster.url, intercept=valve) as proxy:
        assert behind(proxy, photos).ingest(album / "cat.jpg", fast).written == 1
        photos.stored().change(lambda stored: replace(stored.settings, k=20))
        before = sources(photos), sources(enriched)
        for attempt in (
            lambda: behind(proxy, theirs).enrich(enriching()),
            lambda: behind(proxy, enriched).enrich(enriching(keywords=True)),
            behind(proxy, enriched).unenrich,
            behind(proxy, photos).apply,
            lambda: behind(proxy, photos).ingest(album / "cat.jpg"),
        ):
            with pytest.raises(IndexRefusedError, match="field-level security"):
                attempt()
    assert (sources(photos), sources(enriched)) == before
