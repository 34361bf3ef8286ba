"""The main job: records from a source into an index of ours."""

import time
from collections.abc import Callable, Iterable, Iterator

import orjson

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path
from semfeat_os.indexing.changes import plan
from semfeat_os.indexing.parallel import chunks
from semfeat_os.indexing.worker import Done, Job, Worker
from semfeat_os.records import Failure, Progress, Record, Summary
from semfeat_os.schema.stored import StoredIndex

_LOOKUP = 500


class Ingest:
    """One run."""

    def __init__(
        self,
        stored: StoredIndex,
        worker: Worker,
        writer: BulkWriter,
        on_failure: Callable[[Failure], None],
        progress: Progress,
        total: int | None,
    ) -> None:
        self._stored = stored
        self._worker = worker
        self._writer = writer
        self._on_failure = on_failure
        self._progress = progress
        self._total = total
        self._summary = Summary()
        self._computed = 0

    def run(self, items: Iterable[Record | Failure]) -> Summary:
        started = time.monotonic()
        # What a killed run wrote must be visible before we ask what is there.
        self._refresh()
        for outcome in self._writer.write(self._actions(self._worker.run(self._jobs(items)))):
            if outcome.error:
                self._fail(Failure.of(outcome.action.tag, f"OpenSearch refused the record: {outcome.error}"))
            else:
                self._summary.written += 1
        self._refresh()
        self._summary.seconds = time.monotonic() - started
        return self._summary

    def _jobs(self, items: Iterable[Record | Failure]) -> Iterator[Job]:
        for chunk in chunks(items, _LOOKUP):
            self._summary.offered += len(chunk)
            pending = [item for item in chunk if isinstance(item, Failure)]
            planned = [*pending, *plan(self._stored, [item for item in chunk if isinstance(item, Record)])]
            self._summary.unchanged += len(chunk) - len(planned)
            self._advance(len(chunk) - len(planned))
            for item in planned:
                if isinstance(item, Job):
                    yield item
                else:
                    self._fail(item)
                    self._advance(1)

    def _actions(self, results: Iterable[Done | Failure]) -> Iterator[Action]:
        for result in results:
            self._advance(1)
            if isinstance(result, Failure):
                self._fail(result)
                continue
            record = result.job.record
            self._summary.encoded += result.encoded
            source = {**result.fields, "image": record.picture.location, "semfeat": result.semfeat}
            yield Action({"index": {"_index": self._stored.name, "_id": record.id}}, orjson.dumps(source), record)

    def _fail(self, failure: Failure) -> None:
        self._summary.failed += 1
        self._on_failure(failure)

    def _advance(self, records: int) -> None:
        self._computed += records
        self._progress("Ingesting", self._computed, self._total)

    def _refresh(self) -> None:
        self._stored.cluster.request("POST", path(self._stored.name, "_refresh"), patient=True)
