import re
from collections import Counter

import pytest

from semfeat_os.build.vocabulary import build_vocabulary
from semfeat_os.build.wordnet import DEFAULT_FOLDER
from semfeat_os.build.wordnet_pack import build_wordnet_pack
from semfeat_os.errors import SourceError
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.safety import allowed_people, is_clean_name


@pytest.fixture(scope="module")
def vocabulary():
    if not DEFAULT_FOLDER.is_dir():
        pytest.skip(f"WordNet 3.0 is not at {DEFAULT_FOLDER} (Debian: wordnet-base)")
    return build_vocabulary()


@pytest.fixture(scope="module")
def concepts(vocabulary):
    return {concept.name: concept for concept in vocabulary}


def test_names_are_unique_and_plain(vocabulary, concepts):
    assert 21_000 <= len(vocabulary) == len(concepts) <= 24_000
    assert [name for name in concepts if not re.fullmatch(r"[a-z0-9][a-z0-9 '-]*", name)] == []
    assert min(Counter(concept.kind for concept in vocabulary).values()) > 100


def test_broader_names_are_other_concepts(vocabulary, concepts):
    broader = {name for concept in vocabulary for name in concept.broader}
    assert broader <= concepts.keys()
    assert broader.isdisjoint({"adelgid", "device", "carnivore", "structure"})
    assert [concept.name for concept in vocabulary if concept.name in concept.broader] == []


@pytest.mark.parametrize(
    ("name", "broader"),
    [
        ("beagle", "hound, dog, animal"),
        ("sedan", "car, vehicle"),
        ("red oak", "oak, tree, plant"),
        ("violin", "musical instrument"),
        ("jaguar", "big cat, animal"),
        ("dolphin", "animal"),
        ("beer", "drink"),
        ("little girl", "girl, child, person"),
        ("dog running", "dog, running, animal"),
        ("two dogs", "dog, animal"),
        ("orange shirt", "shirt, clothing"),
        ("child in a pool", "child, swimming pool, person"),
    ],
)
def test_broader_names_are_everyday_keywords(concepts, name, broader):
    assert ", ".join(concepts[name].broader) == broader


def test_a_rare_sense_of_a_common_word_counts_as_rare(concepts):
    assert concepts["dog"].zipf > concepts["beagle"].zipf
    assert concepts["fly"].zipf < concepts["butterfly"].zipf + 0.5


def test_synonyms_are_no_concepts_name(vocabulary, concepts):
    assert "automobile" in concepts["car"].synonyms
    assert "machine" not in concepts["car"].synonyms
    assert concepts.keys().isdisjoint(synonym for concept in vocabulary for synonym in concept.synonyms)


def test_no_term_is_unsafe(vocabulary):
    wordnet = KnowledgeBase.open()
    terms = [term for concept in vocabulary for term in (concept.name, *concept.synonyms)]
    assert [term for term in terms if not is_clean_name(term)] == []
    # Not taken from the rules, so that a rule lost from them shows here.
    known = re.compile(
        r"nigg|negro|\bcoon|squaw\b|gypsy|\bjew(?!el)|bitch|\bfag|dike|hooker|\btramp\b|african|\bsex(y|ual|\b)"
    )
    assert list(filter(known.search, terms)) == []
    assert [c.name for c in vocabulary if c.synset and not wordnet.is_safe(wordnet.node(c.synset))] == []
    assert {concept.name for concept in vocabulary if concept.kind == "person"} == allowed_people().keys()


def test_whatever_yields_a_primate_word_is_marked(vocabulary, concepts):
    word = re.compile(r"monkey|gorilla|chimp|baboon|orangutan|\bapes?\b")
    unmarked = (concept for concept in vocabulary if not concept.primate)
    assert [c.name for c in unmarked if word.search(" ".join((c.name, *c.synonyms, *c.broader)))] == []
    assert [concepts[name].primate for name in ("vervet", "monkey-wrench", "man", "grape")] == [
        True,
        True,
        False,
        False,
    ]


def test_the_shipped_wordnet_is_what_the_lists_build(vocabulary, tmp_path):
    build_wordnet_pack(vocabulary, tmp_path / "wordnet.kb")
    assert KnowledgeBase.open(tmp_path / "wordnet.kb").identity == KnowledgeBase.open().identity


def test_a_folder_without_wordnet_is_named(tmp_path):
    with pytest.raises(SourceError, match=r"data\.noun.*WordNet 3\.0 folder"):
        build_vocabulary(tmp_path)
