"""Writes a stream of actions through `_bulk`, and accounts for each one.

opensearch-py's `streaming_bulk` cannot send a batch because of its age, split one after a 413, keep to a rate, or
send while the caller computes the next.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from math import inf
from threading import Condition, Event, Thread
from time import monotonic
from typing import Any

import orjson

from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.destination import Destination, IndexGone
from semfeat_os.cluster.failures import RequestRefused, is_transient, not_opensearch, refusal, root_cause
from semfeat_os.cluster.verbatim import sources_apart
from semfeat_os.errors import ClusterError, SemfeatError
from semfeat_os.records import Json
from semfeat_os.retries import Backoff, Pace

MAX_BYTES = 5 * 2**20
MAX_COUNT = 1000
MAX_AGE = 2.0
EXPIRED = 408
IMPOSSIBLE = {"if_seq_no": 0, "if_primary_term": 2**62}
"""A condition that no record meets."""

# One bad action line, such as an id of over 512 bytes, makes OpenSearch refuse the whole request with one of these.
BAD_LINE = frozenset({"action_request_validation_exception", "illegal_argument_exception"})
WHOLE_INDEX = frozenset({"cluster_block_exception", "index_closed_exception", "invalid_index_name_exception"})


@dataclass(frozen=True, slots=True)
class Action:
    """`line` is like `{"index": {"_index": "photos", "_id": "1"}}`. Without an `_id`, a retry can write it twice."""

    line: Json
    body: bytes | None = None
    tag: Any = None
    """The caller's own, to recognise the outcome by."""
    expires: float = inf
    """The `time.monotonic` after which it is not sent, and has the status `EXPIRED`."""
    witnessed: bool = False
    """Whether to find out what it replaces, by an update that changes nothing, just before it in the same request."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """Deleting a record that does not exist gives status 404 and no `error`."""

    action: Action
    status: int
    error: str | None = None
    replaced: str | None = None
    """The `_source` that a witnessed action found."""


Encoded = tuple[Action, bytes]


class _Batches:
    """Holds one open batch, which is due when it is full or `max_age` seconds old."""

    def __init__(self, max_bytes: int, max_count: int, max_age: float) -> None:
        self.max_bytes = max_bytes
        self._max_count = max_count
        self._max_age = max_age
        self._changed = Condition()
        self._items: dict[Hashable, Encoded] = {}
        self._bytes = 0
        self._due = 0.0
        self._closed = False

    def put(self, key: Hashable, item: Encoded, size: int) -> None:
        """Waits for room. Items with one key never share a batch, so a retry cannot change their order."""
        with self._changed:
            if self._items and (
                key in self._items or len(self._items) >= self._max_count or self._bytes + size > self.max_bytes
            ):
                self._due = 0.0
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._closed or not self._items)
            if not self._items:
                self._due = monotonic() + self._max_age
                self._changed.notify_all()
            self._items[key] = item
            self._bytes += size

    def take(self) -> list[Encoded]:
        """Waits for the batch to be due. It is empty only after `close`."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._items)
            while not self._closed and (left := self._due - monotonic()) > 0:
                self._changed.wait(left)
            batch = list(self._items.values())
            self._items, self._bytes = {}, 0
            self._changed.notify_all()
            return batch

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class BulkWriter:
    """`rate` limits the actions sent in a second. A batch waits at most `max_age` seconds to fill.

    With a `destination`, no index is created, and none is written to that has taken the place of one of its own.
    """

    def __init__(
        self,
        cluster: Cluster,
        max_bytes: int = MAX_BYTES,
        rate: float | None = None,
        max_count: int = MAX_COUNT,
        max_age: float = MAX_AGE,
        destination: Destination | None = None,
    ) -> None:
        self._destination = destination
        self.cluster = cluster
        self.max_bytes = max_bytes
        self._pace = Pace(rate)
        self.max_count = self._pace.batch(max_count)
        self.max_age = max_age

    def write(self, actions: Iterable[Action]) -> Iterator[Outcome]:
        """One outcome for each action, not always in their order. Actions on one record are applied in order.

        `actions` is read on the calling thread while another sends. If it raises, what it gave is written first.
        A cause that would fail every record raises `ClusterError`, after the outcomes that are known.
        """
        batches = _Batches(self.max_bytes, self.max_count, self.max_age)
        sender = _Sender(self.cluster, batches, self._pace, self._destination)
        sender.start()
        try:
            try:
                for action in actions:
                    sender.offer(action)
                    yield from sender.outcomes()
                    if sender.failure:
                        break
            except Exception:
                yield from sender.finish()
                raise
            yield from sender.finish()
        finally:
            sender.abandon()
            self.max_bytes = batches.max_bytes


