import pytest

from semfeat_os import PictureIndex, Query
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, RequestRefused, path
from semfeat_os.store.templates import TEMPLATES, install_templates
from tests.faults import FaultProxy, Reply
from tests.templates.captioned import HOSTILE, enriched


def scores(photos, template, through=None, **params):
    body = {"id": f"semfeat-{template}", "params": params}
    answer = photos.cluster.request("POST", path(through or photos.name, "_search", "template"), body)
    return {hit["_id"]: hit["_score"] for hit in photos.cluster.complete(answer)["hits"]["hits"]}


def ids(photos, template, **params):
    return list(scores(photos, template, **params))


def built(photos, **query):
    return [hit.id for hit in photos.search(Query(cutoff=False, **query))]


@pytest.mark.parametrize("words", ["cats", "Astronaut", "coins", "coral reef", "a cup of coffee", "XK-4471"])
def test_search_agrees_with_the_builder(captioned, words):
    assert ids(captioned, "search", q=words)[0] == built(captioned, text=words)[0]


def test_concepts_scores_as_the_builder_does(captioned):
    body = captioned.query_body(Query(like=["rocket"], rescore=False, k=20))
    expected = {hit["_id"]: hit["_score"] for hit in captioned.cluster.search(captioned.name, body)["hits"]["hits"]}
    features = [clause["rank_feature"] for clause in body["query"]["bool"]["should"]]
    concepts = [{"name": each["field"].removeprefix("semfeat.visual."), "weight": each["boost"]} for each in features]
    found = scores(captioned, "concepts", concepts=concepts, size=20)
    assert next(iter(found)) == "rocket"
    del found["rocket"]
    assert len(expected) > 1
    assert found == pytest.approx(expected)


def test_a_concept_weighs_one_by_default(captioned):
    once = scores(captioned, "concepts", concepts=[{"name": "cat"}])
    thrice = scores(captioned, "concepts", concepts=[{"name": "cat", "weight": 3}])
    assert thrice["cat"] == pytest.approx(3 * once["cat"])


@pytest.mark.parametrize("id_", ["cat", "astronaut"])
def test_similar_agrees_with_the_builder(captioned, id_):
    found = ids(captioned, "similar", id=id_)
    assert id_ not in found
    assert built(captioned, like=[id_])[0] in found[:2]


def test_similar_takes_a_routing_and_finds_nothing_for_an_unknown_id(captioned):
    assert scores(captioned, "similar", id="cat", routing="one") == scores(captioned, "similar", id="cat")
    assert ids(captioned, "similar", id="nobody") == []


def test_the_image_weight_runs_from_text_to_picture(captioned):
    text, both, picture = (scores(captioned, "search", q="rocket", image_weight=weight) for weight in (0, 0.5, 1))
    assert list(text) == built(captioned, text="rocket", image_weight=0) == ["bricks"]
    assert next(iter(picture)) == built(captioned, text="rocket", image_weight=1)[0] == "rocket"
    assert both == pytest.approx(scores(captioned, "search", q="rocket"))
    mixed = {id_: 0.2 * text.get(id_, 0) + 0.8 * picture.get(id_, 0) for id_ in both}
    assert scores(captioned, "search", q="rocket", image_weight=0.8) == pytest.approx(mixed, rel=1e-5)


@pytest.mark.parametrize("weight", [-0.5, 2])
def test_a_weight_out_of_range_is_refused(captioned, weight):
    with pytest.raises(RequestRefused, match="image_weight must be between 0 and 1"):
        scores(captioned, "search", q="cats", image_weight=weight)


def test_a_name_in_the_text_beats_a_picture_of_one_of_its_words(captioned):
    first, *pictures = ids(captioned, "search", q="Rocket Cafe")[:3]
    assert (first, set(pictures)) == ("bricks", {"rocket", "coffee"})


def test_labels_exclusions_filters_and_pages(captioned):
    everything = ids(captioned, "search", q="cat raccoon coffee wall")
    assert {"cat", "raccoon", "coffee", "bricks"} <= set(everything)

    def narrowed(**params):
        return ids(captioned, "search", q="cat raccoon coffee wall", **params)

    assert narrowed(labels=["cat", "animal"]) == built(captioned, filters=["labels=cat"]) == ["cat"]
    assert narrowed(exclude=["cat"]) == [id_ for id_ in everything if id_ != "cat"]
    assert narrowed(filters=[{"term": {"tags": "studio"}}, {"range": {"year": {"gt": 2020}}}]) == ["bricks"]
    assert narrowed(**{"size": 2, "from": 1}) == everything[1:3]


