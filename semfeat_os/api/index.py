"""The object that the CLI, the HTTP service and Python programs all work through."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.api.handle import IndexHandle
from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.options import ConnectionOptions
from semfeat_os.records import Failure, Json, Progress, Summary, no_progress
from semfeat_os.runs.account import Account
from semfeat_os.runs.models import Models
from semfeat_os.search.hits import Results
from semfeat_os.search.query import Query
from semfeat_os.search.searcher import Search
from semfeat_os.search.topics import template_id
from semfeat_os.settings import DEFAULT_INDEX
from semfeat_os.store.keywords import Status, read_status

if TYPE_CHECKING:
    from semfeat_os.api.concepts import Concepts
    from semfeat_os.api.gist import Gist
    from semfeat_os.api.topics import Topics
    from semfeat_os.enrich.adoption import Adoption
    from semfeat_os.enrich.run import EnrichOptions
    from semfeat_os.ingest.run import IngestOptions


class PictureIndex(IndexHandle):
    """An index or alias in a cluster. It need not exist before `ingest`. Safe to share between threads."""

    @classmethod
    def connect(
        cls,
        name: str = DEFAULT_INDEX,
        url: str | ConnectionOptions | None = None,
        device: str = "auto",
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> "PictureIndex":
        """With no `url`, the local node is used, and installed and started if need be."""
        options = url if isinstance(url, ConnectionOptions) else ConnectionOptions(url)
        return cls(Cluster.connect(options, progress), name, Models(device, threads, progress), progress)

    def ingest(self, sources: str | Path | Iterable[str | Path], options: "IngestOptions | None" = None) -> Summary:
        """Adds or updates the pictures in folders, files, manifests, archives and URLs."""
        from semfeat_os.ingest.run import IngestOptions, ingest

        try:
            listed = [sources] if isinstance(sources, str | Path) else list(sources)
            return ingest(self.cluster, self.name, self.models, listed, options or IngestOptions(), self.progress)
        finally:
            self._opened = None

    def enrich(self, options: "EnrichOptions") -> Summary:
        """Adds concepts to the records of an index of your own, in place."""
        from semfeat_os.enrich.run import Enrichment

        try:
            return Enrichment(self.cluster, self.name, self.models, options, self.progress).once()
        finally:
            self._opened = None

    def watch(self, options: "EnrichOptions", interval: float = 2.0) -> Generator[Summary, None, None]:
        """`enrich`, and then a round for what was written in each `interval` seconds, for as long as it is read."""
        from semfeat_os.enrich.run import Enrichment

        return Enrichment(self.cluster, self.name, self.models, options, self.progress).watch(interval)

    def enrich_plan(self, options: "EnrichOptions") -> "Adoption":
        """What `enrich` would add to the mapping and the cluster. It refuses the same indexes, and changes nothing."""
        from semfeat_os.enrich.footprint import plan_enrich

        return plan_enrich(self.cluster, self.name, options.fields, options.index)

    def unenrich(
        self,
        bump_versions: bool = False,
        on_failure: Callable[[Failure], None] | None = None,
        rate: float | None = None,
    ) -> Summary:
        """Takes the `semfeat` object out of every record of an enriched index, and what else `enrich` stored."""
        from semfeat_os.enrich.footprint import remove_concepts

        self._opened = None
        account = Account("Removing", None, self.progress, on_failure)
        return remove_concepts(self.cluster, self.name, bump_versions, rate, account, template_id(self.name, ""))

    @property
    def concepts(self) -> "Concepts":
        from semfeat_os.api.concepts import Concepts

        return Concepts(self)

    @property
    def topics(self) -> "Topics":
        from semfeat_os.api.topics import Topics

        return Topics(self)

    @property
    def gist(self) -> "Gist":
        from semfeat_os.api.gist import Gist

        return Gist(self)

    def search(self, query: str | Query) -> Results:
        return self._plan(query).run()

    def query_body(self, query: str | Query) -> Json:
        """The body that `search` sends, for any HTTP client to send itself."""
        return self._plan(query).body

    def concept_clause(self, query: str | Query) -> Json:
        """The query's concept part as one clause, to put into a query of your own."""
        return self._plan(query).clause

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """The concepts that complete `prefix`, the most common first."""
        return self.stored().bank.lexicon.suggest(prefix, limit)

    def status(self) -> Status:
        return read_status(self.stored(fresh=True))

    def _plan(self, query: str | Query) -> Search:
        stored = self.stored()
        return Search(stored, Query(query) if isinstance(query, str) else query, lambda: self.models.of(stored))
