import networkx as nx
import numpy as np
import pytest

from semfeat_os.knowledge import graph
from semfeat_os.knowledge.graph import Edge, Edges, clustering_coefficients


def random_edges(seed, nodes=60):
    rng = np.random.default_rng(seed)
    count = seed * 40
    skewed = (nodes * rng.random(count) ** 3).astype(np.int32)
    return rng.integers(nodes, size=count, dtype=np.int32), skewed, rng.integers(2, size=count, dtype=np.uint8)


@pytest.mark.parametrize("seed", range(10))
def test_clustering_equals_networkx(seed, monkeypatch):
    monkeypatch.setattr(graph, "_WEDGES_AT_ONCE", 100)
    sources, targets, _ = random_edges(seed)
    reference = nx.empty_graph(60)
    reference.add_edges_from(zip(sources.tolist(), targets.tolist(), strict=True))
    expected = [nx.clustering(reference, node) for node in range(60)]
    assert clustering_coefficients(60, sources, targets) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_rows_hold_each_edge_once_without_loops(seed):
    columns = random_edges(seed)
    edges = Edges.from_pairs(60, *columns)
    for node in range(60):
        expected = sorted({(to, edge) for source, to, edge in zip(*columns, strict=True) if source == node != to})
        assert edges.of(node) == expected
        assert edges.count(node, Edge.INSTANCE) == sum(edge == Edge.INSTANCE for _, edge in expected)
