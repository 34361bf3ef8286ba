"""The costly stage: from a record's picture to its `semfeat` object."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from semfeat_os.annotation.annotator import Annotator, Seen, regions_of, texts_of
from semfeat_os.annotation.claims import Holdings, with_given
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp, content_digest, digest
from semfeat_os.annotation.vectors import unpack_vector
from semfeat_os.cluster.verbatim import Place, Verbatim
from semfeat_os.concepts.regions import Spotter
from semfeat_os.errors import PictureError
from semfeat_os.pictures.metadata import read_metadata
from semfeat_os.records import Failure, Json, Record
from semfeat_os.runs.models import annotator_for
from semfeat_os.runs.reading import DOWNLOADS, Viewing, embed, fetching, in_batches
from semfeat_os.store.index import StoredIndex

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


@dataclass(frozen=True, slots=True)
class Job:
    record: Record
    stamp: Stamp
    """Its `file`, `text`, `preview` and `regions` parts."""
    previous: Json | None = None
    """The record's stored `semfeat` object, whose vector is used again if the picture's bytes are the same."""
    place: Place | None = None
    """Where the record is, in an enriched index."""
    stored: Verbatim | None = None
    """What an index of ours has of the record, which is merged with it."""
    replacing: tuple[str, ...] = ()
    """The earlier names of its source."""


@dataclass(frozen=True, slots=True)
class Failed:
    job: Job
    cause: str

    def failure(self) -> Failure:
        return Failure.of(self.job.record, self.cause)


@dataclass(frozen=True, slots=True)
class Done:
    job: Job
    fields: Json
    """In an index of ours, all of the record's own: its source's, its picture's, and those that others gave it."""
    semfeat: Json
    encoded: bool


@dataclass(slots=True)
class _Read:
    job: Job
    fields: Json
    stamp: Stamp
    viewing: Viewing
    given: str | None = None


class Worker:
    """The model and the bank are loaded only when a record needs them."""

    def __init__(self, stored: StoredIndex, encoder: Callable[[], "Encoder"], threads: int) -> None:
        self._stored = stored
        self._encoder = encoder
        self._threads = threads
        self._model = Stamp.from_settings(stored.settings).model
        self._annotator: Annotator | None = None
        self._loading = threading.Lock()

    def run(self, jobs: Iterable[Job]) -> Generator[Done | Failed, None, None]:
        return in_batches(self.process, jobs, self._threads)

    def process(self, jobs: Sequence[Job]) -> list[Done | Failed]:
        """One result for each job, in any order."""
        results = fetching(self._read, jobs, (job.record.picture for job in jobs))
        read = [result for result in results if isinstance(result, _Read)]
        embed((item.viewing for item in read), self._encoder, self._spotter)
        failures: list[Any] = [result for result in results if isinstance(result, Failed)]
        return failures + self._annotate(read) if read else failures

    def _loaded(self) -> Annotator:
        with self._loading:
            self._annotator = self._annotator or annotator_for(self._stored)
            return self._annotator

    def _spotter(self) -> Spotter:
        return self._loaded().spotter

    def _annotate(self, read: list[_Read]) -> list[Done]:
        fields = self._stored.settings.text_fields
        seen = [
            Seen(np.asarray(view.embedding), texts_of(item.fields, fields), item.stamp, view.thumbnail, view.regions)
            for item in read
            for view in [item.viewing]
        ]
        return [
            Done(item.job, item.fields, with_given(semfeat, item.given), encoded=item.viewing.pixels is not None)
            for item, semfeat in zip(read, self._loaded().annotate(seen), strict=True)
        ]

    def _read(self, job: Job) -> _Read | Failed:
        record, settings, previous = job.record, self._stored.settings, job.previous or {}
        before = Stamp.from_terms(previous.get("stamp", ()))
        kept = previous.get("thumbnail") if settings.thumbnails and before.preview == job.stamp.preview else None
        usable = (before.model, before.regions) == (self._model, job.stamp.regions)
        # An enriched record has its text in itself, so the same file has nothing new to say.
        if job.place and usable and before.file == job.stamp.file and (kept or not settings.thumbnails):
            stamp = replace(job.stamp, picture=before.picture)
            return _Read(
                job, record.fields, stamp, Viewing(unpack_vector(previous["vector"]), kept, regions_of(previous))
            )
        try:
            data = record.picture.read()
            stamp = replace(job.stamp, picture=content_digest(data))
            known = usable and before.picture == stamp.picture
            viewing = Viewing(unpack_vector(previous["vector"]), kept, regions_of(previous)) if known else Viewing()
            if not known or (settings.thumbnails and not kept):
                viewing.decode(data, self._encoder(), settings.thumbnails)
        except PictureError as error:
            return Failed(job, str(error))
        if job.place:
            return _Read(job, record.fields, stamp, viewing)
        held = Holdings.of(job.stored.source if job.stored else {})
        held = held.merged(stamp, record.fields, read_metadata(data, gps=True), settings, job.replacing)
        return _Read(job, held.fields, held.stamp, viewing, held.given)


def new_job(record: Record, origin: str, settings: IndexSettings) -> Job:
    """Its stamp lacks the picture's version until `versioned`."""
    return Job(record, Stamp.from_fields(origin, record.fields, settings))


def versioned(jobs: Sequence[Job]) -> list[Job | Failed]:
    return fetching(_versioned, jobs, (job.record.picture for job in jobs), 2 * DOWNLOADS)


def _versioned(job: Job) -> Job | Failed:
    record = job.record
    try:
        # An enriched record's location is its origin already, whichever machine has the folder mounted where.
        version = digest(record.id, "" if job.place else record.picture.location, record.picture.version())
    except PictureError as error:
        return Failed(job, str(error))
    return replace(job, stamp=replace(job.stamp, file=f"{job.stamp.origin}/{version}"))
