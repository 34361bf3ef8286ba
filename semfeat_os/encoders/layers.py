"""Transformer layers as OpenVINO nodes, in floating point or int8, made straight from a checkpoint's arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semfeat_os.arrays import Floats, quantize_rows
from semfeat_os.encoders.engine import op

_MARGIN = 1.1
_WIDENED_QUANTILE = 0.95
_WIDENING = 0.8

Node = Any
HEAD_WIDTH = 64


@dataclass(frozen=True)
class StaticLayer:
    """y = (weights * scales) @ q + bias, where q in 0..255 counts steps from `low` to `high`, channel by channel."""

    low: Floats
    high: Floats
    weights: NDArray[np.int8]
    scales: Floats
    bias: Floats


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


def floats(values: Any) -> Node:
    return op.constant(np.array(values, np.float32, order="C"))


def ints(*values: int) -> Node:
    return op.constant(np.array(values, np.int64))


def int8_constant(integers: Any, scales: Floats) -> Node:
    return op.multiply(op.convert(op.constant(integers), np.float32), floats(scales))


def first_token(x: Node) -> Node:
    return op.slice(x, ints(0), ints(1), ints(1), ints(1))


def affine(x: Node, weights: Floats, bias: Floats) -> Node:
    return op.add(op.matmul(x, floats(weights), False, True), floats(bias))


def attend(query: Node, key: Node, value: Node, bias: Node | None) -> Node:
    """Multi-head attention on (batch, tokens, width). The query is already scaled."""

    def heads(x: Node) -> Node:
        return op.transpose(op.reshape(x, ints(0, 0, -1, HEAD_WIDTH), True), ints(0, 2, 1, 3))

    scores = op.matmul(heads(query), heads(key), False, True)
    mixed = op.matmul(op.softmax(scores if bias is None else op.add(scores, bias), -1), heads(value), False, False)
    return op.reshape(op.transpose(mixed, ints(0, 2, 1, 3)), ints(0, 0, -1), True)


@dataclass
class Layers:
    """One tower's weights, under timm's names. The base class keeps every layer in floating point."""

    weights: Mapping[str, Floats]
    activation: str
    epsilon: float
    inputs: dict[str, Node] = field(default_factory=dict)
    """What enters each layer that could be quantised, for calibration."""

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: Node, name: str, weights: Floats, bias: Floats) -> Node:
        self.inputs[name] = x
        return affine(x, weights, bias)

    def norm(self, x: Node, name: str) -> Node:
        scale, shift = self.pair(name)
        return op.add(op.multiply(op.mvn(x, ints(-1), True, self.epsilon, "inside_sqrt"), floats(scale)), floats(shift))

    def activate(self, x: Node) -> Node:
        return op.swish(x, floats(1.702)) if self.activation == "quick" else op.gelu(x, self.activation)

    def attention(self, x: Node, block: int, bias: Node | None, first_only: bool = False) -> Node:
        name = f"blocks.{block}.attn"
        weights, shift = self.pair(f"{name}.qkv")
        scale = np.repeat(np.array([HEAD_WIDTH**-0.5, 1, 1], np.float32), len(shift) // 3)
        joint = self.linear(
            self.norm(x, f"blocks.{block}.norm1"), f"{name}.qkv", weights * scale[:, None], shift * scale
        )
        query, key, value = op.split(joint, 2, 3).outputs()
        if first_only:
            x, query = first_token(x), first_token(query)
        return op.add(x, self.linear(attend(query, key, value, bias), f"{name}.proj", *self.pair(f"{name}.proj")))

    def feed_forward(self, x: Node, block: int) -> Node:
        name = f"blocks.{block}.mlp"
        return op.add(x, self.mlp(self.norm(x, f"blocks.{block}.norm2"), name, *self.pair(f"{name}.fc2")))

    def mlp(self, x: Node, name: str, outer: Floats, bias: Floats) -> Node:
        hidden = self.activate(self.linear(x, f"{name}.fc1", *self.pair(f"{name}.fc1")))
        return self.linear(hidden, f"{name}.fc2", outer, bias)


class DynamicInt8Layers(Layers):
    """int8 weights, with the activations quantised at run time: no calibration, and nearly exact."""

    def linear(self, x: Node, name: str, weights: Floats, bias: Floats) -> Node:
        return op.add(op.matmul(x, int8_constant(*quantize_rows(weights)), False, True), floats(bias))


@dataclass
class StaticInt8Layers(Layers):
    """int8 weights and activations with calibrated ranges, which runs at the cores' full int8 rate."""

    ranges: Mapping[str, Floats] = field(default_factory=dict)
    limit: int = 127

    def linear(self, x: Node, name: str, weights: Floats, bias: Floats) -> Node:
        layer = quantize_layer(weights, bias, self.ranges[name], self.limit)
        low, high = floats(layer.low[None, None]), floats(layer.high[None, None])
        steps = op.fake_quantize(x, low, high, floats(0), floats(255), 256)
        if self.limit == 127:
            return op.add(op.matmul(steps, int8_constant(layer.weights, layer.scales), False, True), floats(layer.bias))
        # Without VNNI, OpenVINO's int8 product runs at the rate of floats, and its 1 x 1 convolution twice as fast.
        kernel = int8_constant(layer.weights[..., None, None], layer.scales[..., None, None])
        planes = op.transpose(op.unsqueeze(steps, ints(1)), ints(0, 3, 1, 2))
        planes = op.add(
            op.convolution(planes, kernel, [1, 1], [0, 0], [0, 0], [1, 1]), floats(layer.bias[:, None, None])
        )
        return op.squeeze(op.transpose(planes, ints(0, 2, 3, 1)), ints(1))

    def mlp(self, x: Node, name: str, outer: Floats, bias: Floats) -> Node:
        massive = massive_channels(self.ranges[f"{name}.fc2"])
        if not len(massive):
            return super().mlp(x, name, outer, bias)
        inner, shift = self.pair(f"{name}.fc1")
        exact = affine(self.activate(affine(x, inner[massive], shift[massive])), outer[:, massive], np.zeros_like(bias))
        rest = outer.copy()
        rest[:, massive] = 0
        return op.add(super().mlp(x, name, rest, bias), exact)
