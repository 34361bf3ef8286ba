"""The object that the CLI, the HTTP service and Python programs all work through."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from semfeat_os.api.handle import IndexHandle
from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.options import ConnectionOptions
from semfeat_os.records import Failure, Json, Progress, Summary, no_progress
from semfeat_os.runs.account import Account
from semfeat_os.runs.models import Models, annotator_for
from semfeat_os.search.hits import Hit, Results
from semfeat_os.search.query import Query
from semfeat_os.search.searcher import Search
from semfeat_os.search.topics import template_id
from semfeat_os.settings import DEFAULT_INDEX
from semfeat_os.store.keywords import Status, read_status

if TYPE_CHECKING:
    from PIL.Image import Image

    from semfeat_os.annotation.annotator import Annotator
    from semfeat_os.api.concepts import Concepts
    from semfeat_os.api.gist import Gist
    from semfeat_os.api.photos import Photos
    from semfeat_os.api.topics import Topics
    from semfeat_os.enrich.adoption import Adoption
    from semfeat_os.enrich.run import EnrichOptions
    from semfeat_os.ingest.run import IngestOptions
    from semfeat_os.store.choices import IndexChoices
    from semfeat_os.store.lifecycle import ListedIndex


class PictureIndex(IndexHandle):
    """An index or alias in a cluster. It need not exist before `ingest`. Safe to share between threads."""

    _annotator: "Annotator | None" = None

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

    def ingest(
        self,
        sources: str | Path | Mapping[str, Any] | Iterable[str | Path] | Iterable[Mapping[str, Any]],
        options: "IngestOptions | None" = None,
    ) -> Summary:
        """Adds or updates the pictures in folders, files, manifests, archives and URLs, or in dicts.

        A dict is like a manifest's row, and its `image` may be a path, a URL, bytes or a Pillow image.
        """
        from semfeat_os.ingest.run import IngestOptions, ingest

        try:
            listed = [sources] if isinstance(sources, str | Path | Mapping) else sources
            return ingest(self.cluster, self.name, self.models, listed, options or IngestOptions(), self.progress)
        finally:
            self._opened = None

    def watch_sources(
        self, sources: str | Path | Iterable[str | Path], options: "IngestOptions | None" = None, interval: float = 2.0
    ) -> Generator[Summary, None, None]:
        """`ingest`, and then a round for what has changed in each `interval` seconds, for as long as it is read."""
        from semfeat_os.ingest.run import IngestOptions
        from semfeat_os.ingest.watching import watch_sources

        listed = [sources] if isinstance(sources, str | Path) else list(sources)
        options = options or IngestOptions()
        return watch_sources(self.cluster, self.name, self.models, listed, options, self.progress, interval)

    def mapping(
        self,
        choices: "IndexChoices | None" = None,
        image_field: str = "image",
        text_fields: Sequence[str] = (),
        keywords: bool = True,
    ) -> Json:
        """What your index's mapping needs for the objects of `annotate`. It stores their settings in the catalog.

        For an index that has it already, it is the one that it has.
        """
        from semfeat_os.api.pipelines import mapping_for
        from semfeat_os.store.choices import IndexChoices

        return mapping_for(self, choices or IndexChoices(), image_field, text_fields, keywords)

    def annotate(self, picture: "bytes | str | Path | Image", text: str | Sequence[str] = ()) -> Json:
        """The `semfeat` object of a picture and its tags, title and caption, for a record that you write yourself."""
        from semfeat_os.api.pipelines import semfeat_of

        stored, annotator = self.stored(), self._annotator
        if annotator is None or annotator.settings != stored.settings:
            annotator = self._annotator = annotator_for(stored)
        texts = [each for each in ([text] if isinstance(text, str) else text) if each and each.strip()]
        return semfeat_of(self.models.of(stored), annotator, picture, texts)

    def indexes(self) -> "list[ListedIndex]":
        """Every index of the cluster that has concepts."""
        from semfeat_os.store.lifecycle import list_indexes

        return list_indexes(self.cluster)

    def delete(self) -> None:
        """Deletes an index that `ingest` made, and what the catalog and the stored scripts have for it alone."""
        from semfeat_os.store.lifecycle import delete_index

        self._opened = None
        delete_index(self.cluster, self.name, lambda name: template_id(name, ""))

    def rebuild(self, on_failure: Callable[[Failure], None] | None = None, rate: float | None = None) -> Summary:
        """Indexes the records' text again with this release's analysers. The index is closed for a moment."""
        from semfeat_os.ingest.rebuilding import rebuild

        return rebuild(self.cluster, self.name, Account("Rebuilding", None, self.progress, on_failure), rate)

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
    def photos(self) -> "Photos":
        from semfeat_os.api.photos import Photos

        return Photos(self)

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

    def search(self, query: "str | Query | Image") -> Results:
        return self._plan(query).run()

    def matches(self, query: str | Query) -> Iterator[Hit]:
        """Every match, however many, without scores. They come in the order of the query's `sort`, or in none."""
        query = Query(query) if isinstance(query, str) else query
        return self._plan(replace(query, cutoff=True, count_all=True, details=True)).every_match()

    def query_body(self, query: str | Query) -> Json:
        """The body that `search` sends, for any HTTP client to send itself."""
        return self._plan(query).body

    def concept_clause(self, query: str | Query) -> Json:
        """The matches as one clause, for the `filter` or `should` of a query of your own."""
        return self._plan(query).clause

    def suggest(self, prefix: str, limit: int = 10) -> list[str]:
        """The concepts that complete `prefix`, the most common first."""
        return self.stored().bank.lexicon.suggest(prefix, limit)

    def status(self) -> Status:
        return read_status(self.stored(fresh=True))

    def _plan(self, query: "str | Query | Image") -> Search:
        stored = self.stored()
        if not isinstance(query, str | Query):
            query = Query(images=[cast(Any, query)])
        return Search(stored, Query(query) if isinstance(query, str) else query, lambda: self.models.of(stored))
