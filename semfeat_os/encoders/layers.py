"""Transformer layers as OpenVINO nodes, made straight from an open_clip checkpoint's arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semfeat_os.encoders.engine import op
from semfeat_os.encoders.quantization import Floats, massive_channels, quantize_layer, quantize_rows

Node = Any
HEAD_WIDTH = 64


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
        return op.add(op.matmul(steps, int8_constant(layer.weights, layer.scales), False, True), floats(layer.bias))

    def mlp(self, x: Node, name: str, outer: Floats, bias: Floats) -> Node:
        massive = massive_channels(self.ranges[f"{name}.fc2"])
        if not len(massive):
            return super().mlp(x, name, outer, bias)
        inner, shift = self.pair(f"{name}.fc1")
        exact = affine(self.activate(affine(x, inner[massive], shift[massive])), outer[:, massive], np.zeros_like(bias))
        rest = outer.copy()
        rest[:, massive] = 0
        return op.add(super().mlp(x, name, rest, bias), exact)
