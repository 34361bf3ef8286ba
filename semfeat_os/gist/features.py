"""The 16 features of a node in an intermediate graph. Weiland and others (2018) name only their families."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import rustworkx
from numpy.typing import NDArray

from semfeat_os.concepts.lexicon import plain
from semfeat_os.concepts.words import FUNCTION_WORDS
from semfeat_os.gist.anchors import bare
from semfeat_os.gist.graph import QueryGraph
from semfeat_os.gist.paths import Link, Paths
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.wordlists import singular_forms

FEATURES = (
    "picture seed",
    "text seed",
    "intermediate",
    "confidence",
    "pagerank",
    "betweenness",
    "maximum relatedness",
    "mean relatedness",
    "summed relatedness",
    "in largest cluster",
    "cluster's share of seeds",
    "cluster's share of intermediates",
    "query likelihood",
    "jensen-shannon divergence",
    "in-degree",
    "clustering coefficient",
)
CONFIDENCE = FEATURES.index("confidence")
_RELATEDNESS = slice(FEATURES.index("maximum relatedness"), FEATURES.index("summed relatedness") + 1)
_FAINT = 1e-4
"""Relatedness spans many powers of ten, so it counts by its logarithm above this."""

WordShares = Mapping[str, float]
"""Each word's share of a text. They add up to 1."""

_BACKGROUND = 1e-3


class Features:
    def __init__(self, base: KnowledgeBase, paths: Paths) -> None:
        self._base = base
        self._paths = paths
        self._fixed = lru_cache(1 << 14)(self._fixed_of)

    def of(self, graph: QueryGraph, nodes: Sequence[int]) -> NDArray[np.float64]:
        """(len(nodes), 16)"""
        if not nodes:
            return np.zeros((0, len(FEATURES)))
        seeds = {seed.node: seed for seed in graph.seeds}
        seed_clusters = dict(zip(seeds, graph.clusters, strict=True))
        sizes = Counter(graph.clusters)
        largest = max(sizes.values())
        nearby = zip(nodes, self._paths.neighbours(nodes, list(seeds)), strict=True)
        homes = [_home(seed_clusters.get(node), near, graph.clusters) for node, near in nearby]
        between = Counter(cluster for node, (cluster, _) in zip(nodes, homes, strict=True) if node not in seeds)
        inferred = max(1, between.total())
        central = centralities(graph)
        query = word_shares(bare(self._base.name(node)) for node in seeds)

        rows = []
        for node, (cluster, related) in zip(nodes, homes, strict=True):
            seed, size, summed = seeds.get(node), sizes[cluster], sum(related)
            text, in_degree, clustering = self._fixed(node)
            kind = (seed.picture > 0, seed.text > 0, False) if seed else (False, False, True)
            nearness = (max(related, default=0.0), summed / size, summed)
            company = (size == largest, size / len(seeds), between[cluster] / inferred)
            place = (graph.confidence[node], *central[node])
            rows.append((*kind, *place, *nearness, *company, *text_fit(query, text), in_degree, clustering))
        table = np.array(rows, np.float64)
        table[:, _RELATEDNESS] = np.log1p(table[:, _RELATEDNESS] / _FAINT)
        return table

    def _fixed_of(self, node: int) -> tuple[WordShares, float, float]:
        base = self._base
        text = word_shares([bare(base.name(node)), base.text(node)])
        return text, math.log1p(base.in_degree(node)), base.clustering(node)


def _home(own: int | None, near: list[tuple[int, Link]], clusters: list[int]) -> tuple[int, list[float]]:
    """A node's cluster, and its relatedness to the seeds there. An intermediate joins the one most related."""
    related: dict[int, list[float]] = {}
    for seed, link in near:
        related.setdefault(clusters[seed], []).append(link.relatedness)
    home = max(related, key=lambda cluster: sum(related[cluster]), default=0) if own is None else own
    return home, related.get(home, [])


def centralities(graph: QueryGraph) -> dict[int, tuple[float, float]]:
    """Each node's PageRank, where the walk restarts at the seeds by their confidence, and its betweenness."""
    network: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    at = dict(zip(graph.confidence, network.add_nodes_from(list(graph.confidence)), strict=True))
    edges = [(at[one], at[other]) for one, other in graph.edges]
    network.add_edges_from_no_data(edges + [edge[::-1] for edge in edges])
    restarts = {at[seed.node]: graph.confidence[seed.node] for seed in graph.seeds}
    pagerank = rustworkx.pagerank(network, alpha=0.5, personalization=restarts, tol=1e-4)
    # In parallel, its sums would come out in any order.
    betweenness = rustworkx.digraph_betweenness_centrality(network, parallel_threshold=1 << 30)
    return dict(zip(at, zip(pagerank.values(), betweenness.values(), strict=True), strict=True))


def word_shares(texts: Iterable[str]) -> WordShares:
    words = (word for word in plain(" ".join(texts)).split() if word not in FUNCTION_WORDS)
    counts = Counter((singular_forms(word) or [word])[0] if word.endswith("s") else word for word in words)
    total = counts.total()
    return {word: count / total for word, count in counts.items()}


def text_fit(query: WordShares, text: WordShares) -> tuple[float, float]:
    """Query likelihood and Jensen-Shannon divergence, both from the shared words alone.

    The first is the log likelihood of a query word, half smoothed with a flat background, over that of the background
    alone (Zhai and Lafferty, 2001). The second is in bits: 0 for equal shares, and 1 with no word in common.
    """
    likelihood, divergence = 0.0, 1.0
    for word in sorted(query.keys() & text.keys()):
        p, q = query[word], text[word]
        likelihood += p * math.log1p(q / _BACKGROUND)
        divergence += (p * math.log2(p / (p + q)) + q * math.log2(q / (p + q))) / 2
    return likelihood, divergence
