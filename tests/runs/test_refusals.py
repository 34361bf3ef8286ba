import pytest

from semfeat_os import EnrichFields
from semfeat_os.cluster.connection import path
from semfeat_os.errors import IndexRefusedError, UsageError
from tests.runs.contents import put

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
