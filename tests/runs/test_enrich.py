import json
import random
import threading
from contextlib import closing

import pytest

from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, PictureIndex, Query
from semfeat_os.cluster.connection import path
from semfeat_os.errors import NotFoundError
from semfeat_os.store.mapping import grades_mapping
from tests.faults import FaultProxy, Reply
from tests.runs.contents import behind, counts, put, raw, sources

AWKWARD = (
    '{ "price" : 1.10,"title":"caf\\u00e9 \\"semfeat\\": {\\ud800" ,'
    '"x":[0.1234567890123456789012, 1E2],\t"photo":"cat.jpg" }'
)


def mapping_of(photos):
    return photos.cluster.request("GET", path(photos.name, "_mapping"))[photos.name]["mappings"]


def delete(photos, id_, **params):
    photos.cluster.request("DELETE", path(photos.name, "_doc", id_), params=params)


@pytest.fixture
def pipeline(cluster, index):
    """Appends to `title` each time that it runs."""
    address = path("_ingest", "pipeline", index)
    cluster.request("PUT", address, {"processors": [{"append": {"field": "title", "value": "piped"}}]})
    yield index
    for name in cluster.request("GET", path(f"{index}*", "_alias")):
        cluster.request("PUT", path(name, "_settings"), {"default_pipeline": "_none", "final_pipeline": "_none"})
    cluster.request("DELETE", address)


def test_values_versions_routing_pipeline_and_meta_survive_enrich_and_removal(shop, enriching, pipeline):
    photos = shop(
        {"number_of_shards": 3, "default_pipeline": pipeline},
        dynamic=False,
        _routing={"required": True},
        _meta={"by": "us"},
    )
    own = {"routing": "eu", "pipeline": "_none", "version_type": "external"}
    put(photos, "1", AWKWARD, version=1, **own)
    put(photos, "2", {"title": "no picture"}, version=1, **own)
    before = mapping_of(photos)
    assert "semfeat" in photos.enrich_plan(enriching()).mapping["properties"]
    assert mapping_of(photos) == before

    assert counts(photos.enrich(enriching())) == (1, 1, 0)
    assert raw(photos, "1", routing="eu").startswith(AWKWARD[:-2] + ',"semfeat":{')
    after = mapping_of(photos)
    assert all(map(after["properties"].pop, grades_mapping()["properties"])) and after == before
    assert counts(photos.enrich(EnrichOptions(image_root=enriching().image_root))) == (0, 2, 0)

    assert counts(photos.unenrich()) == (1, 1, 0)
    assert raw(photos, "1", routing="eu") == AWKWARD
    with pytest.raises(NotFoundError, match="has no concepts"):
        photos.status()
    assert put(photos, "1", {"photo": "reef.jpg"}, version=2, **own)["result"] == "updated"
    assert counts(photos.enrich(enriching())) == (1, 1, 0)


def test_a_final_pipeline_does_not_run_again(shop, enriching, pipeline, shown):
    photos = shop()
    put(photos, "older", '{"photo": "cat.jpg", "price": 1.10}')
    photos.cluster.request("PUT", path(photos.name, "_settings"), {"final_pipeline": pipeline})
    for id_, price in enumerate((2.5, 1e21, 0.00001)):
        put(photos, str(id_), {"photo": "cat.jpg", "price": price})
    failures = []
    assert counts(photos.enrich(enriching(bump_versions=True, on_failure=failures.append))) == (3, 0, 1)
    assert "rewrite the number 1.10" in failures[0].cause
    photos.cluster.request("POST", path(photos.name, "_update", "0"), {"doc": {"photo": "reef.jpg"}})
    title = sources(photos)["0"]["title"]
    photos.enrich(enriching())
    found = sources(photos)
    assert (found["0"]["title"], found["1"]["title"], found["1"]["price"]) == (title, ["piped"], 1e21)
    assert found["0"]["semfeat"]["visual"] == shown.semfeats["reef.jpg"]["visual"]
    photos.unenrich(bump_versions=True)
    assert sources(photos)["1"] == {"photo": "cat.jpg", "price": 1e21, "title": ["piped"]}


