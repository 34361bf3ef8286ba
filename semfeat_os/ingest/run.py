"""The main job: records from their sources into an index of ours."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import Cluster
from semfeat_os.encoders.checkpoints import DEFAULT_MODEL
from semfeat_os.errors import IndexRefusedError, UsageError
from semfeat_os.ingest.changes import plan
from semfeat_os.ingest.pruning import Pruning, origin_of
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Progress, Record, Summary
from semfeat_os.runs.account import Account
from semfeat_os.runs.guards import Guard, check_rights
from semfeat_os.runs.models import Models
from semfeat_os.runs.options import RunOptions, computing, offer_templates, reporting, worker_for
from semfeat_os.runs.worker import Done, Failed, Job, Worker, new_job
from semfeat_os.sources.reading import Source, checked_sources, count_records, sourced_records
from semfeat_os.store.catalog import create_index
from semfeat_os.store.choices import IndexChoices, first_settings, with_choices
from semfeat_os.store.index import StoredIndex, read_mappings, register
from semfeat_os.store.mapping import Mark, new_index

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


_LOOKUP = 500


@dataclass(frozen=True)
class IngestOptions(RunOptions):
    prune: bool = False
    """Delete the records that these sources once offered and offer no longer."""
    force: bool = False
    """Prune even a source that looks unmounted."""

    def __post_init__(self) -> None:
        if self.force and not self.prune:
            raise UsageError("--force only has a meaning with --prune.")


def ingest(
    cluster: Cluster,
    name: str,
    models: Models,
    sources: Sequence[str | Path],
    options: IngestOptions,
    progress: Progress,
) -> Summary:
    checked = checked_sources(sources, options.source)
    writer = BulkWriter(cluster, rate=options.rate)
    with closing(Pruning(checked, options.force)) as pruning:
        with reporting(options, sources) as report, computing(models, options):
            stored = open_for_ingest(cluster, name, options.index, models.named, progress)
            offer_templates(stored, progress)
            account = Account("Ingesting", count_records(sources, options.source), progress, report)
            items = sourced_records(checked, options.source)
            run = Ingest(stored, worker_for(stored, models, options), writer, account, claim=options.prune)
            run.run(pruning.noting(items) if options.prune else items)
        if options.prune:
            account.summary.deleted = pruning.run(stored, writer)
    return account.closed()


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


def open_for_ingest(
    cluster: Cluster, name: str, choices: IndexChoices, encoder: Callable[[str], "Encoder"], progress: Progress
) -> StoredIndex:
    if not cluster.exists(name):
        settings, bank = first_settings(encoder(choices.model or DEFAULT_MODEL), progress)
        mark = register(cluster, "ingest", choices.applied_to(settings), bank)
        create_index(cluster, name, new_index(mark, choices.shards))
    marks = [Mark.from_mapping(mapping) for mapping in read_mappings(cluster, name).values()]
    if not all(mark and mark.owner == "ingest" for mark in marks):
        raise IndexRefusedError(
            f"The index {name!r} was not created by `semfeat ingest`, which could overwrite its records. "
            "Name a new one with --index, or add concepts to this one with `semfeat enrich`."
        )
    if len(marks) > 1:
        raise IndexRefusedError(f"{name!r} covers {len(marks)} indexes. Name the one to write to with --index.")
    return with_choices(StoredIndex.open(cluster, name), choices, encoder)
