"""Learning topics: for each, a linear ranker of pictures with a squared hinge loss, in a form that OpenSearch runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from semfeat_os.arrays import Floats
from semfeat_os.concepts.semfeat import WEIGHT_SCALE
from semfeat_os.gist.topics import ASSIGNED, Topic

MOST_TERMS = 200
_TERMS_BESIDE_VECTOR = 96
_BESIDE_VECTOR, _ALONE = 0.2, 0.5
"""The scale of a full term, where a vector has length one."""
_FULL_WEIGHTS = {"gist": 50, "visual": WEIGHT_SCALE, "regions": 40}
"""A term of each field counts as full at this weight, or at its greatest."""
_RETRIEVAL = 0.35
_RETRIEVAL_TERMS = 48
_PENALTY, _MOST_PENALTY, _EXAMPLES_FOR_MOST = 0.2, 1.2, 120
"""Many examples hold many exceptions, which a higher penalty ignores. With few, it would leave no margin."""
_BIAS_SCALE = 0.3
_ITERATIONS = 150
_UNLABELLED_TO_EXAMPLES = 2.0
_SHARPNESS = 5.0
_EXCLUSIVE_SHARE = 0.95


@dataclass(frozen=True)
class Examples:
    """The labelled records, and after them a sample of the others."""

    terms: Sequence[Mapping[str, int]]
    """Each record's, as `record_terms` names them."""
    vectors: Floats
    """(n, d) from `Frame.place_images`. With d = 0, topics are terms alone."""
    labels: Floats
    """(labelled, topics) 1 where a record has the topic, and otherwise 0."""


def train_topics(names: Sequence[str], examples: Examples, knowledge: str | None) -> dict[str, Topic]:
    """Unlabelled records first count faintly against every topic, and then as that first model judges them.

    That is self-training (Scudder, 1965). It also carries into each linear model what none can express alone:
    where topics exclude each other, a picture that fits a rival better fits this one less.
    """
    labels = examples.labels
    lexicon, scales, terms = _term_matrix(examples)
    penalty = max(_PENALTY, _MOST_PENALTY * min(1, labels.sum(axis=0).mean() / _EXAMPLES_FOR_MOST))
    model = _Model(terms, examples.vectors, len(names), float(penalty))
    others = len(examples.terms) - len(labels)
    faint = np.minimum(0.1, _UNLABELLED_TO_EXAMPLES * labels.sum(axis=0) / max(others, 1))
    unknown = np.zeros((others, len(names)), np.float32)
    model.fit(np.vstack([labels, unknown]), np.vstack([1 - labels, unknown + faint]))

    exclusive = (labels.sum(axis=1) <= 1).mean() >= _EXCLUSIVE_SHARE
    guesses = chances(model.margins(model.weights)[len(labels) :], bool(exclusive))
    believed = np.vstack([labels, guesses])
    if examples.vectors.size:
        model.keep_at_least(_RETRIEVAL * typical_terms(terms, believed))
    model.prune(_TERMS_BESIDE_VECTOR if examples.vectors.size else MOST_TERMS)
    model.fit(believed, 1 - believed)

    topics = {}
    for name, weights, count in zip(names, model.weights.T, labels.sum(axis=0), strict=True):
        kept = np.flatnonzero(weights[: len(lexicon)] > 1e-3)
        boosts = {lexicon[at]: float(f"{weights[at] * scales[at]:.4g}") for at in kept}
        bias = float(weights[-1]) * _BIAS_SCALE
        topics[name] = Topic.of(boosts, weights[len(lexicon) : -1], bias, int(count), knowledge)
    return topics


def chances(margins: Floats, exclusive: bool) -> Floats:
    """(n, topics) chances from margins. Exclusive topics share one softmax, with "none of them" as a further choice.

    That choice is the less likely, the more of the records the topics plainly cover.
    """
    covered = float((margins.max(axis=1) >= ASSIGNED).sum()) / max(len(margins), 1) if exclusive else 0.0
    odds = np.exp(_SHARPNESS * (margins + covered).clip(max=10))
    return odds / (1 + (odds.sum(axis=1, keepdims=True) if exclusive else odds))


