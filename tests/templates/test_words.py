from collections import Counter

from semfeat_os.concepts.lexicon import Concept, Lexicon
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.concepts.words import Wording

CONCEPTS = [
    Concept("fox terrier", "thing", None, (), (), 3.0, False),
    Concept("sailor", "thing", None, ("mariner", "sea dog"), (), 3.0, False),
    Concept("cat", "thing", None, (), (), 3.0, False),
]
COLUMNS = Lexicon.from_concepts(CONCEPTS).columns
SEMFEAT = Semfeat({"fox terrier": 90, "sailor": 60, "cat": 20}, {}, {}, 0.0, True)


def test_words_are_repeated_by_weight_and_faint_ones_are_left_out():
    counts = Counter(Wording(Lexicon(COLUMNS)).text(SEMFEAT, {"mammal": 0.5}).split())
    assert counts["terrier"] > counts["sailor"] > counts["fox"] > counts["mariner"] > 0
    assert counts["mammal"] > 0
    assert "cat" not in counts


def test_label_words_keep_names_whole_and_take_no_part_of_a_synonym():
    text = Wording(Lexicon(COLUMNS)).label_text({"fox terrier": 0.5, "sailor": 0.1})
    assert text == "fox terrier fox terrier sailor mariner"


def test_a_removed_concept_leaves_the_names_that_contain_it():
    wording = Wording(Lexicon(COLUMNS, removed=["fox"]))
    assert wording.label_text({"fox terrier": 0.25}) == "terrier"
    assert "fox" not in wording.text(SEMFEAT, {})
