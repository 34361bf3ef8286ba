import json

import pytest

from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.gist import features
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.pipeline import GistFinder
from semfeat_os.gist.ranker import shipped_ranker
from semfeat_os.gist.seeds import mentions
from semfeat_os.knowledge.graph import IS_A
from semfeat_os.knowledge.wikipedia import import_wikipedia
from tests.knowledge.dumps import CATEGORY, Page, write_dumps

MAN = {"man": 0.95, "person": 0.95, "portrait": 0.8}
WORDS = "head, male, female, young, beard, face, kid, kids, chick, coach, model, fan, baby, boxer, adult, calf, human"


def gist(finder, semfeat, texts):
    return finder.candidates(semfeat, texts).ranked(shipped_ranker())


def kinds_of(base, id_):
    found = [base.node(id_)]
    for node in found:
        found += [lower for lower, edge in base.down.of(node) if edge in IS_A]
    return set(found)


@pytest.fixture(scope="module")
def animals(finder):
    base = finder.anchors.base
    return {base.name(node) for node in kinds_of(base, "n00015388")}


@pytest.mark.parametrize("votes", [{}, MAN, MAN | {"dog": 0.9, "animal": 0.9}])
def test_words_for_people_add_no_animal(finder, showing, animals, votes):
    before = gist(finder, showing(votes), []).weights.keys() & animals
    for text in [WORDS, *WORDS.split(", "), *(f"the {word} on the left" for word in WORDS.split(", "))]:
        assert gist(finder, showing(votes), [text]).weights.keys() & animals <= before, text


def test_no_word_for_a_person_or_a_body_part_makes_a_portrait_an_animal(finder, showing, animals):
    base = finder.anchors.base
    nodes = kinds_of(base, "n00007846") | kinds_of(base, "n05220461")
    words = {lemma.lower() for node in nodes for lemma in base.lemmas(node)}
    risky = sorted(word for word in words if any(base.name(node) in animals for node in base.senses(word)))
    parts = sorted(base.name(node) for node in kinds_of(base, "n05220461") if finder.anchors.is_everyday(node))
    assert len(risky) > 50 and len(parts) > 30
    for texts in [*([word] for word in risky), *([part, "head", "face"] for part in parts)]:
        assert not gist(finder, showing(MAN), texts).weights.keys() & animals, texts


def test_a_few_votes_for_an_animal_are_no_seed(finder, animals):
    portrait = Semfeat({"man": 200}, MAN, MAN | {"terrier": 0.15, "animal": 0.15}, 0.0, True)
    assert not gist(finder, portrait, []).weights.keys() & animals


def test_real_captions_of_people_give_no_animal(finder, showing, animals, shared_data):
    rows = (shared_data / "sentences" / "captioned.jsonl").read_text().splitlines()
    named = {"animal"} | {name for name in animals if finder.anchors.is_named(name)} - set(WORDS.split(", "))
    captions = [json.loads(row)["caption"] for row in rows]
    of_people = [x for x in captions if not any(name in x.lower() for name in named if len(name) > 2)][:400]
    assert len(of_people) == 400
    assert [x for x in of_people if gist(finder, showing(MAN), [x]).weights.keys() & animals] == []


def test_an_animal_that_the_picture_shows_keeps_its_word(finder, showing):
    dog = showing({"dog": 0.9, "working dog": 0.9, "animal": 0.9})
    assert any(name.startswith("boxer") for name in gist(finder, dog, ["boxer"]).weights)
    assert "animal" in gist(finder, showing(), ["lion"]).labels


def test_wikipedia_files_no_person_or_body_part_under_animals(tmp_path, lexicon, showing):
    pages = [Page(title, ("Mammal anatomy",)) for title in ("Beard", "Head", "Face")]
    pages += [Page(title, ("Mammals",)) for title in ("Human", "Male", "Kid", "Lion")]
    pages += [Page("Mammal anatomy", ("Animals",), CATEGORY), Page("Mammals", ("Animals",), CATEGORY)]
    base = import_wikipedia(write_dumps(tmp_path / "dumps", pages), tmp_path / "wiki.kb")
    finder = GistFinder(Anchors(base, lexicon))
    found = gist(finder, showing(MAN | {"beard": 0.9}), ["head", "face", "human", "male", "kid"]).weights
    assert "beard" in found and not found.keys() & {"mammal anatomy", "mammals", "animals"}
    assert "mammals" in gist(finder, showing({"lion": 0.9}), []).weights


@pytest.mark.parametrize(
    ("text", "nouns"),
    [
        ("A black and white dog", ["dog"]),
        ("A boy in an orange helmet and white shoes", ["boy", "helmet", "shoes"]),
        ("An orange on a plate", ["orange", "plate"]),
        ("The helmet is orange", ["helmet"]),
        ("A small white car", ["car"]),
        ("A woman watches the trains", ["woman", "trains"]),
        ("A woman trains dogs", ["woman", "dogs"]),
        ("Two boys duck under a branch", ["boys", "branch"]),
        ("A man is building a wall", ["man", "wall"]),
        ("A duck near a building", ["duck", "building"]),
        ("orange", ["orange"]),
    ],
)
def test_adjectives_and_verbs_are_no_nouns(finder, text, nouns):
    assert [phrase for phrase, _ in mentions(text, finder.anchors.of_phrase)] == nouns


@pytest.mark.parametrize(
    ("votes", "text", "wrong"),
    [
        ({"dog": 0.9}, "black and white dog", "written communication"),
        ({"dog": 0.9}, "black and white", "written communication"),
        ({"car": 0.9, "wheel": 0.9, "tire": 0.8}, "A man in white shoes", "brake shoe"),
        ({"helmet": 0.9}, "An orange helmet", "fruit"),
        ({}, "cranes", "construction crane"),
    ],
)
def test_a_sense_that_nothing_supports_is_left_out(finder, showing, votes, text, wrong):
    assert wrong not in gist(finder, showing(votes), [text]).weights


def test_a_feature_without_weight_is_not_computed(finder, showing, monkeypatch):
    found, ranker = finder.candidates(showing({"dog": 0.9}), ["sedan", "motorcycle"]), shipped_ranker()
    whole = ranker.relevance(found.features).round(3)
    for name in set(features.FEATURES) - ranker.used:
        monkeypatch.delitem(features._columns, name)
    assert "pagerank" not in features._columns
    assert found.ranked(ranker).relevance.items() <= dict(zip(found.names, whole, strict=True)).items()
