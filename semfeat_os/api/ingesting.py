"""Putting together the stages of an ingest."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from semfeat_os.api.models import Models
from semfeat_os.api.runs import RunOptions, computing, offer_templates, reporting, worker_for
from semfeat_os.cluster.bulk import BulkWriter
from semfeat_os.cluster.connection import Cluster
from semfeat_os.errors import UsageError
from semfeat_os.indexing.account import Account
from semfeat_os.indexing.creation import open_for_ingest
from semfeat_os.indexing.ingest import Ingest
from semfeat_os.indexing.pruning import Pruning
from semfeat_os.records import Progress, Summary
from semfeat_os.sources.reading import checked_sources, count_records, sourced_records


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
