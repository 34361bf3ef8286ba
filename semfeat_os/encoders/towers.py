"""The presets' image and text towers as OpenVINO graphs. Building them needs no torch and a few seconds."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from semfeat_os.arrays import Floats
from semfeat_os.encoders.checkpoints import Checkpoint
from semfeat_os.encoders.engine import op, ov, weight_limit
from semfeat_os.encoders.layers import (
    HEAD_WIDTH,
    DynamicInt8Layers,
    Layers,
    Node,
    StaticInt8Layers,
    affine,
    attend,
    floats,
    ints,
)
from semfeat_os.encoders.preprocessing import Framing
from semfeat_os.settings import PACKAGE_DATA

_BLOCKS = 12
_TIMM_NAMES = {
    "trunk.": "",
    "transformer.resblocks": "blocks",
    "ln_1": "norm1",
    "ln_2": "norm2",
    "in_proj_": "qkv.",
    "out_proj": "proj",
    "c_fc": "fc1",
    "c_proj": "fc2",
}


class _Tower(Mapping[str, Floats]):
    """One tower of a checkpoint under timm's names, read an array at a time to keep memory low."""

    def __init__(self, checkpoint: Checkpoint, visual: bool) -> None:
        self._path = checkpoint.weights
        self._keys = {}
        with safe_open(self._path, "np") as file:
            for key in file.keys():  # noqa: SIM118
                if key.startswith("visual.") == visual:
                    name = key.removeprefix("visual.").removeprefix("text.")
                    for old, new in _TIMM_NAMES.items():
                        name = name.replace(old, new)
                    self._keys[name] = key

    def __getitem__(self, name: str) -> Floats:
        with safe_open(self._path, "np") as file:
            return file.get_tensor(self._keys[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def ranges_path(preset: str) -> Path:
    return PACKAGE_DATA / f"ranges-{preset}.npz"


def _is_siglip(checkpoint: Checkpoint) -> bool:
    return "timm_model_name" in checkpoint.config["model_cfg"]["vision_cfg"]


def _image_layers(checkpoint: Checkpoint) -> tuple[_Tower, str, float]:
    return _Tower(checkpoint, visual=True), *(("erf", 1e-6) if _is_siglip(checkpoint) else ("quick", 1e-5))


def image_graph(checkpoint: Checkpoint) -> Any:
    """uint8 (batch, side, side, 3) to the embeddings of the pictures and of their patches, in static int8."""
    with np.load(ranges_path(checkpoint.name)) as stored:
        ranges = {name: stored[name].astype(np.float32) for name in stored}
    layers = StaticInt8Layers(*_image_layers(checkpoint), ranges=ranges, limit=weight_limit())
    pixels, embeddings, tokens = _image_tower(checkpoint, layers)
    return ov.Model([embeddings, affine(tokens, *patch_head(checkpoint))], [pixels])


def patch_head(checkpoint: Checkpoint) -> tuple[Floats, Floats]:
    """The (d, width) weights and the bias that take a normalised token of the last attention into the text's space.

    It is what that attention would pass on if it looked at this token alone (Zhou and others, 2022). The MLP after it
    is left out: it is most of the cost, and ranks no better.
    """
    layers, siglip = Layers(*_image_layers(checkpoint)), _is_siglip(checkpoint)
    attention = "attn_pool" if siglip else f"blocks.{_BLOCKS - 1}.attn"
    outer, shift = layers.pair(f"{attention}.proj")
    values, bias = (part[-len(outer) :] for part in layers.pair(f"{attention}.{'kv' if siglip else 'qkv'}"))
    head = np.column_stack([outer @ values, outer @ bias + shift])
    if not siglip:
        head = (layers.weights["proj"].T * layers.weights["ln_post.weight"]) @ (head - head.mean(axis=0))
    return head[:, :-1], head[:, -1]


def calibration_graph(checkpoint: Checkpoint) -> tuple[Any, list[str]]:
    """The float tower, giving the (minimum, maximum, mean) of every input channel of each of the named layers."""
    layers = Layers(*_image_layers(checkpoint))
    pixels, _, _ = _image_tower(checkpoint, layers)
    statistics = [
        op.concat([reduce(x, ints(0, 1), True) for reduce in (op.reduce_min, op.reduce_max, op.reduce_mean)], 0)
        for x in layers.inputs.values()
    ]
    return ov.Model(statistics, [pixels]), list(layers.inputs)


def _image_tower(checkpoint: Checkpoint, layers: Layers) -> tuple[Node, Node, Node]:
    """Its input, the embedding, and the patches' tokens as they enter the last attention."""
    framing, weights, siglip = Framing.from_checkpoint(checkpoint), layers.weights, _is_siglip(checkpoint)
    pixels = op.parameter([-1, framing.side, framing.side, 3], np.uint8)
    if siglip:
        positions = weights["pos_embed"][0]
        x = op.add(_patches(pixels, framing, *layers.pair("patch_embed.proj")), floats(positions))
    else:
        positions, token = weights["positional_embedding"].copy(), weights["class_embedding"]
        positions[0] += token
        x = _patches(pixels, framing, weights["conv1.weight"], np.zeros_like(token))
        x = layers.norm(op.add(op.pad(x, ints(0, 1, 0), ints(0, 0, 0), "constant"), floats(positions)), "ln_pre")
    for block in range(_BLOCKS):
        before = x
        # CLIP reads only the class token, so its last block has no need to update the others.
        x = layers.feed_forward(layers.attention(x, block, None, first_only=not siglip and block == _BLOCKS - 1), block)
    if siglip:
        x = _attention_pool(tokens := layers.norm(x, "norm"), layers)
    else:
        tokens = layers.norm(op.slice(before, ints(1), ints(len(positions)), ints(1), ints(1)), f"blocks.{block}.norm1")
        x = op.matmul(layers.norm(x, "ln_post"), floats(weights["proj"]), False, False)
    return pixels, op.squeeze(x, ints(1)), tokens


def _patches(pixels: Node, framing: Framing, kernel: Floats, bias: Floats) -> Node:
    """The patch embedding, with the pixel normalisation folded in. It is too sensitive for int8."""
    size = kernel.shape[-1]
    grid = framing.side // size
    rows = op.transpose(op.reshape(pixels, ints(-1, grid, size, grid, size * 3), False), ints(0, 1, 3, 2, 4))
    flat = op.convert(op.reshape(rows, ints(-1, grid * grid, size * size * 3), False), np.float32)
    kernel = kernel.transpose(0, 2, 3, 1) / np.array(framing.std)
    shift = (kernel * (128 / 255 - np.array(framing.mean))).sum(axis=(1, 2, 3))
    return affine(op.subtract(flat, floats(128)), kernel.reshape(len(kernel), -1) / 255, bias + shift)


def _attention_pool(x: Node, layers: Layers) -> Node:
    key, value = op.split(layers.linear(x, "attn_pool.kv", *layers.pair("attn_pool.kv")), 2, 2).outputs()
    weights, bias = layers.pair("attn_pool.q")
    query = floats((layers.weights["attn_pool.latent"] @ weights.T + bias) * HEAD_WIDTH**-0.5)
    x = affine(attend(query, key, value, None), *layers.pair("attn_pool.proj"))
    hidden = layers.activate(affine(layers.norm(x, "attn_pool.norm"), *layers.pair("attn_pool.mlp.fc1")))
    return op.add(x, affine(hidden, *layers.pair("attn_pool.mlp.fc2")))


def text_graph(checkpoint: Checkpoint) -> Any:
    """int64 (batch, tokens) and their `token_rows` to embeddings. A causal tower accepts rows of any length."""
    weights, siglip = _Tower(checkpoint, visual=False), _is_siglip(checkpoint)
    layers = DynamicInt8Layers(weights, *(("tanh", 1e-6) if siglip else ("quick", 1e-5)))
    positions = weights["positional_embedding"]
    ids = op.parameter([-1, len(positions) if siglip else -1], np.int64)
    used = op.range(np.int64(0), op.gather(op.shape_of(ids), 1, 0), np.int64(1), "i64")
    words = op.parameter([-1, len(positions) if siglip else -1, positions.shape[1]], np.float32)
    x = op.add(words, op.gather(floats(positions), used, 0))
    future = floats(np.triu(np.full((len(positions),) * 2, -1e9), 1))
    mask = None if siglip else op.gather(op.gather(future, used, 0), used, 1)
    for block in range(_BLOCKS):
        x = layers.feed_forward(layers.attention(x, block, mask), block)
    if siglip:
        x = affine(layers.norm(op.gather(x, len(positions) - 1, 1), "ln_final"), *layers.pair("text_projection"))
    else:
        ends = op.topk(op.convert(ids, np.int32), 1, 1, "max", "value").output(1)
        x = layers.norm(op.squeeze(op.gather(x, ends, 1, 1), ints(1)), "ln_final")
        x = op.matmul(x, floats(weights["text_projection"]), False, False)
    return ov.Model([x], [ids, words])


def token_rows(checkpoint: Checkpoint, ids: NDArray[np.int64]) -> Floats:
    """Read from the checkpoint on demand. In the graph, SigLIP2's table would cost a second and a gigabyte to load."""
    distinct, places = np.unique(ids, return_inverse=True)
    with safe_open(checkpoint.weights, "np") as file:
        table = file.get_slice("text." * _is_siglip(checkpoint) + "token_embedding.weight")
        return np.concatenate([table[id_ : id_ + 1] for id_ in distinct.tolist()])[places.reshape(ids.shape)]
