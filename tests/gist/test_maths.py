import math
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

from semfeat_os.errors import FormatError, TrainingError
from semfeat_os.evaluation.metrics import average_precision
from semfeat_os.gist.features import CONFIDENCE, FEATURES, betweenness, pagerank, text_fit, word_shares
from semfeat_os.gist.graph import louvain
from semfeat_os.gist.paths import Paths
from semfeat_os.gist.ranker import Ranker, shipped_ranker
from semfeat_os.gist.seeds import mentions
from semfeat_os.gist.topics import TopicSet
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.graph import Edge, Flag, Node
from semfeat_os.knowledge.writer import write_knowledge_base
from semfeat_os.training.ranker.ascent import Judged, Lists, train_ranker

quick = settings(max_examples=60, derandomize=True, deadline=None)
texts = st.lists(st.sampled_from(["dog", "cat", "sea", "red", "oak"]), min_size=1, max_size=9)


def paths_in(tmp_path, edges, hubs=()):
    count = max(map(max, edges)) + 1
    nodes = [Node(str(n), str(n), [], "", Flag.SAFE | Flag.HUB * (n in hubs)) for n in range(count)]
    lower, upper = np.array(edges, np.int32).T
    write_knowledge_base(tmp_path / "kb", "wordnet", nodes, (lower, upper, np.full(len(edges), Edge.HYPERNYM)))
    return Paths(KnowledgeBase.open(tmp_path / "kb"))


def test_relatedness_is_the_published_formula(tmp_path):
    # 0 and 1 are kinds of 3, with 2. They also meet at 5, through 4.
    link = paths_in(tmp_path, [(0, 3), (1, 3), (2, 3), (0, 4), (4, 5), (1, 5)]).link(0, 1)
    assert link.shortest == ((0, 3, 1),)
    assert link.relatedness == pytest.approx(0.25**2 / (4 + 4) + 0.25**3 / (2 + 2 + 3))


def test_paths_stop_at_four_edges_and_at_hubs(tmp_path):
    paths = paths_in(tmp_path, [(0, 1), (1, 2), (3, 4), (4, 2), (5, 3), (0, 6), (5, 6)], hubs=[6])
    assert paths.link(0, 3).shortest == ((0, 1, 2, 4, 3),)
    assert paths.link(0, 5) == (0, ())


def test_a_cycle_of_categories_ends(tmp_path):
    paths = paths_in(tmp_path, [(0, 1), (1, 2), (2, 0), (3, 1)])
    assert paths.near_ancestors(0) == {1: 0, 2: 1}
    assert paths.link(0, 3).shortest == ((0, 1, 3),)


def test_louvain_is_as_modular_as_that_of_networkx():
    ours, theirs = [], []
    for seed in range(30):
        graph, rng = nx.planted_partition_graph(4, 5, 0.7, 0.08, seed=seed), random.Random(seed)
        edges = [(one, other, rng.random()) for one, other in graph.edges]
        graph.add_weighted_edges_from(edges)
        clusters = louvain(len(graph), edges)
        groups = [{node for node in graph if clusters[node] == each} for each in set(clusters)]
        ours.append(nx.community.modularity(graph, groups))
        theirs.append(nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0)))
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.003)
    assert louvain(3, []) == [0, 1, 2]


def test_centralities_match_networkx(finder, showing):
    graph = finder.candidates(showing({"dog": 0.9, "cat": 0.3}), ["sedan", "motorcycle", "red"]).graph
    network = nx.Graph(graph.edges)
    network.add_nodes_from(graph.confidence)
    restarts = {seed.node: graph.confidence[seed.node] for seed in graph.seeds}
    assert pagerank(graph) == pytest.approx(nx.pagerank(network, 0.5, restarts), abs=2e-3)
    assert betweenness(graph) == pytest.approx(nx.betweenness_centrality(network))


@quick
@given(texts, texts)
def test_text_fit_matches_the_full_sums(one, other):
    query, text = word_shares(one), word_shares(other)
    p, q = ([shares.get(word, 0) for word in sorted({*one, *other})] for shares in (query, text))
    likelihood = sum(a * math.log((b / 2 + 1e-3 / 2) / (1e-3 / 2)) for a, b in zip(p, q, strict=True))
    assert text_fit(query, text) == pytest.approx((likelihood, np.nan_to_num(jensenshannon(p, q, 2) ** 2)), abs=1e-7)


@quick
@given(st.text(max_size=60))
def test_mentions_are_known_phrases_of_any_text(text):
    found = [phrase for phrase, _ in mentions(f"{text}, polar bear", {"polar bear", "bear"}.__contains__)]
    assert found[-1] == "polar bear"


def judged(seed, weights, count=60):
    rng = np.random.default_rng(seed)
    tables = [rng.normal(size=(rng.integers(3, 12), len(FEATURES))) for _ in range(count)]
    return [Judged(table, np.digitize(table @ weights, [0, 1.5]).astype(float)) for table in tables]


def test_the_table_gives_the_mean_average_precision_of_each_grade():
    records, ranker = judged(0, np.ones(len(FEATURES))), shipped_ranker()
    expected = [
        average_precision(np.argsort(-ranker.relevance(x.features)).tolist(), dict(enumerate(x.grades >= grade)))
        for x in records
        for grade in set(x.grades) - {0}
    ]
    assert Lists(records).measure(ranker) == pytest.approx(np.mean(expected))


def test_coordinate_ascent_finds_a_hidden_ranking_and_gives_chances():
    hidden = np.zeros(len(FEATURES))
    hidden[[CONFIDENCE, 7, 12]] = 0.5, 1, -1
    ranker, unseen = train_ranker(judged(1, hidden)), judged(2, hidden)
    assert Lists(unseen).measure(ranker) > 0.95 > 0.8 > Lists(unseen).measure(shipped_ranker())
    chances = np.concatenate([ranker.relevance(x.features) for x in unseen])
    assert chances.mean() == pytest.approx(np.concatenate([x.grades for x in unseen]).mean() / 2, abs=0.04)
    with pytest.raises(TrainingError, match="No record has both"):
        train_ranker([Judged(np.ones((2, len(FEATURES))), np.ones(2))])


@pytest.mark.parametrize("kind", [Ranker, TopicSet])
def test_a_damaged_or_later_file_is_refused(kind):
    for data in (b"", b"[]", b'{"format": 1}'):
        with pytest.raises(FormatError, match="It is damaged"):
            kind.from_bytes(data, "It")
    with pytest.raises(FormatError, match="later release"):
        kind.from_bytes(b'{"format": 2}', "It")