def test_text_stays_text(captioned):
    hostile = f"{HOSTILE}.jpg"
    assert ids(captioned, "search", q=HOSTILE)[0] == hostile
    assert ids(captioned, "search", q="texture", filters=[{"term": {"tags": HOSTILE}}], exclude=[HOSTILE]) == [hostile]
    assert "bricks" in ids(captioned, "similar", id=hostile)
    assert ids(captioned, "concepts", concepts=[{"name": HOSTILE}]) == []
    assert ids(captioned, "search", q='zzz"}}, {"match_all": {}}, {"match": {"y": "', image_weight=0) == []
    assert ids(captioned, "search", q="") == []
    with pytest.raises(RequestRefused):
        ids(captioned, "search", q="cats", size='1, "explain": true')


def test_through_an_alias(captioned, index):
    cluster, alias = captioned.cluster, f"{index}-alias"
    cluster.request("PUT", path(captioned.name, "_alias", alias))
    asked = [("search", {"q": "cats"}), ("concepts", {"concepts": [{"name": "cat"}]}), ("similar", {"id": "cat"})]
    try:
        for template, params in asked:
            assert scores(captioned, template, alias, **params) == scores(captioned, template, **params) != {}
        cluster.request("PUT", path(index), {"mappings": captioned.stored().mappings[captioned.name]})
        cluster.request("PUT", path(index, "_alias", alias))
        assert ids(captioned, "similar", through=alias, id="cat", index=captioned.name)[0] == "raccoon"
    finally:
        cluster.request("DELETE", path(captioned.name, "_alias", alias))


def test_an_enriched_index_without_keywords(photos, sample):
    enriched(photos, sample, keywords=False)
    assert ids(photos, "search", q="cat") == ids(photos, "concepts", concepts=[{"name": "cat"}]) == ["cat"]
    assert ids(photos, "search", q="collins") == ids(photos, "search", q="collins", fields=["name"]) == ["astronaut"]
    assert ids(photos, "search", q="collins", fields=["file"]) == []
    assert ids(photos, "search", q="chelsea collins", exclude=["cat"]) == ["astronaut"]
    assert ids(photos, "search", q="chelsea collins", labels=["cat"]) == ["cat"]
    with pytest.raises(RequestRefused, match=r"semfeat\.words"):
        ids(photos, "similar", id="rocket")


def test_an_enriched_index_with_keywords(photos, sample):
    enriched(photos, sample, keywords=True)
    assert ids(photos, "search", q="Cats")[0] == "cat"
    assert ids(photos, "search", q="Eileen Collins")[0] == "astronaut"
    assert ids(photos, "similar", id="rocket")[0] == "astronaut"


def test_only_missing_or_changed_templates_are_written(captioned):
    earlier = {
        "/_scripts/semfeat-search": Reply.json(404, {"found": False}),
        "/_scripts/semfeat-similar": Reply.json(200, {"script": {"source": "{}"}}),
    }
    with FaultProxy(captioned.cluster.url) as proxy:
        stored = PictureIndex(Cluster(ConnectionOptions(proxy.url)), captioned.name, captioned.models).stored()
        proxy.requests.clear()
        assert install_templates(stored)
        assert [request.method for request in proxy.requests] == ["GET"] * len(TEMPLATES)
        proxy.intercept = lambda request: earlier.get(request.path) if request.method == "GET" else None
        assert install_templates(stored)
        assert [request.path for request in proxy.requests if request.method == "PUT"] == list(earlier)


@pytest.mark.parametrize("status", [400, 403, 404])
def test_ingest_works_where_stored_scripts_are_forbidden(cluster, index, models, sample, status):
    refusal = Reply.json(status, {"error": {"type": "security_exception", "reason": "no stored scripts"}})
    with FaultProxy(cluster.url, intercept=lambda request: refusal if "/_scripts" in request.path else None) as proxy:
        photos = PictureIndex(Cluster(ConnectionOptions(proxy.url)), index, models)
        assert photos.ingest(sample / "cat.jpg").written == 1
        assert not install_templates(photos.stored())
