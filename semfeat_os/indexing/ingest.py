"""The main job: records from a source into an index of ours."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import orjson

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.indexing.account import Account
from semfeat_os.indexing.changes import new_job, plan
from semfeat_os.indexing.guards import Guard
from semfeat_os.indexing.parallel import chunks
from semfeat_os.indexing.pruning import origin_of
from semfeat_os.indexing.rights import check_rights
from semfeat_os.indexing.worker import Done, Failed, Job, Worker
from semfeat_os.records import Failure, Record
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.sources.reading import Source

_LOOKUP = 500


class Ingest:
    """One run. With `claim`, each record is marked as its present source's, so that pruning can find it."""

    def __init__(self, stored: StoredIndex, worker: Worker, writer: BulkWriter, account: Account, claim: bool) -> None:
        self._stored = stored
        self._worker = worker
        self._writer = writer
        self._account = account
        self._claim = claim

    def run(self, items: Iterable[tuple[Source, Record | Failure]]) -> None:
        # What a killed run wrote must be visible before we ask what is there.
        self._stored.cluster.refresh(self._stored.name)
        with closing(self._worker.run(self._jobs(items))) as results:
            for outcome in self._writer.write(self._actions(results)):
                self._account.answered()
                if outcome.error:
                    cause = f"OpenSearch refused the record: {outcome.error}"
                    self._account.failed(Failure.of(outcome.action.tag, cause))
                else:
                    self._account.written()
        self._stored.cluster.refresh(self._stored.name)

    def _jobs(self, items: Iterable[tuple[Source, Record | Failure]]) -> Iterator[Job]:
        stored, checked = self._stored, False
        for chunk in chunks(self._account.offered(items), _LOOKUP):
            offered = []
            for source, item in chunk:
                if isinstance(item, Record):
                    offered.append(new_job(item, origin_of(source), stored.settings))
                else:
                    self._account.failed(item)
            planned = list(plan(stored, offered, self._claim))
            self._account.unchanged(len(offered) - len(planned))
            for job in planned:
                if isinstance(job, Failed):
                    self._account.failed(job.failure())
                    continue
                if not checked:
                    check_rights(stored.cluster, dict.fromkeys(stored.mappings, Guard.SEQUENCE))
                    checked = True
                yield job

    def _actions(self, results: Iterable[Done | Failed]) -> Iterator[Action]:
        for result in results:
            if isinstance(result, Failed):
                self._account.failed(result.failure())
                continue
            record = result.job.record
            self._account.summary.encoded += result.encoded
            self._account.sent()
            source = {**result.fields, "image": record.picture.location, "semfeat": result.semfeat}
            yield Action({"index": {"_index": self._stored.name, "_id": record.id}}, orjson.dumps(source), record)
