"""What a knowledge base is made of: nodes with their words, and typed edges in compressed sparse rows."""

import re
import unicodedata
import zlib
from dataclasses import dataclass
from enum import IntEnum, IntFlag

import numpy as np

LEMMA_SEPARATOR = "\t"

_WEDGES_AT_ONCE = 1 << 19


class Flag(IntFlag):
    SAFE = 1
    HUB = 2
    TECHNICAL = 4
    PRIMATE = 8


@dataclass(frozen=True, slots=True)
class Lemma:
    """A phrase for a node. Of the nodes that share a phrase, the lowest (tier, rank) is the likeliest.

    Only tiers compare across phrases, which lets "shoes" mean "shoe" before it means a predicament.
    """

    text: str
    tier: int = 0
    rank: int = 0


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str
    lemmas: list[Lemma]
    text: str
    flags: Flag


def node_flags(*, safe: bool, hub: bool, technical: bool, primate: bool) -> Flag:
    return Flag(Flag.SAFE * safe + Flag.HUB * hub + Flag.TECHNICAL * technical + Flag.PRIMATE * primate)


def feature_name(text: str) -> str:
    """Lower case, and without the dots that would keep a `rank_features` name from ever matching."""
    return " ".join(text.lower().replace(".", "").replace("_", " ").split())


def lookup_key(phrase: str) -> str:
    """Makes case, accents, dots and hyphens not matter."""
    if not phrase.isascii():
        phrase = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", phrase)).replace("\u2019", "'")
    return feature_name(phrase.replace("-", " "))


def key_hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


class Edge(IntEnum):
    """How a node relates to a node above it."""

    HYPERNYM = 0
    INSTANCE = 1
    PART = 2
    MEMBER = 3
    SUBSTANCE = 4
    TOPIC = 5
    CATEGORY = 6


IS_A = frozenset({Edge.HYPERNYM, Edge.INSTANCE, Edge.CATEGORY})
"""The edges along which what is true of the lower node makes the upper one a fair keyword."""
_EDGES = tuple(Edge)


@dataclass(frozen=True, slots=True)
class Edges:
    """Node `n` leads to `targets[offsets[n]:offsets[n + 1]]`, in ascending order, by the `types` at the same places.

    A scipy matrix has one value for a pair of nodes, which may have edges of several types, and builds a new matrix
    for each row that is read.
    """

    offsets: np.ndarray
    targets: np.ndarray
    types: np.ndarray

    @classmethod
    def from_pairs(cls, nodes: int, sources: np.ndarray, targets: np.ndarray, types: np.ndarray) -> "Edges":
        """Drops repeats and loops."""
        keys = ((sources.astype(np.int64) * nodes + targets) * len(Edge) + types)[sources != targets]
        keys = _sorted_set(keys)
        offsets = np.searchsorted(keys, np.arange(nodes + 1) * (nodes * len(Edge)))
        return cls(offsets, (keys // len(Edge) % nodes).astype(np.int32), (keys % len(Edge)).astype(np.uint8))

    def of(self, node: int) -> list[tuple[int, Edge]]:
        row = self._row(node)
        return list(zip(self.targets[row].tolist(), map(_EDGES.__getitem__, self.types[row].tolist()), strict=True))

    def count(self, node: int, edge: Edge | None = None) -> int:
        types = self.types[self._row(node)]
        return len(types) if edge is None else types.tobytes().count(edge)

    def _row(self, node: int) -> slice:
        return slice(self.offsets.item(node), self.offsets.item(node + 1))


def clustering_coefficients(nodes: int, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each node, the share of pairs of its neighbours that are joined, ignoring directions and types. (nodes,)

    Each edge is turned towards its busier end, so that a category of a million pages costs no more than its edges.

    """
    busy = np.bincount(sources, minlength=nodes) + np.bincount(targets, minlength=nodes)
    forward = (busy[sources] < busy[targets]) | ((busy[sources] == busy[targets]) & (sources < targets))
    keys = np.where(forward, sources, targets).astype(np.int64) * nodes + np.where(forward, targets, sources)
    keys = _sorted_set(keys[sources != targets])
    offsets = np.searchsorted(keys, np.arange(nodes + 1) * nodes)
    heads = (keys % nodes).astype(np.int32)
    onward = np.diff(offsets)

    triangles = np.zeros(nodes, np.int64)
    step = max(1, _WEDGES_AT_ONCE // int(onward.max(initial=1) or 1))
    for start in range(0, len(keys), step):
        first, second = np.divmod(keys[start : start + step], nodes)
        counts = onward[second]
        places = np.repeat(offsets[second] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        first, second, third = np.repeat(first, counts), np.repeat(second, counts), heads[places]
        closing = first * nodes + third
        closed = keys[np.searchsorted(keys, closing).clip(max=len(keys) - 1)] == closing
        for corner in (first, second, third):
            np.add.at(triangles, corner[closed], 1)

    degree = onward + np.bincount(heads, minlength=nodes)
    return (2 * triangles / np.maximum(degree * (degree - 1), 1)).astype(np.float32)


def _sorted_set(keys: np.ndarray) -> np.ndarray:
    """Like `np.unique`, but sorts in place: that one's hash table takes several times the memory."""
    keys.sort()
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return keys[first]
