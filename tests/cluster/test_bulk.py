import itertools
import threading
from types import SimpleNamespace

import pytest

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.errors import ClusterError, NotFoundError, SourceError, UsageError
from tests.cluster.documents import action, fill, stored
from tests.faults import FaultProxy, Reply


def through(proxy, patience=30, **limits):
    return BulkWriter(Cluster(ConnectionOptions(proxy.url), patience), **limits)


def statuses(outcomes):
    return sorted((outcome.action.tag, outcome.status) for outcome in outcomes)


def test_batches_stay_within_the_byte_limit(cluster, index):
    with FaultProxy(cluster.url) as proxy:
        outcomes = list(through(proxy, max_bytes=4000).write(action(index, n, pad="é" * n) for n in range(100)))
    assert statuses(outcomes) == [(n, 201) for n in range(100)]
    assert stored(cluster, index) == list(range(100))
    assert 3500 < max(len(bulk.body) for bulk in proxy.bulks) <= 4000


def test_nothing_is_sent_for_no_actions(cluster):
    with FaultProxy(cluster.url) as proxy:
        assert list(through(proxy).write([])) == []
    assert proxy.requests == []


def test_refused_items_and_requests_are_written_exactly_once(cluster, index):
    with FaultProxy(cluster.url, item_429=0.2, request_429=0.2, seed=1) as proxy:
        # A second `create` would get 409.
        outcomes = list(through(proxy, max_count=150).write(action(index, n, "create") for n in range(300)))
    assert proxy.items_refused > 40
    assert 429 in proxy.statuses
    assert statuses(outcomes) == [(n, 201) for n in range(300)]
    assert stored(cluster, index) == list(range(300))


def test_retries_keep_the_order_of_actions_on_one_record(cluster, index):
    actions = [action(index, n, version=version) for version in range(3) for n in range(20)]
    with FaultProxy(cluster.url, item_429=0.3) as proxy:
        assert len(list(through(proxy).write(actions))) == 60
    records = cluster.request("POST", path(index, "_mget"), {"ids": [str(n) for n in range(20)]})["docs"]
    assert [record["_source"]["version"] for record in records] == [2] * 20


def test_a_size_cap_is_learnt_and_fails_only_the_oversize_record(cluster, index):
    actions = [action(index, n, pad="x" * (9000 if n == 170 else 200)) for n in range(400)]
    with FaultProxy(cluster.url, max_bytes=8000) as proxy:
        outcomes = list(through(proxy, max_count=50).write(actions))
    assert statuses(outcomes) == [(n, 413 if n == 170 else 201) for n in range(400)]
    assert ["larger than" in outcome.error for outcome in outcomes if outcome.error] == [True]
    assert stored(cluster, index) == [n for n in range(400) if n != 170]
    assert proxy.statuses.count(413) < 8


def test_bad_records_fail_alone(cluster, index):
    fill(cluster, index, [0])
    actions = [
        action(index, 0, "create"),
        action(index, 1),
        Action({"index": {"_index": index, "_id": "x" * 513}}, b"{}", 2),
        Action({"index": {"_index": index, "_id": "3"}}, b'{"n": "three"}', 3),
        Action({"update": {"_index": index, "_id": "4"}}, b'{"doc": {}}', 4),
        Action({"delete": {"_index": index, "_id": "5"}}, None, 5),
        Action({"index": {"_index": index, "_id": "6"}}, b'{\r\n  "n": 6\n}\n', 6),
        Action({"index": {"_index": index, "_id": "\udcff"}}, b"{}", 7),
    ]
    outcomes = {outcome.action.tag: outcome for outcome in BulkWriter(cluster).write(actions)}
    assert statuses(outcomes.values()) == list(enumerate([409, 201, 400, 400, 404, 404, 201, 400]))
    assert "512 bytes" in outcomes[2].error
    assert "field [n]" in outcomes[3].error
    assert stored(cluster, index) == [0, 1, 6]


def test_a_lost_answer_is_sent_again(cluster, index):
    with FaultProxy(cluster.url) as proxy:
        proxy.lose_answer = lambda request: len(proxy.requests) == 1
        outcomes = list(through(proxy).write(action(index, n) for n in range(10)))
    assert statuses(outcomes) == [(n, 200) for n in range(10)]


