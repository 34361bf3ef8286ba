"""From a picture's concepts and text to its ranked gist (Weiland and others, 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semfeat_os.concepts.semfeat import WEIGHT_SCALE, Semfeat
from semfeat_os.gist.anchors import Anchors, bare
from semfeat_os.gist.features import Features
from semfeat_os.gist.graph import GraphBuilder, QueryGraph
from semfeat_os.gist.linking import Linker
from semfeat_os.gist.paths import Paths
from semfeat_os.gist.ranker import Ranker

KEPT = 10
"""The paper's number of gist concepts. Each seed from the text adds room for three more, up to `MOST_KEPT`."""
MOST_KEPT = 40
_LEAST_RELEVANCE = 0.1
_LABEL_RELEVANCE = 0.6
_NEWS = 0.2


@dataclass(frozen=True, slots=True)
class Candidates:
    """The nodes of one record's graph that may be indexed."""

    graph: QueryGraph
    nodes: list[int]
    names: list[str]
    features: NDArray[np.float64]
    """(len(nodes), 16)"""

    def ranked(self, ranker: Ranker) -> dict[str, int]:
        """The best, heaviest first: `WEIGHT_SCALE` times the chance that each is relevant."""
        room = min(KEPT + 3 * sum(seed.text > 0 for seed in self.graph.seeds), MOST_KEPT)
        best = sorted(zip((-ranker.relevance(self.features)).round(6).tolist(), self.names, strict=True))[:room]
        return {name: round(-negated * WEIGHT_SCALE) for negated, name in best if -negated >= _LEAST_RELEVANCE}


class GistFinder:
    """Safe to share between threads."""

    def __init__(self, anchors: Anchors) -> None:
        self.anchors = anchors
        paths = Paths(anchors.base)
        self.linker = Linker(anchors, paths)
        self._builder = GraphBuilder(anchors, paths)
        self._features = Features(anchors.base, paths)

    def candidates(self, semfeat: Semfeat, texts: Sequence[str], intermediates: bool = True) -> Candidates:
        graph = self._builder.build(self.linker.seeds(semfeat, texts), intermediates)
        base = self.anchors.base
        names = {
            node: name
            for node in graph.confidence
            if (name := self.anchors.shown(node, semfeat.hides_primates))
            and not (base.is_technical(node) or base.is_hub(node))
        }
        return Candidates(graph, list(names), list(names.values()), self._features.of(graph, list(names)))


def confident(gist: dict[str, int]) -> dict[str, float]:
    """Those gist concepts that serve as keywords, with their relevance in 0..1."""
    return {name: weight / WEIGHT_SCALE for name, weight in gist.items() if weight >= _LABEL_RELEVANCE * WEIGHT_SCALE}


def beyond_votes(keywords: Mapping[str, float], votes: Mapping[str, float]) -> dict[str, float]:
    """What gist adds to the picture's own votes, as plain words."""
    return {bare(name): more for name, share in keywords.items() if (more := share - votes.get(name, 0)) > _NEWS}
