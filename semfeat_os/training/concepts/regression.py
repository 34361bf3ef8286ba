"""A group's linear model, its cross-validation (Ginsca and others, 2015, sections 5.1 and 4.1) and its calibration."""

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from semfeat_os.arrays import Floats
from semfeat_os.concepts.semfeat import LEARNED_LABEL

C = 10.0
FOLDS = 5

_RARE = 0.995
_LOWEST, _HIGHEST = 0.65, 0.8
_LEAST_GAP = 0.05


def whitening(rows: Floats) -> Floats:
    """(d, d) Shrinks the directions that vary most in (n, d) rows, and leaves their mean squared length at one.

    The penalty of the regression then stops favouring what a whole collection has in common.
    """
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    gains = (variances / variances.mean() + 1) ** -0.5
    return (axes * (gains / np.sqrt(variances @ gains**2))) @ axes.T


def fit(positives: Floats, negatives: Floats) -> Floats:
    """(d,) weights of L2-regularised logistic regression (eq. 1), with both sides counting the same."""
    labels = np.arange(len(positives) + len(negatives)) < len(positives)
    model = LogisticRegression(C=C, class_weight="balanced", max_iter=300)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return model.fit(np.concatenate([positives, negatives]), labels).coef_[0].astype(np.float32)


def folds(uploaders: NDArray[np.intp]) -> NDArray[np.intp]:
    """(n,) Each photo's fold. Given enough uploaders, none is in two folds, so a burst cannot predict itself."""
    counts = np.bincount(uploaders)
    if len(counts) < FOLDS:
        return np.arange(len(uploaders)) % FOLDS
    sizes, fold_of = np.zeros(FOLDS, np.intp), np.zeros(len(counts), np.intp)
    for uploader in np.argsort(-counts, kind="stable"):
        fold_of[uploader] = sizes.argmin()
        sizes[fold_of[uploader]] += counts[uploader]
    return fold_of[uploaders]


def coherence(positives: Floats, negatives: Floats, uploaders: NDArray[np.intp]) -> float:
    """From held-out scores: how often a photo of the group outscores a negative. Chance is 0.5.

    The paper uses accuracy, which needs a threshold. Given enough uploaders, each counts once.
    """
    counts = np.bincount(uploaders)
    weights = 1 / counts[uploaders] if len(counts) >= FOLDS else np.ones(len(positives))
    labels = np.arange(len(positives) + len(negatives)) < len(positives)
    scores = np.concatenate([positives, negatives])
    return float(roc_auc_score(labels, scores, sample_weight=np.concatenate([weights, np.ones(len(negatives))])))


def calibrate(positives: Floats, negatives: Floats) -> tuple[float, float]:
    """A gain and a bias for a unit model, from its held-out scores.

    Unrelated photos then score 0 on average, as they do for a name. `LEARNED_LABEL` lies where only 0.5% of them reach,
    but always between 65% and 80% of the way to the group's median photo.
    """
    zero = float(negatives.mean())
    gap = max(float(np.median(positives)) - zero, _LEAST_GAP)
    threshold = float(np.clip(np.quantile(negatives, _RARE) - zero, _LOWEST * gap, _HIGHEST * gap))
    return LEARNED_LABEL / threshold, -zero * LEARNED_LABEL / threshold
