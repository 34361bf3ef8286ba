import subprocess
import sys

import numpy as np
import pytest

from semfeat_os.errors import FormatError, NotFoundError
from semfeat_os.knowledge import arrayfile
from semfeat_os.knowledge.base import WORDNET_PACK, KnowledgeBase
from semfeat_os.knowledge.graph import Edge, Flag, Lemma, Node, key_hash
from semfeat_os.knowledge.safety import is_clean_name
from semfeat_os.knowledge.wordlists import singular_forms
from semfeat_os.knowledge.writer import write_knowledge_base

NO_EDGES = tuple(np.zeros((3, 0), np.int32))


@pytest.fixture(scope="module")
def wordnet():
    return KnowledgeBase.open()


def names(base, nodes):
    return [base.name(node) for node in nodes]


def test_a_node_has_its_wordnet_facts(wordnet):
    dog = wordnet.node("n02084071")
    assert (len(wordnet), wordnet.source, wordnet.name(dog), wordnet.named("dog")) == (82115, "wordnet", "dog", dog)
    assert wordnet.lemmas(dog) == ["dog", "domestic dog", "canis familiaris"]
    assert wordnet.text(dog).endswith("occurs in many breeds")
    assert {(wordnet.id(node), edge) for node, edge in wordnet.up.of(dog)} == {
        ("n02083346", Edge.HYPERNYM),
        ("n01317541", Edge.HYPERNYM),
        ("n02083863", Edge.MEMBER),
        ("n07994941", Edge.MEMBER),
    }
    assert (wordnet.named("puppy"), Edge.HYPERNYM) in wordnet.down.of(dog)
    assert (wordnet.down.count(dog, Edge.HYPERNYM), wordnet.in_degree(dog)) == (18, 19)
    assert [wordnet.node(id_) for id_ in ("", "n02084072", "z")] == [None] * 3


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("Dogs", "dog"),
        ("mice", "mouse"),
        ("shoes", "shoe"),
        ("glasses", "glasses"),
        ("men", "man"),
        ("tiger", "tiger"),
        ("plant", "plant"),
        ("fire_engines", "fire truck"),
        ("T shirts", "t-shirt"),
        ("birds of prey", "bird of prey"),
        ("café", "cafe"),
    ],
)
def test_the_first_sense_is_the_one_in_photos(wordnet, phrase, name):
    assert wordnet.name(wordnet.senses(phrase)[0]) == name


def test_other_senses_follow_and_unknown_phrases_have_none(wordnet):
    assert set(names(wordnet, wordnet.senses("cranes")[:2])) == {"crane bird", "construction crane"}
    assert [wordnet.senses(phrase) for phrase in ("", " ", "qwzx", "犬", "\ud800", "dog " * 500)] == [[]] * 6


def test_a_sedan_and_a_motorcycle_meet_below_the_hubs(wordnet):
    sedan, motorcycle = (wordnet.ancestors(wordnet.senses(word)[0], 20) for word in ("sedan", "motorcycle"))
    shared = [node for node in sedan if node in motorcycle and not wordnet.is_technical(node)]
    assert names(wordnet, shared) == ["motor vehicle", "vehicle"]
    assert (sedan[shared[0]], motorcycle[shared[0]]) == (2, 1)
    assert all(wordnet.is_hub(wordnet.named(name)) for name in ("entity", "object", "artifact"))


def test_every_name_is_a_usable_and_clean_feature_name(wordnet):
    every = names(wordnet, range(len(wordnet)))
    assert len({name.replace(" ", "_") for name in every}) == len(every)
    assert [name for name in every if "." in name or name != name.lower() or not is_clean_name(name)] == []


def test_safety_goes_by_sense(wordnet):
    flower, *slurs = wordnet.senses("pansy")
    assert [wordnet.is_safe(node) for node in (flower, *slurs)] == [True, False, False]
    for word in ("lawyer", "frenchman", "shoplifter", "diabetes", "catholicism", "einstein"):
        assert not wordnet.is_safe(wordnet.senses(word)[0]), word
    for word in ("cyclist", "bride", "child", "people", "church", "wine"):
        assert wordnet.is_safe(wordnet.senses(word)[0]), word


def test_primates_are_marked_and_humans_are_not(wordnet):
    words = ("gorilla", "vervet", "monkey wrench", "man", "homo sapiens", "grape", "human being")
    marked = [word for word in words if any(map(wordnet.is_primate, wordnet.senses(word)))]
    assert marked == ["gorilla", "vervet", "monkey wrench"]


@pytest.mark.parametrize(
    "pair",
    [
        "dogs dog",
        "puppies puppy",
        "skies sky",
        "skis ski",
        "ties tie",
        "boxes box",
        "benches bench",
        "houses house",
        "buses bus",
        "dresses dress",
        "leaves leaf",
        "geese goose",
        "children child",
        "women woman",
        "tomatoes tomato",
        "cacti cactus",
        "movies movie",
    ],
)
def test_the_likeliest_singular_comes_first(pair):
    plural, singular = pair.split()
    assert singular_forms(plural)[0] == singular


def test_some_words_only_look_plural():
    assert [singular_forms(word) for word in ("grass", "bus", "news", "lens", "dog", "")] == [[]] * 6


def test_search_can_import_plurals_without_numpy():
    code = "import sys, semfeat_os.knowledge.wordlists; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("compress", [False, True])
def test_phrases_with_one_hash_stay_apart(tmp_path, compress):
    words = ["plumless", "buckeroo"]
    assert key_hash(words[0]) == key_hash(words[1])
    nodes = [Node(word, word, [Lemma(word)], "", Flag.SAFE) for word in words]
    write_knowledge_base(tmp_path / "two.kb", "test", nodes, NO_EDGES, compress=compress)
    base = KnowledgeBase.open(tmp_path / "two.kb")
    assert [base.senses(word) for word in words] == [[0], [1]]
    assert (base.text(0), base.up.of(0), base.clustering(1)) == ("", [], 0)


def test_a_missing_damaged_or_later_file_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "some.kb"
    with pytest.raises(NotFoundError, match=r"some\.kb"):
        KnowledgeBase.open(path)
    whole = WORDNET_PACK.read_bytes()
    for content in (b"", b"{}", whole[:10], whole[: len(whole) // 2], whole[:-1], whole[:70] + b"????" + whole[74:]):
        path.write_bytes(content)
        with pytest.raises(FormatError, match="not a whole knowledge base"):
            KnowledgeBase.open(path)
    monkeypatch.setattr(arrayfile, "VERSION", 0)
    with pytest.raises(FormatError, match="has format 1, and this release reads 0"):
        KnowledgeBase.open()
