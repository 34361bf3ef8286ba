"""Putting a learned model on the scale of the concepts that are known by name."""

import numpy as np

from semfeat_os.concepts.frame import Floats
from semfeat_os.concepts.semfeat import LEARNED_LABEL

_RARE = 0.995
_LOWEST, _HIGHEST = 0.65, 0.8
_LEAST_GAP = 0.05


def calibrate(positives: Floats, negatives: Floats) -> tuple[float, float]:
    """A gain and a bias for a unit model, from its held-out scores.

    Unrelated photos then score 0 on average, as they do for a name. `LEARNED_LABEL` lies where only 0.5% of them reach,
    but always between 65% and 80% of the way to the group's median photo.
    """
    zero = float(negatives.mean())
    gap = max(float(np.median(positives)) - zero, _LEAST_GAP)
    threshold = float(np.clip(np.quantile(negatives, _RARE) - zero, _LOWEST * gap, _HIGHEST * gap))
    return LEARNED_LABEL / threshold, -zero * LEARNED_LABEL / threshold
