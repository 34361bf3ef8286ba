from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.concepts.bank import Bank, Frame
from semfeat_os.concepts.editing import concept_name, origin, own_concept, own_part, with_concepts, without_concepts
from semfeat_os.concepts.lexicon import Concept, plain
from semfeat_os.errors import TrainingError
from tests.concepts.banks import learned_bank, named_bank, rows

BANK = named_bank(
    [
        Concept("dog", "thing", "n1", ("hound",), ("animal",)),
        Concept("puppy", "thing", None, ("pup", "whelp"), ("dog", "animal")),
        "animal",
        "T-shirt",
    ]
)


@settings(derandomize=True, database=None)
@given(st.text(max_size=40))
def test_a_name_is_refused_or_can_be_indexed_and_found(text):
    try:
        name = concept_name(text)
    except TrainingError:
        return
    assert "." not in name and name.isprintable() and plain(name)
    assert concept_name(name) == name


def test_a_name_with_dots_is_found_as_it_was_typed():
    bank = with_concepts(BANK, learned_bank(["St. Mary's v1.2"]))
    assert bank.lexicon.names[bank.lexicon.find("St. Mary's v1.2")] == "St Mary's v1 2"


@pytest.mark.parametrize(
    ("name", "meant"), [("dog", "dog"), ("Dogs", "dog"), ("hounds", "dog"), ("PUP", "puppy"), ("t shirt", "T-shirt")]
)
def test_a_name_clashes_in_any_spelling(name, meant):
    with pytest.raises(TrainingError, match=f"{name!r} already means the built-in concept {meant!r}.*--replace"):
        with_concepts(BANK, learned_bank([name]))


def test_two_new_names_cannot_be_one():
    with pytest.raises(TrainingError, match="same concept"):
        with_concepts(BANK, learned_bank(["Rex-2", "rex 2"]), replacing=True)


def test_a_concept_that_takes_a_name_inherits_its_words():
    bank = with_concepts(BANK, learned_bank(["Dogs"]), replacing=True)
    assert bank.lexicon.names == ["puppy", "animal", "T-shirt", "Dogs"]
    assert {bank.lexicon.find(word) for word in ("dog", "dogs", "hound")} == {3}
    assert (origin(bank, 3), bank.lexicon[3].broader) == ("learned", ("animal",))


def test_taking_a_synonym_leaves_its_concept():
    bank = with_concepts(BANK, learned_bank(["pups"]), replacing=True)
    assert bank.lexicon[1].synonyms == ("whelp",)
    assert bank.lexicon.find("pups") == 4


def test_a_new_synonym_takes_nothing():
    bank = with_concepts(BANK, learned_bank([own_concept("Rex", ["hound", "Rexie"])]))
    assert (bank.lexicon.find("hound"), bank.lexicon.find("rexie")) == (0, 4)


def test_concepts_for_another_model_or_frame_are_refused():
    new = learned_bank(["Rex"])
    with pytest.raises(TrainingError, match="made for the model other, and the index uses model"):
        with_concepts(BANK, replace(new, model="other"))
    with pytest.raises(TrainingError, match="statistics"):
        with_concepts(BANK, replace(new, frame=Frame.fit(rows(99), rows(99))))


def test_a_removed_concepts_words_stay_removed_until_one_is_added_again():
    bank = Bank.from_bytes(without_concepts(BANK, ["dog"]).encoded, "it")
    assert [bank.lexicon.is_removed(word) for word in ("Dogs", "hound", "puppy", "cat")] == [True, True, False, False]
    assert bank.lexicon.broader[0] == [bank.lexicon.find("animal")]
    again = with_concepts(bank, learned_bank(["dog"]))
    assert (again.lexicon.is_removed("dog"), again.lexicon.is_removed("hound")) == (False, True)


def test_the_own_part_is_what_was_added_or_learned():
    bank = with_concepts(with_concepts(BANK, learned_bank(["Rex"])), named_bank([own_concept("dog sled")]))
    own = own_part(bank)
    assert [(name, origin(own, at)) for at, name in enumerate(own.lexicon.names)] == [
        ("Rex", "learned"),
        ("dog sled", "added"),
    ]
