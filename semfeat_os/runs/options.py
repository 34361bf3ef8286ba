"""What a run of `ingest` and a run of `enrich` have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from semfeat_os.cluster.destination import IndexGone
from semfeat_os.cluster.failures import PartialAnswer, is_transient
from semfeat_os.errors import ClusterError
from semfeat_os.parallel import T
from semfeat_os.records import Failure, Json, Progress
from semfeat_os.retries import GaveUp
from semfeat_os.runs.models import Models
from semfeat_os.runs.worker import Worker
from semfeat_os.settings import cores
from semfeat_os.sources.failures import FailureFile
from semfeat_os.sources.options import SourceOptions
from semfeat_os.store.choices import IndexChoices
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.templates import install_templates

FULL_PASS_SECONDS = 3600.0
"""How often a watch looks at every record, for files that changed in place and pictures that failed."""


@dataclass(frozen=True)
class RunOptions:
    index: IndexChoices = field(default_factory=IndexChoices)
    source: SourceOptions = field(default_factory=SourceOptions)
    failures: str | Path | None = None
    """A JSONL file for the records that fail, with their causes."""
    on_failure: Callable[[Failure], None] | None = None
    rate: float | None = None
    """The most records to write in a second."""
    ray: bool = False
    """Read and encode the pictures on Ray."""
    reread: bool = field(default=False, kw_only=True)
    """Read every picture, even where its size and time are as they were. Only changed bytes are encoded."""


@dataclass(frozen=True)
class Reporter:
    file: FailureFile | None
    on_failure: Callable[[Failure], None] | None

    def failed(self, failure: Failure) -> None:
        if self.file:
            self.file.add(failure)
        if self.on_failure:
            self.on_failure(failure)

    def noting(self, items: Iterable[T], record_of: Callable[[T], tuple[str, Json | None]]) -> Iterator[T]:
        """Lets the file forget the earlier failures of these records, each an id and the fields that it comes with."""
        for item in items:
            if self.file:
                self.file.tried(*record_of(item))
            yield item


@contextmanager
def reporting(options: RunOptions, index: str, sources: Sequence[str | Path] | None) -> Iterator[Reporter]:
    with FailureFile(options.failures, sources, index) if options.failures else nullcontext() as file:
        yield Reporter(file, options.on_failure)


def computing(models: Models, options: RunOptions) -> AbstractContextManager[None]:
    if not options.ray:
        return nullcontext()
    from semfeat_os.runs.distributed import ray_session

    return ray_session(models.threads or cores())


def worker_for(stored: StoredIndex, models: Models, options: RunOptions) -> Worker:
    if not options.ray:
        return Worker(stored, lambda: models.of(stored), models.threads or cores())
    from semfeat_os.runs.distributed import RayWorker

    return RayWorker(stored, lambda: models.of(stored), models.device)


def is_passing(error: ClusterError) -> bool:
    """Whether a watch waits it out."""
    return is_transient(error) or isinstance(error, PartialAnswer | GaveUp | IndexGone)


def offer_templates(stored: StoredIndex, progress: Progress) -> None:
    if not install_templates(stored):
        progress("The cluster refused the stored search templates. Searching with semfeat does not need them.", 0, None)
