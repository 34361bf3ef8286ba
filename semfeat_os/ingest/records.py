"""Writes a source's records into what the index has of them, which others may be editing."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby

import orjson

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.verbatim import patched, read_verbatim
from semfeat_os.errors import ClusterError
from semfeat_os.ingest.changes import Planner
from semfeat_os.ingest.pruning import origin_of
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Record
from semfeat_os.runs.account import Account
from semfeat_os.runs.guards import Guard, check_rights
from semfeat_os.runs.jobs import KEPT_OUT, Done, Failed, Job, new_job
from semfeat_os.runs.rewriting import CHUNK, MAX_CONFLICTS, RESTLESS
from semfeat_os.runs.worker import Worker
from semfeat_os.sources.failures import ListedFailure
from semfeat_os.sources.reading import Offer
from semfeat_os.store.exclusions import stored_exclusions

_LOOKUP = 500
_MOVES = 1000
"""Old records deleted at once. A killed run leaves up to this many for `--prune`."""
_log = logging.getLogger(__name__)


class Ingest:
    """A new record is only created, and another only replaced if it is as it was read. Otherwise it is merged again."""

    def __init__(
        self, planner: Planner, worker: Worker, writer: BulkWriter, account: Account, destination: Destination
    ) -> None:
        self._destination = destination
        self._stored = planner.stored
        self._planner = planner
        self._worker = worker
        self._writer = writer
        self._account = account
        self._checked: set[bool] = set()
        self._listings: dict[str, str] = {}
        self._left: list[Job] = []
        """Those that are written under their new id, and still have a record under the old."""

    def run(self, offers: Iterable[Offer]) -> None:
        for _, part in groupby(offers, lambda offer: offer.turn):
            # What a killed run or an earlier turn wrote must be visible before we ask what is there.
            self._stored.cluster.refresh(self._stored.name)
            with closing(self._worker.run(self._jobs(part))) as results:
                for raced in chunks(self._write(results), CHUNK):
                    self._merge_again(raced)
            self._delete_left()
        self._stored.cluster.refresh(self._stored.name)

    def _let_in(self, offers: Iterable[Offer]) -> Iterator[Offer]:
        removed = stored_exclusions(self._stored).removed
        for offer in offers:
            if offer.item.id in removed:
                self._account.summary.kept_out += 1
            else:
                yield offer

    def _jobs(self, offers: Iterable[Offer]) -> Iterator[Job]:
        for chunk in chunks(self._account.offered(self._let_in(offers)), _LOOKUP):
            offered = []
            for source, item, _ in chunk:
                origin = origin_of(source)
                if source.is_listing:
                    self._listings[origin] = source.name
                if isinstance(item, Record):
                    offered.append(new_job(item, origin, self._stored.settings))
                else:
                    self._failed(item, origin)
            planned = list(self._planner.plan(offered))
            self._account.unchanged(len(offered) - len(planned))
            yield from self._possible(planned)

    def _possible(self, planned: Iterable[Job | Failed]) -> Iterator[Job]:
        for job in planned:
            if isinstance(job, Failed):
                self._failed(job.failure(), job.job.stamp.origin)
                continue
            if (merging := (job.stored or job.former) is not None) not in self._checked:
                check_rights(self._stored.cluster, dict.fromkeys(self._stored.mappings, Guard.SEQUENCE), merging)
                self._checked |= {merging, False}
            yield job

    def _failed(self, failure: Failure, origin: str) -> None:
        if listing := self._listings.get(origin):
            failure = ListedFailure(failure.id, failure.image, failure.cause, failure.fields, listing)
        self._account.failed(failure)

    def _write(self, results: Iterable[Done | Failed]) -> Iterator[Job]:
        """Gives the jobs whose records have changed since they were read, each with the vector that it has found."""
        for outcome in self._writer.write(self._actions(results)):
            self._account.answered()
            done: Done = outcome.action.tag
            if outcome.status == 409:
                yield replace(done.job, previous=done.semfeat)
            elif outcome.error:
                cause = f"OpenSearch refused the record: {outcome.error}"
                self._failed(Failure.of(done.job.record, cause), done.job.stamp.origin)
            else:
                self._account.written()
                if done.job.former:
                    self._account.summary.moved += 1
                    self._left.append(done.job)
                if len(self._left) >= _MOVES:
                    self._delete_left()

    def _delete_left(self) -> None:
        """A record that was edited while it moved is kept, so that the edit is not lost."""
        formers = {job.former.place: job.former for job in self._left if job.former}
        self._left = []
        writer = BulkWriter(self._stored.cluster, destination=self._destination)
        deletions = (Action({"delete": place.target() | old.unchanged()}, tag=place) for place, old in formers.items())
        for outcome in writer.write(deletions) if formers else ():
            place = outcome.action.tag
            if outcome.status == 409 and read_verbatim(self._stored.cluster, [place]):
                _log.warning("%r was edited while its file's record moved, and stays beside it.", place.id)
            elif outcome.error and outcome.status != 409:
                raise ClusterError(f"Cannot delete {place.id!r}, whose file has moved: {outcome.error}")

    def _merge_again(self, jobs: list[Job]) -> None:
        for _ in range(MAX_CONFLICTS - 1):
            jobs = list(self._write(self._worker.process(list(self._possible(self._planner.on_stored(jobs))))))
            if not jobs:
                return
        for job in jobs:
            self._failed(Failure.of(job.record, RESTLESS), job.stamp.origin)

    def _actions(self, results: Iterable[Done | Failed]) -> Iterator[Action]:
        for result in results:
            if isinstance(result, Failed) and result.cause == KEPT_OUT:
                self._account.summary.offered -= 1
                self._account.summary.kept_out += 1
                continue
            if isinstance(result, Failed):
                self._failed(result.failure(), result.job.stamp.origin)
                continue
            record, stored = result.job.record, result.job.stored
            self._account.summary.encoded += result.encoded
            target = {"_index": self._stored.name, "_id": record.id}
            source = {**result.fields, "image": record.picture.location, "semfeat": result.semfeat}
            if stored and self._planner.reread and stored.source == source:
                self._account.unchanged()
                continue
            self._account.sent()
            if stored:
                yield Action({"index": target | stored.unchanged()}, patched(stored, source), result)
                continue
            if (former := result.job.former) and True not in self._checked:
                check_rights(self._stored.cluster, dict.fromkeys(self._stored.mappings, Guard.SEQUENCE))
                self._checked.add(True)
            body = patched(former, source) if former else orjson.dumps(source)
            yield Action({"index": target | {"op_type": "create"}}, body, result)
