"""Replaces the `semfeat` object of records that others may be editing or deleting."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from semfeat_os.annotation.stamp import is_ours
from semfeat_os.cluster.bulk import EXPIRED, Action, BulkWriter, Outcome
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.verbatim import Place, Unreadable, Verbatim, read_verbatim
from semfeat_os.errors import ClusterError
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Json
from semfeat_os.retries import Backoff, Pace
from semfeat_os.runs.account import Account
from semfeat_os.runs.guards import Guard, at_same_version, check_rights, choose_guards, same_version
from semfeat_os.store.index import StoredIndex

CHUNK = 128
MAX_CONFLICTS = 20
RESTLESS = f"it was edited during each of {MAX_CONFLICTS} attempts"


@dataclass(frozen=True, slots=True)
class Edit:
    semfeat: Json | None
    """What the record should hold, which may be what it holds already. None is no concepts."""
    failure: Failure | None = None
    fields: Json | None = None
    """The record's other fields, if they change with `semfeat`."""


Editor = Callable[[Sequence[Verbatim]], Sequence[Edit]]
"""One edit for each record. It is asked again about a record that changed before the write."""


def concepts_of(record: Verbatim) -> Json | None:
    semfeat = record.source.get("semfeat")
    return semfeat if is_ours(semfeat) else None


class Rewriter:
    def __init__(self, destination: Destination, guards: dict[str, Guard], pace: Pace) -> None:
        self._cluster = cluster = destination.cluster
        self.destination = destination
        self.guards = guards
        self._pace = pace
        self._writer = BulkWriter(cluster, destination=destination)
        self._checked = False

    @classmethod
    def from_index(cls, stored: StoredIndex, pace: Pace) -> "Rewriter":
        bump = stored.owner == "ingest" or stored.settings.enrich.get("bump_versions", False)
        guards = choose_guards(stored.cluster, stored.name, stored.mappings, bump)
        return cls(Destination.of(stored.cluster, stored.name), guards, pace)

    def check_rights(self) -> None:
        if not self._checked:
            check_rights(self._cluster, self.guards)
            self._checked = True

    def rewrite(self, places: Iterable[Place], editor: Editor, account: Account) -> None:
        """Settles each place in `account`. A record that has been deleted counts as unchanged."""
        for chunk in chunks(places, self._pace.batch(CHUNK)):
            time.sleep(self._pace.delay(len(chunk)))
            conflicts, backoff = dict.fromkeys(chunk, 0), Backoff(self._cluster.patience)
            while refused := self._attempt(list(conflicts), editor, account):
                if len(refused) < len(conflicts) or EXPIRED not in refused.values():
                    backoff = Backoff(self._cluster.patience)
                conflicts = {place: conflicts[place] + (status != EXPIRED) for place, status in refused.items()}
                for place in [place for place, count in conflicts.items() if count == MAX_CONFLICTS]:
                    del conflicts[place]
                    account.failed(Failure(place.id, "", RESTLESS))
                backoff.wait(ClusterError(f"{self._cluster.url} is too busy to accept writes."))

    def _attempt(self, places: list[Place], editor: Editor, account: Account) -> dict[Place, int]:
        """The places to read again, each with the status of its refusal."""
        read_at = time.monotonic()
        found = read_verbatim(self._cluster, places) if places else []
        account.unchanged(len(places) - len(found))
        records = []
        for each in found:
            if cause := each.cause if isinstance(each, Unreadable) else self.objection(each):
                account.failed(Failure(each.place.id, "", cause))
            elif isinstance(each, Verbatim):
                records.append(each)
        actions, failures = [], {}
        for record, edit in zip(records, editor(records), strict=True):
            if edit.semfeat != concepts_of(record):
                guard = self.guards[record.place.concrete_index]
                actions.append(guard.action(record, edit.semfeat, read_at, edit.fields))
                failures[record.place] = edit.failure
            elif edit.failure:
                account.failed(edit.failure)
            else:
                account.unchanged()
        return self._write(actions, failures, account)

    def objection(self, record: Verbatim) -> str | None:
        """Why the record must be left as it is, if it must."""
        if record.source.get("semfeat") is not None and concepts_of(record) is None:
            return "it has a value of its own named `semfeat`; rename that field"
        if guard := self.guards.get(record.place.concrete_index):
            return guard.objection(record)
        return "its index joined the alias during the run; run again"

    def _write(
        self, actions: list[Action], failures: dict[Place, Failure | None], account: Account
    ) -> dict[Place, int]:
        if actions:
            self.check_rights()
        refused, overwritten = {}, []
        for outcome in self._writer.write(actions):
            place = outcome.action.tag.place
            if outcome.status in (404, 409, EXPIRED):
                refused[place] = outcome.status
            elif repair := _repair(outcome, outcome.action.tag.text):
                overwritten.append((repair, outcome.action))
                refused[place] = 409
            elif outcome.error:
                account.failed(Failure(place.id, "", f"OpenSearch refused the record: {outcome.error}"))
            elif failure := failures[place]:
                account.failed(failure)
            else:
                account.written()
        self._undo(overwritten)
        return refused

    def _undo(self, overwritten: list[tuple[Action, Action]]) -> None:
        """Puts back the edits and deletions that our writes went over, each given with that write."""
        writer = BulkWriter(self._cluster, destination=Destination(self._cluster))
        while overwritten:
            ours = {write.tag.place: _text(write) for _, write in overwritten}
            outcomes, overwritten = list(writer.write([repair for repair, _ in overwritten])), []
            for outcome in outcomes:
                place = outcome.action.tag.place
                if outcome.error and outcome.status != 409:
                    raise ClusterError(
                        f"The record {place.id!r} of {place.concrete_index!r} was changed as we wrote it, and that "
                        f"change cannot be put back: {outcome.error}. Make it again."
                    )
                if repair := _repair(outcome, ours[place]):
                    overwritten.append((repair, outcome.action))


def _repair(outcome: Outcome, expected: str) -> Action | None:
    """An edit or a deletion that did not raise the version lets our write through."""
    record = outcome.action.tag
    if outcome.status == 201:
        return Action({"delete": same_version(record)}, tag=record)
    # A write that was sent again finds itself.
    if outcome.replaced is None or outcome.replaced.strip() in (expected.strip(), _text(outcome.action)):
        return None
    return at_same_version(record, outcome.replaced.encode(errors="surrogatepass"))


def _text(write: Action) -> str:
    """Its body as the index gets it."""
    return (write.body or b"").decode(errors="surrogatepass").replace("\n", " ")
