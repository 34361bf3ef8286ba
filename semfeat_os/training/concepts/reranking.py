"""Ordering a group's photos from the most typical to the least (Ginsca and others, 2015, section 4.2).

`photos` are (n, d) unit rows and `negatives` (m, d) unit rows. Each function gives (n,) positions, the best first.
"""

import math

import numpy as np
from numpy.typing import NDArray

from semfeat_os.arrays import Floats

Positions = NDArray[np.intp]

NEIGHBOURS = 10


def avg_sim(photos: Floats) -> Positions:
    """By distance from the group's average."""
    return np.argsort(np.linalg.norm(photos - photos.mean(axis=0), axis=1), kind="stable")


def knn(photos: Floats, negatives: Floats) -> Positions:
    """By how few negatives are nearer to a photo than its tenth neighbour in the group."""
    return sknn(photos, negatives, np.arange(len(photos)))


def sknn(photos: Floats, negatives: Floats, uploaders: Positions) -> Positions:
    """`knn` in which the photos of one uploader cannot vouch for each other.

    A photo with fewer than 30 by others looks at the nearest third of them. With only one uploader, this is `knn`.
    """
    if len(set(uploaders.tolist())) == 1:
        uploaders = np.arange(len(photos))
    others = uploaders[:, None] != uploaders
    descending = -np.sort(np.where(others, -(photos @ photos.T), np.inf), axis=1)
    reach = descending[np.arange(len(photos)), np.clip(others.sum(axis=1) // 3, 1, NEIGHBOURS) - 1]
    intruders = (photos @ negatives.T > reach[:, None]).sum(axis=1)
    # Most photos of a good group have no intruder at all, which the paper leaves as a tie.
    return np.lexsort((-reach, intruders))


def cut(order: Positions, percent: int) -> NDArray[np.bool_]:
    """(n,) Whether each photo is among the best `percent`, rounded up."""
    kept = np.zeros(len(order), bool)
    kept[order[: math.ceil(len(order) * percent / 100)]] = True
    return kept


def readmitted(kept: NDArray[np.bool_], scores: Floats, negatives: Floats) -> NDArray[np.bool_]:
    """`kept`, with the cut made no deeper than the number of wrong photos, judging by held-out scores.

    Half of all wrong photos score below the median negative, and hardly a right one does (Storey, 2002).
    """
    wrong = 2 * np.count_nonzero(scores < np.median(negatives))
    below = np.flatnonzero(~kept)
    result = kept.copy()
    result[below[np.argsort(scores[below], kind="stable")[wrong:]]] = True
    return result
