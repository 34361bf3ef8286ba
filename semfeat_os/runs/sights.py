"""All that follows from a record's bytes alone, so that records with the same bytes share one pass of the model."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

import numpy as np

from semfeat_os.annotation.annotator import VIEWS, regions_of
from semfeat_os.annotation.pooling import pooled_regions
from semfeat_os.annotation.vectors import pack_vector, unpack_vector
from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.regions import Regions
from semfeat_os.records import Json
from semfeat_os.runs.reading import Viewing

HASH = "hash"
_REMEMBERED = 2048
"""More than a run writes before the index shows them, from when on they are found there."""
_EVERYWHERE = [0, 0, 100, 100]


@dataclass(frozen=True, slots=True)
class Sight:
    embedding: Floats
    regions: Regions | None
    thumbnail: str | None
    members: Json = field(default_factory=dict)
    """Its part of `Seen.kept`."""

    @classmethod
    def from_stored(cls, semfeat: Json) -> "Sight":
        members = {name: semfeat[name] for name in (HASH, VIEWS) if name in semfeat}
        return cls(unpack_vector(semfeat["vector"]), regions_of(semfeat), semfeat.get("thumbnail"), members)

    @classmethod
    def from_viewings(cls, viewings: Sequence[Viewing]) -> "Sight":
        """The thumbnail, the hash and the labels' places are those of the first picture."""
        first, *others = viewings
        sight = cls(np.asarray(first.embedding), first.regions, first.thumbnail, {HASH: first.fingerprint})
        if not others:
            return sight
        embeddings = np.stack([np.asarray(each.embedding) for each in viewings])
        views = [pack_vector(each, np.zeros_like(each), 0) for each in embeddings]
        regions = first.regions and pooled_regions([each.regions or Regions() for each in viewings])
        if regions and first.regions:
            regions = Regions(regions.terms, dict.fromkeys(regions.places, _EVERYWHERE) | first.regions.places)
        return replace(
            sight, embedding=unit(embeddings.mean(axis=0)), regions=regions, members=sight.members | {VIEWS: views}
        )


class RecentSights:
    """What a worker's threads have seen or are looking at, by the digest of the bytes."""

    def __init__(self) -> None:
        self._futures: dict[str, Future[Sight]] = {}
        self._lock = threading.Lock()

    def __contains__(self, digest: str) -> bool:
        return digest in self._futures

    def claim(self, digest: str) -> tuple[Future[Sight], bool]:
        """With True, the caller must settle the future before it waits for any other."""
        with self._lock:
            if (future := self._futures.get(digest)) and not (future.done() and future.exception()):
                return future, False
            future = self._futures[digest] = Future()
            if len(self._futures) > _REMEMBERED:
                del self._futures[next(iter(self._futures))]
            return future, True
