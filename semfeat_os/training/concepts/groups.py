"""Groups of photos, which concepts are learned from: gathering, naming and merging them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from semfeat_os.arrays import Floats
from semfeat_os.concepts.bank import Frame
from semfeat_os.concepts.editing import concept_name
from semfeat_os.concepts.lexicon import plain
from semfeat_os.knowledge.safety import is_clean_name
from semfeat_os.records import Picture

_TAGS = 3
_LONGEST_TAG = 30

REDUNDANT = 0.97
_LEAST_LENGTH = 0.55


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


def top_tags(group: Group) -> list[str]:
    """The three tags that most uploaders use. Counting photos would let one bulk upload name the group."""
    uses = zip(group.uploaders().tolist(), group.photos, strict=True)
    users = Counter(tag for _, tag in {(uploader, tag.casefold()) for uploader, photo in uses for tag in photo.tags})
    found: list[str] = []
    for tag in sorted(users, key=lambda tag: (-users[tag], tag)):
        # Strangers wrote them, so the rules for the built-in names apply. "geo:lat=1" is meant for machines.
        if len(found) < _TAGS and plain(tag) and len(tag) <= _LONGEST_TAG and "=" not in tag and is_clean_name(tag):
            found.append(tag)
    return found


def named(groups: Sequence[Group], by_tags: bool, prefix: str) -> list[Group]:
    """The groups under the names that their concepts will have."""
    repeats: Counter[str] = Counter()
    result = []
    for group in groups:
        name = group.name
        if (by_tags or group.unnamed) and (tags := " ".join(top_tags(group))):
            repeats[plain(tags)] += 1
            name = tags if repeats[plain(tags)] == 1 else f"{tags} {repeats[plain(tags)]}"
        result.append(replace(group, name=concept_name(f"{prefix} {name}".strip()), unnamed=False))
    return result


def centre(photos: Floats) -> Floats:
    """(d,) The mean of (n, d) unit rows, over the length that it would have with endless photos.

    Dot products of these estimate the cosine between two groups' true means, whatever their sizes. A scattered group
    gets zeros: two heaps of random photos have the same mean too, and are not one concept.
    """
    total, count = photos.sum(axis=0), len(photos)
    squared = (total @ total - count) / (count * (count - 1))
    return total / (count * np.sqrt(squared)) if squared >= _LEAST_LENGTH**2 else np.zeros_like(total)


def redundant_sets(centres: Floats) -> list[list[int]]:
    """Each position once. A set is a row and the later ones that are like it, so likeness does not chain."""
    free = np.ones(len(centres), bool)
    sets = []
    for first in range(len(centres)):
        if free[first]:
            free[first] = False
            alike = np.flatnonzero(free & (centres @ centres[first] >= REDUNDANT))
            free[alike] = False
            sets.append([first, *alike.tolist()])
    return sets


def merge_redundant(groups: Sequence[Group], frame: Frame, limit: int) -> list[Group]:
    """The largest group of each set gives the name, and keeps its place."""
    order = sorted(range(len(groups)), key=lambda at: -len(groups[at].members))
    centres = np.stack([centre(frame.place_images(embeddings_of(groups[at].photos))) for at in order])
    sets = sorted([order[at] for at in positions] for positions in redundant_sets(centres))
    return [_union([groups[at] for at in positions], limit) for positions in sets]


def _union(groups: list[Group], limit: int) -> Group:
    first, *others = groups
    if not others:
        return first
    photos = sample((photo for group in groups for photo in group.photos), limit)
    members = first.members.union(*(group.members for group in others))
    return Group(first.name, photos, members, tuple(group.name for group in others))
