import itertools

import pytest

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import ClusterError, NotFoundError
from tests.cluster.documents import action, fill
from tests.faults import FaultProxy


def numbers(hits):
    return sorted(hit["_source"]["n"] for hit in hits)


def open_scrolls(cluster, index):
    return cluster.request("GET", path(index, "_stats", "search"))["_all"]["total"]["search"]["scroll_current"]


def test_every_hit_comes_once_through_an_alias_over_several_shards(cluster, index):
    fill(cluster, f"{index}-a", range(100), shards=3)
    fill(cluster, f"{index}-b", range(50, 120))
    cluster.request("PUT", path(f"{index}-*", "_alias", index))
    hits = scan(cluster, index, {"query": {"range": {"n": {"gte": 10}}}}, page=16)
    assert numbers(hits) == sorted([*range(10, 100), *range(50, 120)])
    assert open_scrolls(cluster, index) == 0


def test_writes_during_the_scan_are_not_seen(cluster, index):
    fill(cluster, index, range(30))
    hits = scan(cluster, index, {}, page=10)
    first = next(hits)
    list(BulkWriter(cluster).write(action(index, n) for n in range(60)))
    cluster.request("POST", path(index, "_refresh"))
    assert numbers([first, *hits]) == list(range(30))


def test_no_hits_and_no_index(cluster, index):
    with pytest.raises(NotFoundError, match=index):
        next(scan(cluster, index, {}))
    cluster.request("PUT", path(index))
    assert list(scan(cluster, index, {})) == []


def test_leaving_early_frees_the_snapshot(cluster, index):
    fill(cluster, index, range(30))
    hits = scan(cluster, index, {}, page=10)
    next(hits)
    assert open_scrolls(cluster, index) == 1
    hits.close()
    assert open_scrolls(cluster, index) == 0


def test_a_page_lost_on_the_way_is_read_again(cluster, index):
    fill(cluster, index, range(50), shards=2)
    with FaultProxy(cluster.url) as proxy:
        proxy.lose_answer = lambda request: len(proxy.requests) == 3
        assert numbers(scan(Cluster(ConnectionOptions(proxy.url)), index, {}, page=10)) == list(range(50))


def test_an_expired_snapshot_is_replaced(cluster, index):
    fill(cluster, index, range(50), shards=2)
    with FaultProxy(cluster.url) as proxy:
        hits = scan(Cluster(ConnectionOptions(proxy.url)), index, {}, page=10)
        early = list(itertools.islice(hits, 15))
        scroll_id = proxy.requests[-1].json()["scroll_id"]
        assert cluster.request("DELETE", "/_search/scroll", {"scroll_id": scroll_id})["num_freed"] == 2
        assert numbers([*early, *hits]) == list(range(50))


def test_a_failing_shard_is_an_error(cluster, index):
    fill(cluster, f"{index}-a", range(5))
    list(BulkWriter(cluster).write([Action({"index": {"_index": f"{index}-b", "_id": "1"}}, b'{"other": 1}')]))
    cluster.request("POST", path(f"{index}-b", "_refresh"))
    with pytest.raises(ClusterError, match=r"No mapping found for \[n\]"):
        list(scan(cluster, f"{index}-*", {"sort": ["n"]}))