def test_the_users_queries_give_the_same_hits(shop, enriching, cluster):
    photos = shop()
    for id_, source in enumerate(
        [{"photo": "cat.jpg", "title": "red mug"}, {"photo": "rocket.jpg", "title": "red cat"}, {}]
    ):
        put(photos, str(id_), source, refresh=True)
    words = ["*", "cat", "rocket", "ro*", "c?t", "*ocket", "/r.*t/", "rocket~1", '"red cat"', "[a TO z]", "-cat", "1"]
    queries = [
        *({kind: {"query": text}} for kind in ("query_string", "simple_query_string") for text in words),
        *(
            {"multi_match": {"query": text, "type": kind} | fields}
            for text in ("cat", "rocket")
            for kind in ("best_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix")
            for fields in ({}, {"fields": ["*"]}, {"fields": ["t*"]}, {"fields": ["*t*e", "s*"], "lenient": True})
        ),
        {"more_like_this": {"fields": ["title"], "like": [{"_id": "0"}], "min_term_freq": 1, "min_doc_freq": 1}},
        {"exists": {"field": "title"}},
    ]

    def hits():
        return [
            sorted(hit["_id"] for hit in photos.cluster.search(photos.name, {"query": q})["hits"]["hits"])
            for q in queries
        ]

    before = hits()
    photos.enrich(enriching())
    changed = [query for query, old, new in zip(queries, before, hits(), strict=True) if old != new]
    # OpenSearch 2 runs a regular expression on the terms of every field, whatever its type.
    is_old = cluster.request("GET", "/")["version"]["number"].startswith("2.")
    assert changed == ([{"query_string": {"query": "/r.*t/"}}] if is_old else [])
    assert [hit.id for hit in photos.search("mug")] == ["0"]
    assert photos.search(Query("rocket", cutoff=False)).hits[0].id == "1"

    asked = photos.enrich(enriching(keywords=True))
    assert (counts(asked), asked.encoded, photos.status().current) == ((2, 1, 0), 0, 2)
    assert hits() != before


def test_no_old_concept_survives(shop, enriching, shown, album):
    photos, options = shop(), enriching(image_root=album)
    for id_ in ("other", "retitled", "none", "broken"):
        put(photos, id_, {"photo": "cat.jpg"})
    put(photos, "away", {"photo": "coffee.jpg"})
    photos.enrich(options)
    (album / "coffee.jpg").unlink()
    edits = {
        "other": {"photo": "rocket.jpg"},
        "retitled": {"title": "Tom"},
        "none": {"photo": None},
        "broken": {"photo": "x.jpg"},
    }
    for id_, edit in edits.items():
        photos.cluster.request("POST", path(photos.name, "_update", id_), {"doc": edit})
    summary, found = photos.enrich(options), sources(photos)
    assert (counts(summary), summary.encoded) == ((3, 0, 2), 1)
    assert found["other"]["semfeat"]["visual"] == shown.semfeats["rocket.jpg"]["visual"]
    assert {id_: shown(source) for id_, source in found.items() if "semfeat" in source} == {
        "other": "rocket.jpg",
        "retitled": "cat.jpg",
        "away": "coffee.jpg",
    }


def test_each_odd_record_fails_alone(shop, enriching, album, sample):
    photos, failures = shop(dynamic=False, properties={}), []
    options = enriching(image_root=album, fields=EnrichFields("media.path"), on_failure=failures.append)
    photos.enrich(options)
    put(photos, "list", {"media": [{"path": "cat.jpg"}, {"path": "coffee.jpg"}]})
    put(photos, "dotted", {"media.path": "cat.jpg"})
    put(photos, "outside", {"media": {"path": str(sample / "cat.jpg")}})
    put(photos, "number", {"media": {"path": 5}})
    put(photos, "comment", '{/* hello */ "media": {"path": "cat.jpg"}}')
    put(photos, "taken", {"media": {"path": "cat.jpg"}, "semfeat": {"mine": 1}})
    assert counts(photos.enrich(options)) == (2, 0, 4)
    causes = {"outside": "outside the image root", "number": "no path", "comment": "comments", "taken": "of its own"}
    assert {each.id: causes[each.id] in each.cause for each in failures} == dict.fromkeys(causes, True)


