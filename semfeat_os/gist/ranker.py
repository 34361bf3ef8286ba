"""The first learning-to-rank model: a linear function of a node's features."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from semfeat_os.gist.features import FEATURES
from semfeat_os.gist.formats import SHIPPED_RANKER, decode, encode


@dataclass(frozen=True)
class Ranker:
    weights: tuple[float, ...]
    """In the order of `FEATURES`."""
    bias: float

    @cached_property
    def used(self) -> frozenset[str]:
        """The features that it gives any weight."""
        return frozenset(name for name, weight in zip(FEATURES, self.weights, strict=True) if weight)

    def relevance(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        """(n,) chances that each node is relevant, from (n, 16) features."""
        return logistic(features @ self.weights + self.bias)

    def to_bytes(self) -> bytes:
        return encode({"weights": dict(zip(FEATURES, self.weights, strict=True)), "bias": self.bias})

    @classmethod
    def from_bytes(cls, data: bytes, origin: str) -> "Ranker":
        return decode(data, origin, lambda ours: cls(tuple(float(ours["weights"][x]) for x in FEATURES), ours["bias"]))


@cache
def shipped_ranker() -> Ranker:
    return Ranker.from_bytes(SHIPPED_RANKER.read_bytes(), str(SHIPPED_RANKER))


def logistic(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return (1 + np.tanh(scores / 2)) / 2
