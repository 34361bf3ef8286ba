from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.arrays import top, unit
from semfeat_os.concepts.editing import own_concept
from semfeat_os.concepts.lexicon import Concept
from semfeat_os.concepts.semfeat import WEIGHT_SCALE, Extractor, sparse_weights, vote_shares
from semfeat_os.search.probes import pursue
from tests.concepts.banks import FRAME, learned_bank, named_bank, rows

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)
scores = st.lists(st.floats(-1, 1, width=32), min_size=1, max_size=40).map(lambda each: np.array(each, np.float32))
BUILT_IN = named_bank([f"thing {number}" for number in range(300)])


def photo_of(bank, name):
    return unit(bank.weights[[bank.lexicon.find(name)]] + FRAME.image_mean)


@quick
@given(scores, st.integers(1, 50))
def test_top_is_the_start_of_a_full_sort(values, count):
    assert values[top(values, count)].tolist() == sorted(values.tolist(), reverse=True)[:count]


@quick
@given(scores, st.integers(1, 50))
def test_weights_keep_the_order_and_the_scale(values, k):
    weights = sparse_weights(-np.sort(-values), k)
    assert len(weights) == min(k, len(values))
    assert (np.diff(weights) <= 0).all() and 0 <= weights[-1] <= weights[0] <= WEIGHT_SCALE
    if len(values) > k and values.max() > 0.01:
        assert np.linalg.norm(weights) == pytest.approx(WEIGHT_SCALE, abs=4)


@quick
@given(scores)
def test_votes_are_shares_of_at_most_one_that_follow_the_scores(values):
    shares = vote_shares(np.sort(values))
    assert shares.sum() <= 1 + 1e-5 and (np.diff(shares) >= 0).all()


@quick
@given(st.integers(0, 299), st.integers(1, 16))
def test_pursuit_starts_from_the_concept_itself(position, pairs):
    terms = pursue(BUILT_IN, BUILT_IN.weights[position], 2 * pairs)
    assert next(iter(terms)) == f"thing {position}" and len(terms) <= 2 * pairs
    assert np.linalg.norm(list(terms.values())) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("k", [4, 30, 96])
def test_learned_concepts_take_at_most_half_of_the_top_k(k):
    loud = learned_bank([f"own {number}" for number in range(200)], bias=2.0)
    for semfeat in Extractor(BUILT_IN.plus(loud), k).extract(rows(5)):
        assert [name[:3] for name in semfeat.terms] == ["own"] * (k // 2) + ["thi"] * (k // 2)


@pytest.mark.parametrize("size", [1, 200])
def test_a_bank_of_learned_concepts_alone_gives_terms_and_labels(size):
    bank = learned_bank([f"own {number}" for number in range(size)])
    (shown,) = Extractor(bank).extract(photo_of(bank, "own 0"))
    (absent,) = Extractor(bank).extract(-photo_of(bank, "own 0"))
    assert next(iter(shown.terms)) == "own 0" and shown.labels["own 0"] == 1
    assert "own 0" not in absent.terms | absent.labels


def test_a_learned_concept_labels_by_its_own_model_and_passes_that_upwards():
    named = named_bank([Concept("terrier", "thing", broader=("dog",), zipf=5), "pet"])
    bank = named.plus(learned_bank([replace(own_concept("dog"), broader=("pet",))], seed=5, bias=-0.5))
    terrier, dog = Extractor(bank).extract(np.concatenate([photo_of(bank, "terrier"), photo_of(bank, "dog")]))
    assert set(terrier.labels) == {"terrier"}
    assert {"dog", "pet"} <= set(dog.labels)


def test_a_learned_monkey_is_hidden_only_on_a_person():
    bank = named_bank([Concept("child", "person", zipf=5), "tree"]).plus(learned_bank(["Monkey Island"], bias=2.0))
    child, tree = Extractor(bank).extract(np.concatenate([photo_of(bank, "child"), photo_of(bank, "tree")]))
    assert "Monkey Island" not in child.terms | child.labels
    assert "Monkey Island" in tree.labels
