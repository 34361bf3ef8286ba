"""The original towers, through torch: on an accelerator, or traced into OpenVINO graphs for any other model."""

import threading
import warnings
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from semfeat_os.arrays import quantize_rows
from semfeat_os.encoders.checkpoints import PRESETS, Checkpoint
from semfeat_os.encoders.engine import ov
from semfeat_os.encoders.layers import int8_constant
from semfeat_os.encoders.preprocessing import Framing, Tokenizer
from semfeat_os.encoders.towers import patch_head
from semfeat_os.errors import ModelError


class ImageTower(torch.nn.Module):
    """uint8 (batch, side, side, 3) to embeddings."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        framing = Framing.from_checkpoint(checkpoint)
        self.visual = checkpoint.load_torch().visual
        self.register_buffer("mean", torch.tensor(framing.mean) * 255)
        self.register_buffer("std", torch.tensor(framing.std) * 255)

    def forward(self, pixels: Any) -> Any:
        return self.visual(((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2))


class TextTower(torch.nn.Module):
    """int64 (batch, context) to embeddings."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.model = checkpoint.load_torch()

    def forward(self, ids: Any) -> Any:
        return self.model.encode_text(ids)


class HalfPrecisionRunner:
    """An image tower on a torch device, called like `engine.Runner`."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._device = torch.device(device)
        self._tower = ImageTower(checkpoint).to(self._device)
        self._turn = threading.Lock()
        self._tokens: list[Any] = []
        self._head = None
        if checkpoint.name in PRESETS:
            self._head = [torch.from_numpy(part.copy()).to(self._device) for part in patch_head(checkpoint)]
            visual = self._tower.visual
            trunk = getattr(visual, "trunk", None)
            norm, first = (trunk.norm, 0) if trunk else (visual.transformer.resblocks[-1].ln_1, 1)
            norm.register_forward_hook(lambda module, inputs, tokens: self._tokens.append(tokens[:, first:]))

    def __call__(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        with self._turn, torch.inference_mode(), torch.autocast(self._device.type, dtype=torch.float16):
            outputs = [self._tower(torch.from_numpy(pixels).to(self._device))]
            if self._head:
                outputs.append(torch.nn.functional.linear(self._tokens.pop(), *self._head))
            return [each.cpu().float().numpy() for each in outputs]


def accelerators() -> list[str]:
    """The kinds of device that torch can use here, the better first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [kind for kind, usable in present.items() if usable]


def image_graph(checkpoint: Checkpoint) -> Any:
    side = Framing.from_checkpoint(checkpoint).side
    return _trace(checkpoint, ImageTower(checkpoint), torch.zeros((2, side, side, 3), dtype=torch.uint8))


def text_graph(checkpoint: Checkpoint) -> Any:
    return _trace(checkpoint, TextTower(checkpoint), torch.from_numpy(Tokenizer(checkpoint)(["a", "a photo"])))


def _trace(checkpoint: Checkpoint, tower: Any, example: Any) -> Any:
    # The fused attention kernel is one opaque operation, which has no conversion.
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.export.export(tower, (example,), dynamic_shapes=[{0: torch.export.Dim.AUTO}])
            graph = ov.convert_model(program)
    except Exception as error:
        raise ModelError(f"The model {checkpoint.name} cannot be converted for the CPU: {error}") from error
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "MatMul" and node.get_attributes()["transpose_b"]:
            source = node.input_value(1).get_node()
            if source.get_type_name() == "Constant" and len(source.shape) == 2:
                node.input(1).replace_source_output(int8_constant(*quantize_rows(np.array(source.data))).output(0))
    return graph
