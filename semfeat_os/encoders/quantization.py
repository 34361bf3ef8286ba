"""The arithmetic of int8 linear layers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MARGIN = 1.1
_WIDENED_QUANTILE = 0.95
_WIDENING = 0.8


@dataclass(frozen=True)
class StaticLayer:
    """y = (weights * scales) @ q + bias, where q in 0..255 counts steps from `low` to `high`, channel by channel."""

    low: Floats
    high: Floats
    weights: NDArray[np.int8]
    scales: Floats
    bias: Floats


def quantize_rows(matrix: Floats, limit: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """(n, d) floats as int8 rows and (n, 1) scales."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / limit
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)


def quantize_layer(weights: Floats, bias: Floats, ranges: Floats, limit: int) -> StaticLayer:
    """Quantises y = weights @ x + bias, given each input channel's observed (minimum, maximum, mean) as (3, d).

    Each channel has its own step, which is folded into the weights, as in SmoothQuant (Xiao and others, 2023).
    Clipping costs far more than rounding, so channels that matter little to the output get room to spare.
    """
    low, high, mean = ranges
    low, high = mean + (low - mean) * _MARGIN, mean + (high - mean) * _MARGIN
    span = np.maximum(high - low, 1e-3)
    influence = span * np.sqrt(np.square(weights).mean(axis=0)) + 1e-9
    wide = span * np.maximum(1, np.quantile(influence, _WIDENED_QUANTILE) / influence) ** _WIDENING
    step = (np.minimum(wide, 1000 * span) / 255).astype(np.float32)
    # The spare room goes where the tails are. Zero stays exact, because most outputs of a GELU are nearly zero.
    low = np.floor((low - (255 * step - span) * (mean - low) / span) / step) * step
    integers, scales = quantize_rows(weights * step, limit)
    # The bias absorbs the weights' rounding error at the mean input.
    corrected = bias + weights @ mean - scales[:, 0] * (integers.astype(np.float32) @ ((mean - low) / step))
    return StaticLayer(low, low + 255 * step, integers, scales, corrected)


def massive_channels(ranges: Floats) -> NDArray[np.intp]:
    """The few neurons whose outputs are so large that they would use up their layer's whole int8 range."""
    return np.flatnonzero(ranges[1] > 3 * np.quantile(ranges[1], 0.99))
