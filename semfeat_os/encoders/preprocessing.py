"""Turning pictures and text into a model's inputs, as open_clip does, without torch."""

import json
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from semfeat_os.encoders.checkpoints import Checkpoint, require_torch
from semfeat_os.errors import ModelError

_OPENAI_MEAN = (0.48145466, 0.4578275, 0.40821073)
_OPENAI_STD = (0.26862954, 0.26130258, 0.27577711)
_CANONICAL = str.maketrans("_", " ", string.punctuation.replace("_", ""))


Window = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture."""
WHOLE: Window = (0, 0, 1, 1)
PANORAMA = 1.9
"""The ratio of sides from which a picture is never cropped, and is seen in stretches too. Each costs a pass."""
MOST_STRETCHES = 8


@dataclass(frozen=True)
class Framing:
    """How a model wants its pictures."""

    side: int
    mode: str
    resample: Image.Resampling
    mean: Sequence[float]
    std: Sequence[float]

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> "Framing":
        side = checkpoint.config["model_cfg"]["vision_cfg"].get("image_size", 224)
        if not isinstance(side, int):
            raise ModelError(f"The model {checkpoint.name} takes pictures of {side}; only square inputs are supported.")
        config = checkpoint.config.get("preprocess_cfg", {})
        return cls(
            side,
            config.get("resize_mode", "shortest"),
            Image.Resampling.BILINEAR if config.get("interpolation") == "bilinear" else Image.Resampling.BICUBIC,
            config.get("mean", _OPENAI_MEAN),
            config.get("std", _OPENAI_STD),
        )

    def pixels(self, image: Image.Image) -> NDArray[np.uint8]:
        """An RGB picture as (side, side, 3). Mean and deviation are applied inside the model."""
        size = (self.side, self.side)
        if self._squashes(image.size):
            return np.asarray(image.resize(size, self.resample))
        if self.mode == "longest":
            scale = self.side / max(image.size)
            inner = image.resize(
                (max(1, round(image.width * scale)), max(1, round(image.height * scale))), self.resample
            )
            padded = Image.new("RGB", size)
            padded.paste(inner, ((self.side - inner.width) // 2, (self.side - inner.height) // 2))
            return np.asarray(padded)
        (left, right), (top, bottom) = (self._centre(length, min(image.size)) for length in image.size)
        return np.asarray(image.resize(size, self.resample, box=(left, top, right, bottom)))

    def window(self, size: tuple[int, int]) -> Window:
        """What `pixels` shows of a picture of this width and height."""
        if self._squashes(size):
            return WHOLE
        width, height = ((max if self.mode == "longest" else min)(size) / length for length in size)
        return (1 - width) / 2, (1 - height) / 2, (1 + width) / 2, (1 + height) / 2

    def stretches(self, image: Image.Image) -> list[tuple[NDArray[np.uint8], Window]]:
        """A panorama from end to end, in parts that are about square. None for another picture."""
        if (ratio := max(image.size) / min(image.size)) < PANORAMA:
            return []
        count = min(math.ceil(ratio - 0.25), MOST_STRETCHES)
        spans = [(at / count, (at + 1) / count) for at in range(count)]
        windows: list[Window] = [(a, 0, b, 1) if image.width > image.height else (0, a, 1, b) for a, b in spans]
        boxes = ((a * image.width, b * image.height, c * image.width, d * image.height) for a, b, c, d in windows)
        parts = (np.asarray(image.resize((self.side, self.side), self.resample, box=box)) for box in boxes)
        return list(zip(parts, windows, strict=True))

    def _squashes(self, size: tuple[int, int]) -> bool:
        return self.mode == "squash" or (self.mode != "longest" and max(size) >= PANORAMA * min(size))

    def _centre(self, length: int, shortest: int) -> tuple[float, float]:
        """The source span that resizing and then cropping would keep, so that only that part is resampled."""
        resized = self.side * length // shortest
        start = round((resized - self.side) / 2)
        return start * length / resized, min(length, (start + self.side) * length / resized)


class Tokenizer:
    """Text to rows of token ids, cut and padded to the model's context."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        import tokenizers

        config = checkpoint.config["model_cfg"]["text_cfg"]
        self.length: int = config.get("context_length", 77)
        self._canonical = config.get("tokenizer_kwargs", {}).get("clean") == "canonicalize"
        self._pad = 0
        self._fast = None
        if (checkpoint.folder / "tokenizer.json").is_file():
            self._fast = tokenizers.Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json")).compile()
            if "hf_tokenizer_name" in config:
                pad = json.loads((checkpoint.folder / "tokenizer_config.json").read_bytes())["pad_token"]
                self._pad = self._fast.encode(
                    pad if isinstance(pad, str) else pad["content"], add_special_tokens=False
                ).ids[0]
        elif "hf_tokenizer_name" in config:
            raise ModelError(f"The model {checkpoint.name} needs the tokenizer.json of {config['hf_tokenizer_name']}.")
        else:
            require_torch(f"Without its tokenizer.json, the model {checkpoint.name}")

    def __call__(self, texts: Sequence[str]) -> NDArray[np.int64]:
        if self._fast is None:
            import open_clip

            return np.asarray(open_clip.tokenize(list(texts), self.length))
        rows = np.full((len(texts), self.length), self._pad, np.int64)
        for row, text in zip(rows, texts, strict=True):
            ids = self._fast.encode(
                " ".join(text.translate(_CANONICAL).lower().split()) if self._canonical else text
            ).ids
            kept = [*ids[:-1][: self.length - 1], ids[-1]]
            row[: len(kept)] = kept
        return rows
