"""The main job: records from their sources into an index of ours."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.cluster.bulk import BulkWriter
from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.cluster.destination import Destination
from semfeat_os.encoders.checkpoints import DEFAULT_MODEL
from semfeat_os.errors import IndexRefusedError, UsageError
from semfeat_os.ingest.changes import Planner
from semfeat_os.ingest.naming import named_by_content
from semfeat_os.ingest.pruning import Pruning, origin_of
from semfeat_os.ingest.records import Ingest
from semfeat_os.records import Json, Progress, Summary
from semfeat_os.runs.account import Account
from semfeat_os.runs.models import Models
from semfeat_os.runs.options import RunOptions, computing, offer_templates, reporting, worker_for
from semfeat_os.runs.upgrading import with_todays_concepts
from semfeat_os.sources.failures import check_retry
from semfeat_os.sources.reading import Offer, checked_sources, count_records, sourced_records
from semfeat_os.store.catalog import create_index
from semfeat_os.store.choices import IndexChoices, first_settings, with_choices
from semfeat_os.store.index import StoredIndex, read_mappings, register
from semfeat_os.store.mapping import Mark, new_index, regions_mapping

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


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
    for source in checked:
        if source.is_retry:
            check_retry(Path(source.name), name)
    with closing(Pruning(checked, options.force)) as pruning:
        paths = [source.name for source in checked if source.kind != "url"]
        with reporting(options, name, paths) as reporter, computing(models, options):
            stored = open_for_ingest(cluster, name, options.index, models.named, progress)
            destination = Destination.of(cluster, name)
            writer = BulkWriter(cluster, rate=options.rate, destination=destination)
            with destination.throughout():
                offer_templates(stored, progress)
                account = Account("Ingesting", count_records(sources, options.source), progress, reporter.failed)
                offers = sourced_records(checked, options.source, name)
                # A record may have failed before it had its name, or after.
                offers = reporter.noting(named_by_content(stored, reporter.noting(offers, _tried)), _tried)
                planner = Planner(stored, set(map(origin_of, checked)), claim=options.prune)
                run = Ingest(planner, worker_for(stored, models, options), writer, account)
                run.run(pruning.noting(offers) if options.prune else offers)
        if options.prune:
            with destination.throughout():
                account.summary.deleted = pruning.run(stored, writer, options.rate)
    return account.closed()


def _tried(offer: Offer) -> tuple[str, Json]:
    return offer.item.id, offer.item.fields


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
    stored = with_choices(StoredIndex.open(cluster, name), choices, encoder)
    if not stored.field("semfeat.regions"):
        cluster.request("PUT", path(name, "_mapping"), regions_mapping())
        stored = StoredIndex.open(cluster, name)
    return with_todays_concepts(stored, progress)
