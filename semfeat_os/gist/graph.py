"""The intermediate graph: the seeds, their clusters, the shortest paths between them, and their near ancestors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise

from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.paths import Paths
from semfeat_os.gist.seeds import Seed
from semfeat_os.knowledge.store import WORDNET
from semfeat_os.knowledge.wordlists import Entry, read_sections

_NOT_NOUNS = ("action", "attribute", "style")

WeightedEdge = tuple[int, int, float]


@dataclass(frozen=True)
class QueryGraph:
    seeds: Sequence[Seed]
    related: list[WeightedEdge]
    """Pairs of seeds, by their positions."""
    paths: list[tuple[int, ...]]
    """The shortest ones between seeds."""
    edges: list[tuple[int, int]]
    confidence: dict[int, float]
    """For every node, the seeds first: how sure it is that the record shows it or a kind of it."""
    written: set[int]
    """The nodes that follow from the record's text."""

    @cached_property
    def clusters(self) -> list[int]:
        """Each seed's."""
        return louvain(len(self.seeds), self.related)


class GraphBuilder:
    def __init__(self, anchors: Anchors, paths: Paths) -> None:
        self._anchors = anchors
        self._paths = paths
        self.ancestors = lru_cache(1 << 14)(self._ancestors_of)

    def build(self, seeds: Sequence[Seed], intermediates: bool = True) -> QueryGraph:
        """Without `intermediates` it is the seeds alone, as in two of the paper's three variants."""
        ends = [seed.node for seed in seeds]
        links = [(i, j, link) for j, near in enumerate(self._paths.neighbours(ends, ends)) for i, link in near if i < j]
        related = [(i, j, link.relatedness) for i, j, link in links]
        paths = [path for _, _, link in links for path in link.shortest] if intermediates else []
        edges = [edge for path in paths for edge in pairwise(path)]
        picture = {seed.node: seed.picture for seed in seeds}
        text = {seed.node: seed.text for seed in seeds}
        for seed in seeds if intermediates else ():
            ancestors = self.ancestors(seed.node)
            edges += ancestors.items()
            for sure, own in ((picture, seed.picture), (text, seed.text)):
                sure.update({node: own for node in ancestors if own > sure.get(node, -1)})
        nodes = dict.fromkeys([*picture, *(node for edge in edges for node in edge)])
        confidence = {node: 1 - (1 - picture.get(node, 0)) * (1 - text.get(node, 0)) for node in nodes}
        written = {node for node, sure in text.items() if sure}
        return QueryGraph(seeds, related, paths, sorted({(min(x), max(x)) for x in edges}), confidence, written)

    def _ancestors_of(self, node: int) -> dict[int, int]:
        """Each with the node below it. The vocabulary adds far keywords, and knows where WordNet misleads."""
        anchors = self._anchors
        if (at := anchors.concept(node)) is None or anchors.base.source != WORDNET:
            return self._paths.near_ancestors(node)
        lexicon = anchors.lexicon
        broader = [lexicon.names[above] for above in lexicon.broader[at]]
        keywords = {upper: node for name in broader for upper in anchors.of_concept(name) if upper != node}
        misleading = not _exceptions().isdisjoint([lexicon.names[at], *broader])
        if misleading or lexicon.columns["kind"][at] in _NOT_NOUNS:
            return keywords
        return keywords | self._paths.near_ancestors(node)


@cache
def _exceptions() -> set[str]:
    return {Entry.parse(text).name for text in read_sections("wordlists/selection")["not broader"]}


def louvain(count: int, edges: Sequence[WeightedEdge]) -> list[int]:
    """The cluster of each node below `count`, numbered by first appearance. Edges have no direction."""
    clusters = _moved(count, edges)
    found = max(clusters, default=-1) + 1
    if found == count:
        return clusters
    merged = louvain(found, [(clusters[one], clusters[other], weight) for one, other, weight in edges])
    return [merged[cluster] for cluster in clusters]


def _moved(count: int, edges: Sequence[WeightedEdge]) -> list[int]:
    """Moves each node to the neighbouring cluster that gains the most modularity, until none moves."""
    neighbours: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    degrees = [0.0] * count
    for one, other, weight in edges:
        degrees[one] += weight
        degrees[other] += weight
        if one != other:
            neighbours[one].append((other, weight))
            neighbours[other].append((one, weight))
    total, totals, clusters = sum(degrees), degrees.copy(), list(range(count))
    moving = True
    while moving:
        moving = False
        for node, around in neighbours.items():
            own, degree = clusters[node], degrees[node]
            totals[own] -= degree
            # Staying gets a head start, so that rounding cannot move a node to and fro for ever.
            gains = {own: degree * (1e-9 - totals[own] / total)}
            for other, weight in around:
                cluster = clusters[other]
                gains[cluster] = gains.get(cluster, -degree * totals[cluster] / total) + weight
            best = clusters[node] = max(gains, key=gains.__getitem__)
            totals[best] += degree
            moving |= best != own
    numbers: dict[int, int] = {}
    return [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
