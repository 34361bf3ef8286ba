"""The costly stage: from a record's picture to its `semfeat` object."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from semfeat_os.concepts.frame import Floats
from semfeat_os.errors import PictureError
from semfeat_os.indexing.parallel import chunks, threaded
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


class Worker:
    """The model and the bank are loaded only when a record needs them."""

    def __init__(self, stored: StoredIndex, encoder: Callable[[], "Encoder"], threads: int) -> None:
        self._stored = stored
        self._encoder = encoder
        self._threads = threads
        self._model = Stamp.from_settings(stored.settings).model
        self._annotator: Annotator | None = None
        self._loading = threading.Lock()

    def run(self, jobs: Iterable[Job]) -> Iterator[Done | Failure]:
        # Each thread carries its own batch through every stage, so a library's threads would only fight ours.
        with threadpool_limits(1):
            for results in threaded(self.process, chunks(jobs, BATCH), self._threads + 1):
                yield from results

    def process(self, jobs: Sequence[Job]) -> list[Done | Failure]:
        """One result for each job, in any order."""
        remote = any(is_url(job.record.picture.location) for job in jobs)
        results = list(threaded(self._read, jobs, DOWNLOADS) if remote else map(self._read, jobs))
        read = [result for result in results if isinstance(result, _Read)]
        if new := [(item, item.pixels) for item in read if item.pixels is not None]:
            embeddings = self._encoder().encode_pixels([pixels for _, pixels in new])
            for (item, _), embedding in zip(new, embeddings, strict=True):
                item.embedding = embedding
        failures: list[Any] = [result for result in results if isinstance(result, Failure)]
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

    def _read(self, job: Job) -> _Read | Failure:
        record, settings, previous = job.record, self._stored.settings, job.previous or {}
        try:
            data = record.picture.read()
            item = _Read(
                job,
                read_metadata(data, settings.gps) | record.fields,
                replace(job.stamp, picture=content_digest(data)),
                previous.get("thumbnail") if settings.thumbnails else None,
            )
            before = Stamp.from_terms(previous.get("stamp", ()))
            known = (before.picture, before.model) == (item.stamp.picture, self._model)
            if known:
                item.embedding = unpack_vector(previous["vector"])
            if not known or (settings.thumbnails and not item.thumbnail):
                framing = self._encoder().framing
                image = decode(data, framing.side)
                item.thumbnail = thumbnail(image) if settings.thumbnails else None
                item.pixels = None if known else framing.pixels(image)
        except PictureError as error:
            return Failure.of(record, str(error))
        return item
