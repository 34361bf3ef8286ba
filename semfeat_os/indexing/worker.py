"""The costly stage: from a record's picture to its `semfeat` object."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from semfeat_os.cluster.verbatim import Place
from semfeat_os.concepts.frame import Floats
from semfeat_os.errors import PictureError
from semfeat_os.indexing.parallel import R, chunks, threaded
from semfeat_os.pictures.decode import decode
from semfeat_os.pictures.metadata import read_metadata
from semfeat_os.pictures.thumbnails import thumbnail
from semfeat_os.records import Failure, Json, Record
from semfeat_os.schema.document import Annotator, Seen, texts_of
from semfeat_os.schema.stamp import Stamp, content_digest
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.vectors import unpack_vector
from semfeat_os.sources.urls import is_url

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

BATCH = 16
DOWNLOADS = 8


@dataclass(frozen=True, slots=True)
class Job:
    record: Record
    stamp: Stamp
    """Its `file` and `text` parts."""
    previous: Json | None = None
    """The record's stored `semfeat` object, whose vector is used again if the picture's bytes are the same."""
    place: Place | None = None
    """Where the record is, in an enriched index."""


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
    """The record's fields, over those that the picture's own metadata gives."""
    semfeat: Json
    encoded: bool


@dataclass(slots=True)
class _Read:
    job: Job
    fields: Json
    stamp: Stamp
    thumbnail: str | None
    pixels: NDArray[np.uint8] | None = None
    embedding: Floats | None = None


def fetching(function: Callable[[Job], R], jobs: Sequence[Job], threads: int) -> list[R]:
    """`map`, on several threads if it has URLs to wait for."""
    remote = any(is_url(job.record.picture.location) for job in jobs)
    return list(threaded(function, jobs, threads) if remote else map(function, jobs))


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
        # Each thread carries its own batch through every stage, so a library's threads would only fight ours.
        with threadpool_limits(1), closing(threaded(self.process, chunks(jobs, BATCH), self._threads + 1)) as batches:
            for results in batches:
                yield from results

    def process(self, jobs: Sequence[Job]) -> list[Done | Failed]:
        """One result for each job, in any order."""
        results = fetching(self._read, jobs, DOWNLOADS)
        read = [result for result in results if isinstance(result, _Read)]
        if new := [(item, item.pixels) for item in read if item.pixels is not None]:
            embeddings = self._encoder().encode_pixels([pixels for _, pixels in new])
            for (item, _), embedding in zip(new, embeddings, strict=True):
                item.embedding = embedding
        failures: list[Any] = [result for result in results if isinstance(result, Failed)]
        return failures + self._annotate(read) if read else failures

    def _annotate(self, read: list[_Read]) -> list[Done]:
        with self._loading:
            annotator = self._annotator = self._annotator or Annotator.from_index(self._stored)
        fields = self._stored.settings.text_fields
        seen = [
            Seen(np.asarray(item.embedding), texts_of(item.fields, fields), item.stamp, item.thumbnail) for item in read
        ]
        return [
            Done(item.job, item.fields, semfeat, encoded=item.pixels is not None)
            for item, semfeat in zip(read, annotator.annotate(seen), strict=True)
        ]

    def _read(self, job: Job) -> _Read | Failed:
        record, settings, previous = job.record, self._stored.settings, job.previous or {}
        before = Stamp.from_terms(previous.get("stamp", ()))
        kept = previous.get("thumbnail") if settings.thumbnails else None
        # An enriched record has its text in itself, so the same file has nothing new to say.
        if (
            job.place
            and (before.file, before.model) == (job.stamp.file, self._model)
            and (kept or not settings.thumbnails)
        ):
            stamp = replace(job.stamp, picture=before.picture)
            return _Read(job, record.fields, stamp, kept, embedding=unpack_vector(previous["vector"]))
        try:
            data = record.picture.read()
            fields = record.fields if job.place else read_metadata(data, settings.gps) | record.fields
            item = _Read(job, fields, replace(job.stamp, picture=content_digest(data)), kept)
            known = (before.picture, before.model) == (item.stamp.picture, self._model)
            if known:
                item.embedding = unpack_vector(previous["vector"])
            if not known or (settings.thumbnails and not item.thumbnail):
                framing = self._encoder().framing
                image = decode(data, framing.side)
                item.thumbnail = thumbnail(image) if settings.thumbnails else None
                item.pixels = None if known else framing.pixels(image)
        except PictureError as error:
            return Failed(job, str(error))
        return item
