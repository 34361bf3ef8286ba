"""Putting together the stages of an ingest."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from semfeat_os.api.models import Models
from semfeat_os.cluster.bulk import BulkWriter
from semfeat_os.cluster.connection import Cluster
from semfeat_os.indexing.creation import IndexChoices, open_for_ingest
from semfeat_os.indexing.ingest import Ingest
from semfeat_os.indexing.worker import Worker
from semfeat_os.records import Failure, Progress, Summary
from semfeat_os.settings import cores
from semfeat_os.sources.failures import FailureFile
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import count_records, read_sources


@dataclass(frozen=True)
class IngestOptions:
    index: IndexChoices = field(default_factory=IndexChoices)
    source: SourceOptions = field(default_factory=SourceOptions)
    failures: str | Path | None = None
    """A JSONL file for the records that fail, which can be ingested again."""
    on_failure: Callable[[Failure], None] | None = None
    rate: float | None = None
    """The most records to write in a second."""


def ingest(
    cluster: Cluster,
    name: str,
    models: Models,
    sources: Sequence[str | Path],
    options: IngestOptions,
    progress: Progress,
) -> Summary:
    records = read_sources(sources, options.source)
    writer = BulkWriter(cluster, rate=options.rate)
    with ExitStack() as stack:
        file = options.failures and stack.enter_context(FailureFile(options.failures, sources))

        def report(failure: Failure) -> None:
            if file:
                file.add(failure)
            if options.on_failure:
                options.on_failure(failure)

        stored = open_for_ingest(cluster, name, options.index, models.named, progress)
        worker = Worker(stored, lambda: models.of(stored), models.threads or cores())
        return Ingest(stored, worker, writer, report, progress, count_records(sources, options.source)).run(records)
