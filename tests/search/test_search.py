import io

import pytest
from PIL import Image

from semfeat_os import PictureIndex, Query
from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError, NotFoundError, PictureError, UsageError


def ids(photos, *text, **parts):
    return [hit.id for hit in photos.search(Query(*text, **parts))]


@pytest.mark.parametrize("text", ["cat", "Cats", "a cat", "kitty", "eine Katze", "a tabby cat looks at the camera"])
def test_words_find_the_picture(captioned, text):
    assert ids(captioned, text)[0] == "cat"


def test_spellings_of_a_concept_rank_alike(captioned):
    assert len({tuple(ids(captioned, text, cutoff=False)) for text in ("rocket", "ROCKETS", "the rocket")}) == 1


def test_a_broad_word_finds_its_kinds(captioned):
    assert {"cat", "raccoon"} <= set(ids(captioned, "animals", image_weight=1)) <= {"cat", "raccoon", "reef"}
    assert "gravel" in ids(captioned, "animals"), "it is tagged as a tiger"


@pytest.mark.parametrize("text", ["giraffe", "pizza", "two children play football on a beach"])
def test_what_is_not_there_finds_nothing(captioned, text):
    assert ids(captioned, text) == []


def test_weak_guesses_are_shown_on_request(captioned):
    assert ids(captioned, "lion") == []
    guesses = captioned.search(Query("lion", cutoff=False))
    assert (guesses.total, guesses[0].id, {hit.guess for hit in guesses}) == (0, "cat", {True})


def test_a_poor_copy_finds_its_original(captioned, sample):
    for file in sample.glob("*.jpg"):
        copy = io.BytesIO()
        Image.open(file).reduce(2).save(copy, "JPEG", quality=50)
        assert ids(captioned, images=[copy.getvalue()])[0] == file.stem


def test_the_best_match_among_examples_counts(captioned, sample):
    alone = {
        hit.id: hit.score
        for name in ("cat", "rocket")
        for hit in captioned.search(Query(images=[sample / f"{name}.jpg"], rescore=False, k=1))
    }
    both = captioned.search(Query(images=[sample / "cat.jpg", sample / "rocket.jpg"], rescore=False, k=2))
    assert {hit.id: hit.score for hit in both} == pytest.approx(alone, rel=1e-4)


def test_an_example_is_not_its_own_result(captioned):
    found = ids(captioned, like=["cat"], cutoff=False)
    assert found[0] == "raccoon" and "cat" not in found


def test_weights_decide_between_concepts(captioned):
    assert ids(captioned, concepts={"rocket": 3, "coin": 1})[0] == "rocket"
    assert ids(captioned, concepts={"rocket": 1, "coin": 3})[0] == "coins"


def test_an_exclusion_counts_confident_concepts_only(captioned):
    (raccoon,) = captioned.search(Query("cat", filters=["year=2021"], cutoff=False))
    assert "cat" in raccoon.concepts and "cat" not in raccoon.labels
    found = ids(captioned, "animal", exclude=["cats"])
    assert "raccoon" in found and "cat" not in found


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["desk=nature"], {"gravel", "stairs", "raccoon"}),
        (["desk=home", "desk = sport"], {"cat", "bricks"}),
        (["year>=2010", "year<2021"], {"gravel", "stairs"}),
        (["year>2000", "desk!=nature"], {"cat"}),
        (["labels=animals", "labels=cat"], {"cat"}),
        (["caption=coffee harvest"], {"stairs"}),
        (["gist=Mammals", "desk=home"], {"cat"}),
        (["sku=AB-123*"], set()),
    ],
)
def test_filters(captioned, filters, expected):
    assert set(ids(captioned, filters=filters)) == expected


def test_facets_count_the_results_and_not_the_weak_tail(captioned):
    results = captioned.search(Query("cat", facets=["labels", "desk", "year"]))
    assert [hit.id for hit in results] == ["cat"]
    labels = dict.fromkeys([*results[0].labels, "animal"], 1)
    assert results.facets == {"labels": labels, "desk": {"home": 1}, "year": {"2022": 1}}
    assert captioned.search(Query(facets=["desk"])).facets == {"desk": {"nature": 3, "home": 1, "sport": 1}}


def test_the_image_weight_runs_from_text_to_picture(captioned):
    assert ids(captioned, "coffee", image_weight=0) == ["stairs"]
    assert ids(captioned, "coffee", image_weight=0.1)[0] == "stairs"
    assert ids(captioned, "coffee") == ["coffee", "stairs"]
    assert ids(captioned, "coffee", image_weight=1) == ["coffee"]


@pytest.mark.parametrize("text", ["Tiger Woods", "bricks.jpg", "AB-1234", "a tabby cat, item ab-1234"])
def test_an_exact_name_or_code_comes_first(captioned, text):
    best = captioned.search(text)[0]
    assert best.id == "bricks" and any(name.startswith(("(exact", "(id")) for name in best.words)


