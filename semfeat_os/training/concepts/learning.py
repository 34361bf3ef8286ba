"""From one group to one calibrated concept model: draw negatives, rerank, cut, cross-validate and fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.bank import Frame
from semfeat_os.concepts.builtin import Background
from semfeat_os.training.concepts.groups import Group, Photo, embeddings_of, sample
from semfeat_os.training.concepts.regression import FOLDS, calibrate, coherence, fit, folds, whitening
from semfeat_os.training.concepts.reranking import Positions, avg_sim, cut, knn, readmitted, sknn
from semfeat_os.training.options import TrainOptions

_FEWEST_REAL = 10
_FEWEST_RIVALS = 100
_SUSPECT = 0.05
_NAME_PHOTOS = 6
_FOLD_NEGATIVES = 1500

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


@dataclass(frozen=True)
class Learned:
    weights: Floats
    """(d,) Over `Frame.place_images`."""
    bias: float
    coherence: float
    order: Positions
    """The group's photos, the most typical first."""
    kept: NDArray[np.bool_]
    """(n,) Which of them the model was fitted to."""


def learn(group: Group, photos: Floats, pool: Negatives, options: TrainOptions, name: Floats | None = None) -> Learned:
    """`photos` are the group's (n, d) placed embeddings, and `name` the (d,) unit model of its name, to start from."""
    uploaders, negatives = group.uploaders(), pool.outside(group, photos)
    order = _rerank(photos, pool.placed[negatives[: max(len(photos), _FEWEST_RIVALS)]], uploaders, options)
    kept = cut(order, options.cut)
    models = _Models(photos, pool, name)
    own, other = models.held_out(folds(uploaders), negatives)
    # Simulated photos are told from any real collection, by its camera if by nothing else.
    real = other[pool.real[negatives]]
    score = coherence(own, real if len(real) >= _FEWEST_REAL else other, uploaders)

    # The index's other records may show the concept too. Finding those is what it is learned for.
    suspects = pool.ungrouped[negatives] & (other > np.quantile(own[kept], _SUSPECT))
    if suspects.any() and score >= options.min_coherence:
        negatives = negatives[~suspects]
        own, other = models.held_out(folds(uploaders), negatives)
    if options.readmit and len(real := other[pool.real[negatives]]) >= _FEWEST_REAL:
        kept = readmitted(kept, own, real)
    gain, bias = calibrate(own[kept], other)
    return Learned(gain * models.direction(kept, negatives), bias, score, order, kept)


def _rerank(photos: Floats, negatives: Floats, uploaders: Positions, options: TrainOptions) -> Positions:
    if options.reranker == "avg_sim":
        return avg_sim(photos)
    return knn(photos, negatives) if options.reranker == "knn" else sknn(photos, negatives, uploaders)


class _Models:
    """Fits to parts of one group."""

    def __init__(self, photos: Floats, pool: Negatives, name: Floats | None) -> None:
        self._photos = photos
        self._whitened = photos @ pool.whitening
        self._pool = pool
        self._name = name

    def direction(self, chosen: NDArray[np.bool_], negatives: Positions) -> Floats:
        direction = unit(self._pool.whitening @ fit(self._whitened[chosen], self._pool.whitened[negatives]))
        if self._name is None:
            return direction
        return unit(np.float32(chosen.sum()) * direction + _NAME_PHOTOS * self._name)

    def held_out(self, fold_of: Positions, negatives: Positions) -> tuple[Floats, Floats]:
        """Each photo's and each negative's score, from a model that did not see it.

        No photo is cut first: choosing the photos that are alike would make even a random group look coherent.
        """
        count = min(FOLDS, len(fold_of))
        own, other = np.empty(len(fold_of), np.float32), np.empty(len(negatives), np.float32)
        for fold in range(count):
            held, held_negatives = fold_of == fold, np.arange(len(negatives)) % count == fold
            direction = self.direction(~held, negatives[~held_negatives][:_FOLD_NEGATIVES])
            own[held] = self._photos[held] @ direction
            other[held_negatives] = self._pool.placed[negatives[held_negatives]] @ direction
        return own, other
