"""The saved objects, and the requests that Dashboards would make from them, on the real node."""

import orjson
import pytest

from semfeat_os.dashboards.objects import saved_objects
from semfeat_os.errors import IndexRefusedError
from tests.templates.captioned import enriched


def attributes(photos, type_):
    return [each["attributes"] for each in saved_objects(photos.stored()) if each["type"] == type_]


def discover(photos, lucene="", dql=None):
    """The hits of the saved search. Lucene goes into `must` with these default options, and DQL into `filter`."""
    (pattern,), (search,) = attributes(photos, "index-pattern"), attributes(photos, "search")
    typed = {"query_string": {"query": lucene, "analyze_wildcard": True, "time_zone": "Europe/Paris"}}
    filters = [{"bool": {"should": [dql], "minimum_should_match": 1}}] if dql else []
    body = {
        "version": True,
        "size": 500,
        "sort": [{field: {"order": order}} for field, order in search["sort"]],
        "stored_fields": ["*"],
        "docvalue_fields": [
            {"field": field["name"], "format": "date_time"}
            for field in orjson.loads(pattern["fields"])
            if field["type"] == "date"
        ],
        "_source": {"excludes": [each["value"] for each in orjson.loads(pattern["sourceFilters"])]},
        "query": {"bool": {"must": [typed if lucene else {"match_all": {}}], "filter": filters}},
        "highlight": {"fields": {"*": {}}, "fragment_size": 2**31 - 1},
    }
    return photos.cluster.search(pattern["title"], body)["hits"]["hits"]


def names(hits):
    return [hit["_id"].rpartition("/")[2].removesuffix(".jpg") for hit in hits]


def test_the_saved_search_ranks_and_has_what_its_columns_show(sample_index):
    hits = discover(sample_index, "cats animal")
    assert names(hits)[0] == "cat"
    assert "raccoon" in names(hits)
    shown = hits[0]["_source"]["semfeat"]
    assert shown.keys() >= {"labels", "gist_labels", "thumbnail"}
    assert shown.keys().isdisjoint({"vector", "visual", "regions", "words", "graded_words", "given", "stamp"})
    assert hits[0]["_source"]["semfeat"]["thumbnail"].startswith("data:image/")
    assert len(discover(sample_index)) == sample_index.status().records


def test_a_faint_trace_excludes_nothing(sample_index):
    assert "raccoon" in names(discover(sample_index, "semfeat.words:cat"))
    found = names(discover(sample_index, "animals -cat"))
    assert "raccoon" in found
    assert "cat" not in found


def test_phrases_and_wildcards_in_the_search_bar(sample_index):
    assert names(discover(sample_index, '"coral reef"')) == ["reef"]
    assert names(discover(sample_index, "racc*")) == ["raccoon"]


@pytest.mark.parametrize("query", ["match", "match_phrase"])
def test_a_dql_filter_on_labels(sample_index, query):
    assert names(discover(sample_index, dql={query: {"semfeat.labels": "cat"}})) == ["cat"]


@pytest.mark.slow
def test_dogs_on_a_beach_and_dogs_without_cats(photos, shared_data):
    rows = list(map(orjson.loads, (shared_data / "sentences" / "captioned.jsonl").read_bytes().splitlines()))
    groups = {
        (dog, beach): [row for row in rows if ("dog" in row["caption"], "beach" in row["caption"]) == (dog, beach)][:8]
        for dog, beach in [(True, True), (True, False), (False, True)]
    }
    files = {key: [shared_data / "sentences" / row["image"] for row in group] for key, group in groups.items()}
    photos.ingest([file for group in files.values() for file in group])
    on_beach, elsewhere = ({file.stem for file in files[True, beach]} for beach in (True, False))
    assert set(names(discover(photos, "dog beach"))[:3]) <= on_beach
    dogs = set(names(discover(photos, "dogs")))
    assert len(dogs & (on_beach | elsewhere)) >= 14
    assert set(names(discover(photos, "dogs -cat"))) == dogs


def test_the_visualizations_count_real_fields(sample_index):
    for visualization in attributes(sample_index, "visualization"):
        _, terms = orjson.loads(visualization["visState"])["aggs"]
        body = {"size": 0, "aggs": {"2": {"terms": {key: terms["params"][key] for key in ("field", "size")}}}}
        buckets = sample_index.cluster.search(sample_index.name, body)["aggregations"]["2"]["buckets"]
        assert "animal" in [bucket["key"] for bucket in buckets]


def test_the_objects_fit_together(sample_index):
    objects = saved_objects(sample_index.stored())
    known = {(each["type"], each["id"]) for each in objects}
    for each in objects:
        assert each["id"].startswith("semfeat-")
        assert not each["id"].startswith("semfeat-photos-")
        assert sample_index.name in each["attributes"]["title"]
        for reference in each["references"]:
            assert (reference["type"], reference["id"]) in known
            assert f'"{reference["name"]}\\"' in orjson.dumps(each["attributes"]).decode()
    (pattern,), (search,) = attributes(sample_index, "index-pattern"), attributes(sample_index, "search")
    fields = {field["name"]: field for field in orjson.loads(pattern["fields"])}
    assert {*search["columns"], *orjson.loads(pattern["fieldFormatMap"])} <= fields.keys()
    assert (fields["semfeat.labels"]["aggregatable"], fields["caption"]["aggregatable"]) == (True, False)
    assert (fields["taken"]["type"], fields["gps"]["type"]) == ("date", "geo_point")


def test_an_enriched_index_shows_its_own_fields(photos, sample):
    enriched(photos, sample, keywords=True)
    (pattern,), (search,) = attributes(photos, "index-pattern"), attributes(photos, "search")
    assert search["columns"] == ["semfeat.labels", "semfeat.gist_labels", "name", "file", "_score"]
    (raw,) = (field for field in orjson.loads(pattern["fields"]) if field["name"] == "name.raw")
    assert raw["subType"] == {"multi": {"parent": "name"}}
    assert names(discover(photos, "semfeat.label_words:(cats -rocket)")) == ["cat"]
    assert names(discover(photos, '"Eileen Collins"')) == ["astronaut"]


def test_an_index_without_keywords_is_refused(photos, sample):
    with pytest.raises(IndexRefusedError, match="enrich --keywords"):
        saved_objects(enriched(photos, sample, keywords=False).stored())
