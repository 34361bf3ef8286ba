"""The original towers as torch modules, for accelerators and for tracing."""

import threading
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from semfeat_os.encoders.checkpoints import Checkpoint
from semfeat_os.encoders.preprocessing import Framing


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

    def __call__(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        with self._turn, torch.inference_mode(), torch.autocast(self._device.type, dtype=torch.float16):
            return [self._tower(torch.from_numpy(pixels).to(self._device)).float().cpu().numpy()]


def accelerators() -> list[str]:
    """The kinds of device that torch can use here, the better first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [kind for kind, usable in present.items() if usable]