def typical_terms(terms: sparse.csr_array, believed: Floats) -> Floats:
    """(lexicon, topics) Rocchio's query: the terms that a topic's records have far more of than the others do.

    Beside a vector, terms would learn only its few mistakes, and a search must find its candidates by terms alone.
    Each column is scaled to give the topic's records a mean score of one.
    """
    inside = terms.T @ (believed / believed.sum(axis=0))
    overall = (terms.sum(axis=0) / terms.shape[0])[:, None]
    weights = np.maximum(inside - overall, 0) / np.sqrt(overall)
    np.put_along_axis(weights, np.argsort(-weights * inside, axis=0)[_RETRIEVAL_TERMS:], 0, axis=0)
    return weights / np.maximum((weights * inside).sum(axis=0), 1e-9)


class _Model:
    """`weights` has a column for each topic: its terms, which a query cannot weigh below zero, its vector, its bias."""

    def __init__(self, terms: sparse.csr_array, vectors: Floats, topics: int, penalty: float) -> None:
        self._penalty = penalty
        self._terms, self._split = terms, terms.shape[1]
        self._dense = np.hstack([vectors, np.full((len(vectors), 1), _BIAS_SCALE)], dtype=np.float32)
        self.weights = np.zeros((self._split + self._dense.shape[1], topics), np.float32)
        self._allowed = np.ones((self._split, topics), bool)
        self._least = np.zeros((self._split, topics), np.float32)

    def margins(self, weights: Floats) -> Floats:
        return self._terms @ weights[: self._split] + self._dense @ weights[self._split :]

    def keep_at_least(self, weights: Floats) -> None:
        self._least = weights.astype(np.float32)

    def prune(self, count: int) -> None:
        ranked = np.argsort(-np.where(self._least > 0, np.inf, self.weights[: self._split]), axis=0)
        np.put_along_axis(self._allowed, ranked[count:], False, axis=0)

    def fit(self, for_: Floats, against: Floats) -> None:
        """By accelerated projected gradient (Beck and Teboulle, 2009). Both arguments are (n, topics) weights."""
        step = 1 / (1.05 * self._curvature() + self._penalty)
        ahead = self.weights
        for turn in range(_ITERATIONS):
            margins = self.margins(ahead)
            errors = against * np.maximum(1 + margins, 0) - for_ * np.maximum(1 - margins, 0)
            moved = ahead - step * (self._back(errors.astype(np.float32)) + self._penalty * ahead)
            moved[: self._split] = np.maximum(moved[: self._split], self._least) * self._allowed
            ahead, self.weights = moved + turn / (turn + 3) * (moved - self.weights), moved

    def _back(self, errors: Floats) -> Floats:
        return np.vstack([self._terms.T @ errors, self._dense.T @ errors])

    def _curvature(self) -> float:
        """The loss's greatest, by power iteration."""
        probe = np.ones((len(self.weights), 1), np.float32)
        for _ in range(20):
            probe = self._back(self.margins(probe / np.linalg.norm(probe)))
        return float(np.linalg.norm(probe))


def _term_matrix(examples: Examples) -> tuple[list[str], Floats, sparse.csr_array]:
    """The lexicon, what each term's weights are multiplied by, and the (n, lexicon) products.

    The lexicon is every term of a record that has a topic, since no other can gain a weight.
    """
    with_topic = np.flatnonzero(examples.labels.any(axis=1)).tolist()
    lexicon = sorted({term for row in with_topic for term in examples.terms[row]})
    columns = {term: at for at, term in enumerate(lexicon)}
    cells = [
        (row, columns[term], weight)
        for row, terms in enumerate(examples.terms)
        for term, weight in terms.items()
        if term in columns
    ]
    rows, at, weights = np.array(cells, np.int64).reshape(-1, 3).T
    # Gist terms that no text vouches for are stored faint, which must not count against them here.
    tops = np.array([_FULL_WEIGHTS[term.partition(".")[0]] for term in lexicon], np.int64)
    np.maximum.at(tops, at, weights)
    scales = ((_BESIDE_VECTOR if examples.vectors.size else _ALONE) / tops).astype(np.float32)
    shape = (len(examples.terms), len(lexicon))
    return lexicon, scales, sparse.csr_array((weights * scales[at], (rows, at)), shape, np.float32)