@pytest.mark.parametrize("block", ["write", "read_only_allow_delete"])
def test_a_blocked_index_stops_an_endless_run(cluster, index, block):
    fill(cluster, index, [0])
    cluster.request("PUT", path(index, "_settings"), {f"index.blocks.{block}": True})
    # OpenSearch lifts the full-disk block by itself, so its answer is replayed.
    refusal = cluster.request_raw("POST", path(index, "_bulk"), b'{"index":{"_id":"1"}}\n{}\n')
    proxy = FaultProxy(cluster.url, intercept=lambda request: Reply(200, refusal))
    with proxy, pytest.raises(ClusterError, match=f"blocks this.*{index}.*lift the block"):
        list(through(proxy, max_count=1).write(action(index, n) for n in itertools.count()))
    assert len(proxy.bulks) == 1


def test_outcomes_that_are_known_come_before_the_error(cluster, index):
    fill(cluster, f"{index}-closed", [0])
    cluster.request("POST", path(f"{index}-closed", "_close"))
    outcomes = BulkWriter(cluster).write([action(f"{index}-closed", 1), action(index, 2)])
    assert statuses([next(outcomes)]) == [(2, 201)]
    with pytest.raises(ClusterError, match="closed"):
        next(outcomes)


def test_a_missing_alias_stops_the_run(cluster, index):
    actions = [Action({"index": {"_index": index, "_id": "1", "require_alias": True}}, b"{}")]
    with pytest.raises(NotFoundError, match=index):
        list(BulkWriter(cluster).write(actions))


def test_denied_items_stop_the_run(cluster, index):
    denied = {"status": 403, "error": {"type": "security_exception", "reason": "no permissions for [bulk]"}}
    proxy = FaultProxy(cluster.url, intercept=lambda request: Reply.json(200, {"items": [{"index": denied}]}))
    with proxy, pytest.raises(ClusterError, match=r"denied permission.*no permissions for \[bulk\]"):
        list(through(proxy).write([action(index, 1)]))


@pytest.mark.parametrize("fault", ["item_429", "request_429"])
def test_patience_ends(cluster, index, fault):
    with FaultProxy(cluster.url, **{fault: 1.0}) as proxy, pytest.raises(ClusterError, match=r"Gave up.*queue is full"):
        list(through(proxy, patience=0.2).write([action(index, 1)]))


def test_a_stalled_producer_does_not_hold_back_what_it_gave(cluster, index):
    sent = threading.Event()

    def stalling():
        yield action(index, 0)
        assert sent.wait(60)

    with FaultProxy(cluster.url, intercept=lambda request: sent.set()) as proxy:
        assert statuses(through(proxy, max_age=0.01).write(stalling())) == [(0, 201)]


def test_what_a_failing_producer_gave_is_written(cluster, index):
    def failing():
        yield action(index, 0)
        raise SourceError("the disk is gone")

    outcomes = BulkWriter(cluster).write(failing())
    assert statuses([next(outcomes)]) == [(0, 201)]
    with pytest.raises(SourceError):
        next(outcomes)


def test_the_producer_runs_only_a_little_ahead_and_writing_ends_with_the_consumer(cluster, index):
    numbers = itertools.count()
    outcomes = BulkWriter(cluster, max_count=10).write(action(index, n) for n in numbers)
    next(outcomes)
    senders = [thread for thread in threading.enumerate() if thread.name == "bulk"]
    outcomes.close()
    for sender in senders:
        sender.join(60)
    assert next(numbers) <= 21
    assert senders
    assert not any(sender.is_alive() for sender in senders)


def test_the_rate_limit_spaces_the_batches(cluster, index, monkeypatch):
    pauses = []

    class Recording(threading.Event):
        def wait(self, timeout=None):
            pauses.append(timeout)
            return self.is_set()

    monkeypatch.setattr("semfeat_os.retries.time", SimpleNamespace(monotonic=lambda: 100.0))
    monkeypatch.setattr("semfeat_os.cluster.bulk.Event", Recording)
    assert len(list(BulkWriter(cluster, rate=0.5).write(action(index, n) for n in range(3)))) == 3
    assert [max(pause, 0) for pause in pauses] == [0, 2, 4]


@pytest.mark.parametrize("rate", [0, -1, float("nan")])
def test_a_senseless_rate_is_refused(cluster, rate):
    with pytest.raises(UsageError, match="above zero"):
        BulkWriter(cluster, rate=rate)
