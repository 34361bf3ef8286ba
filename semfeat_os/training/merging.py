"""Merging groups that show the same thing, which Ginsca and others (2015) leave as future work."""

from collections.abc import Sequence

import numpy as np

from semfeat_os.concepts.frame import Floats, Frame
from semfeat_os.training.groups import Group, embeddings_of, sample

REDUNDANT = 0.97
_LEAST_LENGTH = 0.55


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