@pytest.mark.parametrize("bump_versions", [False, True])
def test_changes_between_our_read_and_our_write_win(shop, enriching, shown, bump_versions):
    photos = shop()
    for id_ in ("edited", "repictured", "deleted", "deleted-in-place", "quiet"):
        put(photos, id_, {"photo": "cat.jpg"})
    raced = []

    def race(request):
        if request.is_bulk and b'"quiet"' in request.body and not raced:
            raced.append(put(photos, "edited", {"photo": "cat.jpg", "title": "new"}))
            put(photos, "repictured", {"photo": "reef.jpg"})
            delete(photos, "deleted")
            delete(photos, "deleted-in-place", version=1, version_type="external_gte")

    with FaultProxy(photos.cluster.url, intercept=race) as proxy:
        assert counts(behind(proxy, photos).enrich(enriching(bump_versions=bump_versions))) == (3, 2, 0)
    found = sources(photos)
    assert {id_: (shown(source), source.get("title")) for id_, source in found.items()} == {
        "edited": ("cat.jpg", "new"),
        "repictured": ("reef.jpg", None),
        "quiet": ("cat.jpg", None),
    }


def test_edits_that_keep_the_version_are_put_back(shop, enriching, shown):
    photos, same = shop(), {"version": 7, "version_type": "external_gte"}
    put(photos, "1", {"photo": "cat.jpg"}, **same)
    # The second comes just before we put the first back.
    edits = ['{"photo": "reef.jpg", "price": 2.20}', '{"photo": "cat.jpg", "price": 1.10}']

    def race(request):
        if request.is_bulk and b"cat.jpg" in request.body and edits:
            put(photos, "1", edits.pop(), **same)

    with FaultProxy(photos.cluster.url, intercept=race) as proxy:
        assert counts(behind(proxy, photos).enrich(enriching())) == (1, 0, 0)
    assert raw(photos, "1").startswith('{"photo": "reef.jpg", "price": 2.20,"semfeat":')
    assert shown(sources(photos)["1"]) == "reef.jpg"
    assert photos.cluster.request("GET", path(photos.name, "_doc", "1"))["_version"] == 7


def test_a_write_that_waited_too_long_is_built_on_a_new_read(shop, enriching, monkeypatch):
    photos = shop()
    put(photos, "1", {"photo": "cat.jpg"})
    monkeypatch.setattr("semfeat_os.runs.guards.SAFE_SECONDS", 0.3)

    def busy_until_read_again(request):
        if not (request.is_bulk and b"cat.jpg" in request.body):
            return None
        since = proxy.requests[
            next(n for n, each in enumerate(proxy.requests) if each.is_bulk and b"cat.jpg" in each.body) :
        ]
        return None if any("_mget" in each.path for each in since) else Reply(429)

    with FaultProxy(photos.cluster.url, intercept=busy_until_read_again) as proxy:
        assert counts(behind(proxy, photos).enrich(enriching())) == (1, 0, 0)
    assert 429 in proxy.statuses


def test_an_editor_that_never_pauses_loses_nothing(shop, enriching, shown):
    photos, chance, done = shop({"number_of_shards": 2}), random.Random(0), threading.Event()
    expected = {str(number): {"photo": chance.choice(shown.names), "price": 0} for number in range(32)}
    for id_, source in expected.items():
        put(photos, id_, source)
    edits = []

    def edit():
        while not done.wait(0.01):
            id_ = chance.choice(list(expected))
            if len(edits) % 20 == 10 and len(expected) > 24:
                delete(photos, id_)
                del expected[id_]
            else:
                # It adds to what is stored, so one lost edit shows for ever.
                script = {"script": "ctx._source.price += 1"}
                photos.cluster.request("POST", path(photos.name, "_update", id_), script, {"retry_on_conflict": 9})
                expected[id_]["price"] += 1
            edits.append(id_)

    editor = threading.Thread(target=edit)
    editor.start()
    try:
        summary = photos.enrich(enriching())
    finally:
        done.set()
        editor.join()
    found = sources(photos)
    assert counts(summary)[2] == 0 and len(edits) > 10
    assert {id_: {"photo": shown(source), "price": source["price"]} for id_, source in found.items()} == expected


