"""The small operations on rows of floats that every stage shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def quantize_rows(matrix: Floats, limit: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """(n, d) floats as int8 rows and (n, 1) scales."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / limit
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def top(scores: Floats, count: int) -> NDArray[np.intp]:
    """The positions of the `count` highest of (n,) scores, highest first."""
    best = np.argpartition(scores, -count)[-count:] if count < len(scores) else np.arange(len(scores))
    return best[np.argsort(-scores[best], kind="stable")]
