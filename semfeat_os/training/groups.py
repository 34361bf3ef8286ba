"""Groups of photos: what concepts are learned from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from semfeat_os.concepts.frame import Floats
from semfeat_os.records import Picture


@dataclass(slots=True)
class Photo:
    """It comes with a `picture` or an `embedding`. Reading the one fills in the other."""

    id: str
    uploader: str = ""
    """Empty where it is not known."""
    tags: Sequence[str] = ()
    picture: Picture | None = None
    embedding: NDArray[np.float16] | None = None
    thumbnail: str | None = None


@dataclass(frozen=True)
class Group:
    name: str
    photos: list[Photo]
    """A sample, if the group is large."""
    members: frozenset[str] = frozenset()
    """The ids of all its photos. None of them may serve as a negative for it."""
    merged: tuple[str, ...] = ()
    """The names of the redundant groups that it has taken in."""
    unnamed: bool = False
    """Whether `name` is only an identifier, to be replaced by the top tags."""

    def uploaders(self) -> NDArray[np.intp]:
        """(n,) A number for each photo's uploader. Every photo of an unknown one has a number of its own."""
        numbers: dict[str | int, int] = {}
        return np.array(
            [numbers.setdefault(photo.uploader or at, len(numbers)) for at, photo in enumerate(self.photos)]
        )


def embeddings_of(photos: Sequence[Photo]) -> Floats:
    return np.array([photo.embedding for photo in photos], np.float32)


def sample(photos: Iterable[Photo], limit: int) -> list[Photo]:
    """A random choice that depends on the ids alone, so that the order of a source changes nothing."""
    distinct = {photo.id: photo for photo in photos}
    ids = sorted(distinct, key=lambda id_: hashlib.sha256(id_.encode(errors="replace")).digest())
    return [distinct[id_] for id_ in ids[:limit]]


@dataclass
class Gathering:
    """Sorts a stream of photos into groups, and holds only a sample of each."""

    limit: int
    name: str | None = None
    """If given, every photo joins this one group."""
    added: int = 0
    _groups: dict[str, tuple[str, list[Photo], set[str]]] = field(default_factory=dict)

    def add(self, name: str, photo: Photo) -> None:
        name = self.name or name
        self.added += 1
        _, photos, members = self._groups.setdefault(" ".join(name.casefold().split()), (name, [], set()))
        members.add(photo.id)
        photos.append(photo)
        if len(photos) > 2 * self.limit:
            photos[:] = sample(photos, self.limit)

    def groups(self) -> list[Group]:
        gathered = (self._groups[key] for key in sorted(self._groups))
        return [Group(name, sample(photos, self.limit), frozenset(members)) for name, photos, members in gathered]