def test_a_watch_follows_a_filtered_alias_through_new_indexes_and_an_outage(shop, enriching, shown, index):
    first, second = shop({"number_of_shards": 3}, name=f"{index}-1"), shop(name=f"{index}-2")

    def join(member):
        alias = {"filter": {"bool": {"must_not": {"term": {"price": 0}}}}}
        member.cluster.request("PUT", path(member.name, "_alias", index), alias)

    join(first)
    put(first, "a", {"photo": "cat.jpg"})
    with FaultProxy(first.cluster.url) as proxy:
        photos = behind(proxy, PictureIndex(first.cluster, index, first.models))
        with closing(photos.watch(enriching(), interval=0.05)) as rounds:

            def written(expected):
                total = 0
                for _, summary in zip(range(200), rounds, strict=False):
                    if (total := total + counts(summary)[0]) >= expected and not summary.offered:
                        break
                return total

            assert written(1) == 1
            put(first, "a", {"photo": "reef.jpg"})
            put(first, "hidden", {"photo": "cat.jpg", "price": 0})
            put(second, "a", {"photo": "coins.jpg"})
            join(second)
            outage = iter([Reply(503)])
            proxy.intercept = lambda request: next(outage, None) if "_mapping" in request.path else None
            assert written(2) == 2
    assert (shown(sources(first)["a"]), shown(sources(second)["a"])) == ("reef.jpg", "coins.jpg")
    assert "semfeat" not in sources(first)["hidden"]
    assert 503 in proxy.statuses and first.stored().marks == second.stored().marks


@pytest.mark.slow
def test_the_model_changes_by_a_rebuild_and_an_alias_swap(shop, enriching, index, cluster):
    old, new = shop(name=f"{index}-1"), shop(name=f"{index}-2")
    put(old, "cat", '{"photo": "cat.jpg", "price": 1.10}', version=9, version_type="external")
    put(old, "rocket", {"photo": "rocket.jpg"})
    cluster.request("PUT", path(old.name, "_alias", index))
    live = PictureIndex(cluster, index, old.models)
    live.enrich(enriching())

    better = enriching(index=IndexChoices("best"))
    new.enrich(better)
    copy = {"source": {"index": old.name}, "dest": {"index": new.name, "version_type": "external", "pipeline": "_none"}}
    cluster.request("POST", "/_reindex", copy, {"refresh": True})
    assert (counts(new.apply()), new.enrich(better).encoded) == ((0, 0, 2), 2)
    swap = [{"remove": {"index": old.name, "alias": index}}, {"add": {"index": new.name, "alias": index}}]
    cluster.request("POST", "/_aliases", {"actions": swap})

    assert (live.status().model, live.status().current, live.search("cat").hits[0].id) == ("best", 2, "cat")
    assert "1.10" in raw(live, "cat")


@pytest.mark.slow
def test_the_command(shop, semfeat, sample):
    photos = shop()
    put(photos, "1", {"photo": "cat.jpg"})
    named = ("enrich", "--index", photos.name, "--image-field", "photo", "--model", "fast")
    assert "visual" in json.loads(semfeat(*named, "--dry-run").stdout)["properties"]["semfeat"]["properties"]
    assert "semfeat" not in mapping_of(photos)["properties"]
    assert "pass --image-root" in semfeat(*named, status=3).stderr
    assert "1 written" in semfeat(*named, "--image-root", sample).stdout
    assert "1 written" in semfeat("enrich", "--index", photos.name, "--remove").stdout
    assert sources(photos) == {"1": {"photo": "cat.jpg"}}