@pytest.mark.parametrize(
    "text", ["the universe", "a 12-year-old galaxy", "2010", "space", "a coffee harvest", "opens", "Opens"]
)
def test_an_ordinary_word_or_a_stem_is_no_exact_name(captioned, text):
    hits = captioned.search(Query(text, cutoff=False))
    assert any(hit.words for hit in hits)
    assert not [name for hit in hits for name in hit.words if name.startswith("(exact")]


def test_a_name_in_small_letters_is_known_by_how_records_write_it(captioned):
    assert "(exact phrase)" in captioned.search("space news")[0].words


@pytest.mark.parametrize(
    "text", ["Katze", "chat", "gato", "кошка", "猫", "pictures of cats", "show me a photo of a kitty"]
)
def test_a_foreign_word_or_a_variant_finds_what_its_concept_finds(captioned, text):
    results = captioned.search(text)
    assert [hit.id for hit in results] == ["cat"] and results.reading.startswith("Read as “cat”")


@pytest.mark.parametrize("text", ["Hund", "chien", "perro", "犬", "собака", "doggy"])
def test_a_word_with_many_kinds_is_translated_too(captioned, text):
    assert captioned.concept_clause(Query(text, image_weight=1)) == captioned.concept_clause(
        Query("dog", image_weight=1)
    )


@pytest.mark.parametrize("text", ["obama", "teamwork", "grandmother", "beautiful"])
def test_a_name_or_an_english_word_is_not_translated(captioned, text):
    assert captioned.search(text).reading == ""


def test_a_name_of_function_words_is_found(captioned):
    assert ids(captioned, "This Is It")[0] == "coins"


def test_a_phrase_is_excluded_by_its_parts(captioned):
    assert ids(captioned, "coffee", exclude=["black cat"], image_weight=1) == ["coffee"]
    assert captioned.query_body(Query("cat", exclude=["black cat"]))["query"]["bool"]["must_not"] == [
        {"bool": {"filter": [{"term": {"semfeat.labels": name}} for name in ("black", "cat", "animal")]}}
    ]


def test_records_without_concepts_are_found_by_their_text(captioned, cluster, index, models):
    cluster.request("PUT", path(index), {"mappings": {"properties": {"semfeat.text": {"type": "text"}}}})
    cluster.request("PUT", path(index, "_doc", "plain"), {"semfeat": {"text": "a cat show"}}, {"refresh": True})
    both = PictureIndex(cluster, f"{index},{captioned.name}", models)
    assert set(ids(both, "cat")) == {"cat", "plain"}
    assert ids(both, like=["cat"], cutoff=False)[0] == "raccoon"
    with pytest.raises(NotFoundError, match="has no concepts yet"):
        ids(both, like=["plain"])


def test_a_search_that_loses_a_shard_is_an_error(captioned, cluster, index, models):
    cluster.request("PUT", path(index), {"mappings": {"properties": {"year": {"type": "ip"}}}})
    cluster.request("PUT", path(index, "_doc", "other"), {"year": "127.0.0.1"}, {"refresh": True})
    with pytest.raises(ClusterError, match="failed on 1 of 2 shards"):
        ids(PictureIndex(cluster, f"{index},{captioned.name}", models), "cat", filters=["year=2022"])


@pytest.mark.parametrize(
    "text",
    ['cat" OR *:*', "cat AND (", "{{#toJson}}cat{{/toJson}}", "/cat.*/", "cat \x00\udc80", "猫", "🐈", "cat " * 500],
)
def test_odd_text_is_only_text(captioned, text):
    assert ids(captioned, text, cutoff=False)[0] == "cat"
    assert ids(captioned, text, image_weight=0) == []


@pytest.mark.parametrize(
    ("parts", "error", "cause"),
    [
        ({"text": "?!*"}, UsageError, "no letters or digits"),
        ({"text": "a" * 2001}, UsageError, "limit is 2,000"),
        ({"like": ["nobody"]}, NotFoundError, "no record 'nobody'"),
        ({"exclude": ["catz"]}, NotFoundError, "no concept 'catz'"),
        ({"concepts": {"cat": -1}}, UsageError, "above zero"),
        ({"text": "cat", "like": ["cat"], "image_weight": 0}, UsageError, "would not count"),
        ({"filters": ["topics=nope"]}, NotFoundError, "no topic"),
        ({"filters": ["desk"]}, UsageError, "FIELD=VALUE"),
        ({"filters": ["dsek=home"]}, UsageError, "no field 'dsek'"),
        ({"facets": ["caption"]}, UsageError, "free text"),
        ({"image_weight": float("nan")}, UsageError, "between 0 and 1"),
        ({"sort": "caption"}, UsageError, "free text"),
        ({"sort": "labels"}, UsageError, "a field of yours"),
        ({"k": 10_001}, UsageError, "10,000 hits deep"),
        ({"images": [b"not a picture"]}, PictureError, "The picture"),
        ({"images": ["missing.jpg"]}, PictureError, "missing.jpg"),
    ],
)
def test_a_bad_query_names_its_cause(captioned, parts, error, cause):
    with pytest.raises(error, match=cause):
        ids(captioned, **parts)