class _Sender(Thread):
    def __init__(self, cluster: Cluster, batches: _Batches, pace: Pace, destination: Destination | None) -> None:
        super().__init__(name="bulk", daemon=True)
        self._destination = destination
        self.failure: Exception | None = None
        self._cluster = cluster
        self._batches = batches
        self._pace = pace
        self._done: deque[Outcome] = deque()
        self._abandoned = Event()

    def offer(self, action: Action) -> None:
        try:
            data = orjson.dumps(action.line) + b"\n"
        except orjson.JSONEncodeError as error:
            self._done.append(Outcome(action, 400, f"the id or routing cannot be written as JSON: {error}"))
            return
        if action.body is not None:
            # In JSON a bare newline can only be white space, as in a `_source` that was indexed pretty-printed.
            data += action.body.replace(b"\n", b" ") + b"\n"
        (target,) = action.line.values()
        if action.witnessed:
            data = orjson.dumps({"update": _place(action)}) + b'\n{"doc":{},"_source":true}\n' + data
        self._batches.put((target.get("_index"), target.get("_id") or object()), (action, data), len(data))

    def outcomes(self) -> Iterator[Outcome]:
        while self._done:
            yield self._done.popleft()

    def finish(self) -> Iterator[Outcome]:
        self._batches.close()
        self.join()
        yield from self.outcomes()
        if self.failure:
            raise self.failure

    def abandon(self) -> None:
        self._abandoned.set()
        self._batches.close()

    def run(self) -> None:
        try:
            while (batch := self._batches.take()) and not self._abandoned.wait(self._pace.delay(len(batch))):
                self._deliver(batch)
        except Exception as error:
            self.failure = error
            self._batches.close()

    def _deliver(self, batch: list[Encoded]) -> None:
        backoff = Backoff(self._cluster.patience)
        while not self._abandoned.is_set() and (batch := self._unexpired(batch)):
            try:
                results = self._post(batch)
            except ClusterError as error:
                if is_transient(error):
                    backoff.wait(error)
                    continue
                if isinstance(error, RequestRefused) and (error.status == 413 or error.kind in BAD_LINE):
                    self._split(batch, error)
                    return
                raise
            again = self._settle(batch, results)
            if not again:
                return
            if len(again) < len(batch):
                backoff.progressed()
            batch = [encoded for encoded, _ in again]
            backoff.wait(again[0][1])

    def _unexpired(self, batch: list[Encoded]) -> list[Encoded]:
        now = monotonic()
        self._done.extend(Outcome(a, EXPIRED, "it was not accepted in time") for a, _ in batch if a.expires < now)
        return [encoded for encoded in batch if encoded[0].expires >= now]

    def _post(self, batch: list[Encoded]) -> list[Json]:
        actions = [action for action, _ in batch]
        fences = _fences(actions) if self._destination else []
        if self._destination:
            self._destination.check()
        body = b"".join((*(data for _, data in batch), *fences))
        witnesses = sum(action.witnessed for action in actions)
        answer, texts = self._ask(body, verbatim=bool(witnesses))
        if not isinstance(answer, dict) or len(answer.get("items", ())) != len(batch) + witnesses + len(fences):
            raise not_opensearch(self._cluster.url, "not one result for each bulk action")
        items, results = (result for item in answer["items"] for result in item.values()), []
        for action in actions:
            seen = next(items).get("get", {}).get("_source") if action.witnessed else None
            results.append(next(items) | {"replaced": None if seen is None else texts[seen]})
        self._check_created(actions, results)
        return results

    def _ask(self, body: bytes, verbatim: bool) -> tuple[Any, list[str]]:
        if not verbatim:
            wanted = ",".join(f"items.*.{name}" for name in ("status", "error", "_seq_no", "_primary_term"))
            return self._cluster.request("POST", "/_bulk", body, {"filter_path": wanted}), []
        # A filter would have OpenSearch write the numbers of each `_source` anew.
        answer = self._cluster.request_raw("POST", "/_bulk", body).decode(errors="surrogatepass")
        try:
            return sources_apart(answer)
        except ValueError as error:
            raise not_opensearch(self._cluster.url, f"not JSON: {error}") from None

    def _check_created(self, actions: list[Action], results: list[Json]) -> None:
        """Takes new records out again if their index was replaced while they were on their way."""
        created = [(action, result) for action, result in zip(actions, results, strict=True) if result["status"] == 201]
        try:
            if self._destination and created:
                self._destination.check()
        except IndexGone:
            deletions = (
                _place(action) | {"if_seq_no": result["_seq_no"], "if_primary_term": result["_primary_term"]}
                for action, result in created
            )
            list(BulkWriter(self._cluster).write(Action({"delete": line}) for line in deletions))
            raise

    def _split(self, batch: list[Encoded], error: RequestRefused) -> None:
        if len(batch) == 1:
            self._done.append(Outcome(batch[0][0], error.status, error.reason))
            return
        if error.status == 413:
            self._batches.max_bytes = min(self._batches.max_bytes, sum(len(data) for _, data in batch) // 2)
        self._deliver(batch[: len(batch) // 2])
        self._deliver(batch[len(batch) // 2 :])

    def _settle(self, batch: list[Encoded], results: list[Json]) -> list[tuple[Encoded, SemfeatError]]:
        """Records the outcomes that are final, and gives the actions to send again, each with its refusal."""
        again, fatal = [], None
        for (action, data), result in zip(batch, results, strict=True):
            status, error = result["status"], result.get("error")
            if not error:
                self._done.append(Outcome(action, status, replaced=result["replaced"]))
            elif is_transient(refused := refusal(self._cluster.url, status, error)):
                again.append(((action, data), refused))
            elif _stops_the_run(action, status, error.get("type")):
                fatal = refused
            else:
                self._done.append(Outcome(action, status, root_cause(error)))
        if fatal:
            raise fatal
        return again


def _place(action: Action) -> Json:
    (target,) = action.line.values()
    return {key: target[key] for key in ("_index", "_id", "routing") if key in target}


def _fences(actions: list[Action]) -> list[bytes]:
    """For each index, an action that cannot succeed. A request creates no index that any of its actions wants to be
    an alias, and its other actions need not want that."""
    updating = {_place(action)["_index"]: "update" in action.line for action in actions}
    fence = {"_id": "semfeat-fence", "routing": "0", "require_alias": True} | IMPOSSIBLE
    # Updates are for indexes with a final pipeline, which could drop any other action before it has its effect.
    return [
        orjson.dumps({"update": {"_index": index} | fence}) + b'\n{"doc":{}}\n'
        if update
        else orjson.dumps({"index": {"_index": index, "pipeline": "_none"} | fence}) + b"\n{}\n"
        for index, update in updating.items()
    ]


def _stops_the_run(action: Action, status: int, kind: str) -> bool:
    if kind == "index_not_found_exception":
        return "delete" not in action.line
    return status in (401, 403) or kind in WHOLE_INDEX
