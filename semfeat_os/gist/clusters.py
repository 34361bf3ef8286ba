"""Louvain clustering (Blondel and others, 2008), which rustworkx lacks. Nodes are visited in order, not at random."""

from collections import defaultdict
from collections.abc import Sequence

WeightedEdge = tuple[int, int, float]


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
