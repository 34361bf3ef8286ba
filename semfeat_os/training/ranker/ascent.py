"""Learning the gist ranker: list-wise coordinate ascent on MAP (Metzler and Croft, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semfeat_os.errors import TrainingError
from semfeat_os.gist.features import CONFIDENCE, FEATURES
from semfeat_os.gist.ranker import Ranker, logistic

Doubles = NDArray[np.float64]

_STEPS = np.array([0.02, 0.05, 0.1, 0.2, 0.5])
_PASSES = 8
_LEAST_GAIN = 2e-4


@dataclass(frozen=True, slots=True)
class Judged:
    """One record's candidates."""

    features: Doubles
    """(n, 16)"""
    grades: Doubles
    """(n,) Zero is irrelevant, and higher is better."""


class Lists:
    """Records as one padded table, so that MAP is a few array operations.

    Graded labels give one list for each grade, in which all of that grade or above are relevant.
    """

    def __init__(self, records: Sequence[Judged]) -> None:
        lists = [(each.features, each.grades >= grade) for each in records for grade in np.unique(each.grades) if grade]
        if not any(not relevant.all() for _, relevant in lists):
            raise TrainingError("No record has both a relevant gist concept and a less relevant one to learn from.")
        width = max(len(relevant) for _, relevant in lists)
        self.features = np.zeros((len(lists), width, len(FEATURES)))
        self._relevant = np.zeros((len(lists), width), bool)
        self._padding = np.full((len(lists), width), -np.inf)
        for row, (features, relevant) in enumerate(lists):
            size = len(relevant)
            self.features[row, :size], self._relevant[row, :size], self._padding[row, :size] = features, relevant, 0

    def mean_average_precision(self, scores: Doubles) -> float:
        """For (lists, width) scores. Ties keep the candidates' order."""
        hits = np.take_along_axis(self._relevant, np.argsort(-(scores + self._padding), kind="stable"), axis=1)
        precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
        return float(((precisions * hits).sum(axis=1) / hits.sum(axis=1)).mean())

    def measure(self, ranker: Ranker) -> float:
        return self.mean_average_precision(self.features @ ranker.weights)


def train_ranker(records: Sequence[Judged]) -> Ranker:
    """Starts from confidence alone. The result is scaled to give chances, which changes no ranking."""
    lists = Lists(records)
    features, grades = np.concatenate([r.features for r in records]), np.concatenate([r.grades for r in records])
    weights = coordinate_ascent(lists, features.std(axis=0))
    slope, bias = calibrate(features @ weights, grades / grades.max())
    return Ranker(tuple((weights * slope).round(5).tolist()), round(bias, 5))


def coordinate_ascent(lists: Lists, spreads: Doubles) -> Doubles:
    """Tries steps both ways for one weight at a time, in units of its feature's spread, while MAP gains."""
    units = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
    weights = np.zeros(len(FEATURES))
    weights[CONFIDENCE] = units[CONFIDENCE]
    best = lists.mean_average_precision(lists.features @ weights)
    for _ in range(_PASSES):
        before = best
        for feature in np.flatnonzero(units):
            scores, column = lists.features @ weights, lists.features[:, :, feature].copy()
            steps = np.stack([_STEPS, -_STEPS], axis=1).ravel() * units[feature]
            tried = [lists.mean_average_precision(scores + step * column) for step in steps]
            if max(tried) > best + _LEAST_GAIN:
                best = max(tried)
                weights[feature] += steps[tried.index(best)]
        if best == before:
            break
    return weights


def calibrate(scores: Doubles, targets: Doubles) -> tuple[float, float]:
    """The slope and bias with which `logistic` best turns scores into targets in 0..1 (Platt, 1999)."""
    centre = scores.mean()
    inputs, fitted = np.stack([scores - centre, np.ones_like(scores)], axis=1), np.zeros(2)
    for _ in range(30):
        chances = logistic(inputs @ fitted)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.eye(2)
        fitted -= np.linalg.solve(curvature, inputs.T @ (chances - targets) + fitted)
    slope = max(float(fitted[0]), 1e-3)
    return slope, float(fitted[1] - slope * centre)
