"""The diversified negatives that every group of a run is set against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semfeat_os.concepts.background import Background
from semfeat_os.concepts.frame import Floats, Frame
from semfeat_os.training.groups import Group, Photo, embeddings_of, sample
from semfeat_os.training.regression import whitening

COLLECTION = 1000
"""How many of the index's other records take part."""
_GROUPED = 1500
_SIMULATED = 1000
_COPY = 0.98
_MANY = 10


@dataclass(frozen=True)
class Negatives:
    """Photos of the other groups, other records of the index, and draws from the background, in a random order."""

    ids: list[str]
    placed: Floats
    """(m, d) As `Frame.place_images` gives them."""
    real: NDArray[np.bool_]
    ungrouped: NDArray[np.bool_]
    """Real, but in no group: nobody has said that these do not show the concept."""
    whitening: Floats
    whitened: Floats

    @classmethod
    def draw(
        cls, groups: Sequence[Group], collection: Sequence[Photo], background: Background, frame: Frame
    ) -> "Negatives":
        random = np.random.default_rng(0)
        share = -(-_GROUPED // len(groups))
        grouped = sample((photo for group in groups for photo in group.photos[: max(share, 100)]), _GROUPED)
        others = [photo for photo in collection if not any(photo.id in group.members for group in groups)]
        photos = [*grouped, *sample(others, COLLECTION)]
        simulated = background.sample(_SIMULATED, random)
        order = random.permutation(len(photos) + len(simulated))
        placed = frame.place_images(np.concatenate([embeddings_of(photos), simulated]))[order]
        # Whitening by a few groups would play down the very things that they show.
        real, matrix = order < len(photos), whitening(placed if len(groups) >= _MANY else placed[order >= len(grouped)])
        ids = [photos[at].id if at < len(photos) else "" for at in order]
        return cls(ids, placed, real, real & (order >= len(grouped)), matrix, placed @ matrix)

    def outside(self, group: Group, photos: Floats) -> NDArray[np.intp]:
        """The positions of those that are neither in the group nor copies of its (n, d) placed photos."""
        strangers = np.array([id_ not in group.members for id_ in self.ids])
        return np.flatnonzero(strangers & ((self.placed @ photos.T).max(axis=1) < _COPY))
