"""Pictures and text to unit-length embeddings, by the fastest path that this machine has."""

import platform
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from semfeat_os.arrays import Floats, unit
from semfeat_os.encoders import towers
from semfeat_os.encoders.checkpoints import GET_TORCH, PRESETS, Checkpoint, canonical_name, has_torch, require_torch
from semfeat_os.encoders.engine import Runner, stored_graph, weight_limit
from semfeat_os.encoders.preprocessing import Framing, Tokenizer
from semfeat_os.errors import ModelError
from semfeat_os.records import Progress, no_progress
from semfeat_os.settings import cores

CONVERSION = 2
"""Part of the cached graphs' names. Raise it when the towers or their calibration change."""

_TEXT_BATCH = 16
_ACCELERATOR_BATCH = 16
_AGREEMENT = 0.95
"""The least cosine between an accelerator's embedding and the CPU's. int8 costs under 0.03, and a fault far more."""

ImageRunner = Callable[[NDArray[np.uint8]], list[Floats]]


@dataclass(frozen=True, slots=True)
class Embedded:
    whole: Floats
    """(d,) Of unit length."""
    patches: Floats | None = None
    """(rows x columns, d) in the same space, from the same pass. Only the presets give them."""


class Encoder:
    """One open_clip model. Each tower is converted once, loaded on first use, and safe to call from any thread."""

    def __init__(
        self, checkpoint: Checkpoint, device: str = "auto", threads: int | None = None, progress: Progress = no_progress
    ) -> None:
        self.checkpoint = checkpoint
        self.framing = Framing.from_checkpoint(checkpoint)
        self.threads = threads or cores()
        self._device = device
        self._progress = progress
        self._loaded: dict[str, Any] = {}
        self._loading = threading.RLock()

    @classmethod
    def from_name(
        cls, model: str, device: str = "auto", threads: int | None = None, progress: Progress = no_progress
    ) -> "Encoder":
        """`model` is `best`, `fast`, `hf-hub:OWNER/NAME`, `ARCHITECTURE:WEIGHTS` or a folder."""
        return cls(Checkpoint.from_name(canonical_name(model), progress), device, threads, progress)

    @property
    def device(self) -> str:
        """Where batches of pictures are to be encoded. Text and single pictures always are on the CPU."""
        return self._choice()[0]

    def encode_pixels(self, pixels: Sequence[NDArray[np.uint8]]) -> list[Embedded]:
        """From `framing.pixels`. For throughput: a call uses one core, so call it from `threads` threads."""
        batch, runner = self._once("many pictures", lambda: self._batch_runner(pixels[0]))
        padded = [*pixels, *[pixels[-1]] * (-len(pixels) % batch)]
        outputs = (runner(np.stack(padded[start : start + batch])) for start in range(0, len(padded), batch))
        return [each for output in outputs for each in _embedded(output)][: len(pixels)]

    def encode_image(self, image: Image.Image) -> Embedded:
        """One RGB picture. For latency: a call uses every core, which is sooner than moving a model to a GPU."""
        return self._encode_alone(self.framing.pixels(image))

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(n, d). Text past the model's context is ignored."""
        tokenizer, runner = self._once("text", self._text_tower)
        ids = tokenizer(texts)
        preset = PRESETS.get(self.checkpoint.name)
        if preset and preset.causal:
            ids = ids[:, : ids.argmax(axis=1).max() + 1]
        batches = [np.ascontiguousarray(ids[start : start + _TEXT_BATCH]) for start in range(0, len(ids), _TEXT_BATCH)]
        if preset:
            rows = [runner(batch, towers.token_rows(self.checkpoint, batch))[0] for batch in batches]
        else:
            rows = [runner(batch)[0] for batch in batches]
        return unit(np.concatenate(rows))

    def _once(self, name: str, load: Callable[[], Any]) -> Any:
        if name not in self._loaded:
            with self._loading:
                if name not in self._loaded:
                    self._loaded[name] = load()
        return self._loaded[name]

    def _choice(self) -> tuple[str, str | None]:
        return self._once("device", lambda: _choose_device(self._device))

    def _encode_alone(self, pixels: NDArray[np.uint8]) -> Embedded:
        return _embedded(self._once("one picture", lambda: self._cpu_runner(1, 1))(np.stack([pixels])))[0]

    def _batch_runner(self, first: NDArray[np.uint8]) -> tuple[int, ImageRunner]:
        device, reason = self._choice()
        if device != "cpu":
            try:
                return _ACCELERATOR_BATCH, self._checked_accelerator(device, first)
            except RuntimeError as error:
                reason = f"the device {device} failed its check: {str(error).strip().splitlines()[0]}"
        if reason:
            self._progress(f"Using the CPU, since {reason}", 0, None)
        preset = PRESETS.get(self.checkpoint.name)
        batch = preset.batch if preset else 4
        return batch, self._cpu_runner(batch, self.threads)

    def _checked_accelerator(self, device: str, pixels: NDArray[np.uint8]) -> ImageRunner:
        """Half precision overflows on some devices and drivers, which would fill an index with noise."""
        from semfeat_os.encoders.torch_towers import HalfPrecisionRunner

        runner, ours = HalfPrecisionRunner(self.checkpoint, device), self._encode_alone(pixels)
        theirs = _embedded(runner(np.stack([pixels] * 2)))[0]
        cosines = [theirs.whole @ ours.whole]
        if ours.patches is not None and theirs.patches is not None:
            cosines.append((unit(ours.patches) * unit(theirs.patches)).sum(axis=1).mean())
        if not (least := np.min(cosines)) >= _AGREEMENT:
            raise RuntimeError(f"its embedding has a cosine of {least:.2f} with the CPU's.")
        return runner

    def _cpu_runner(self, batch: int, streams: int) -> ImageRunner:
        graph = self._graph(f"image-{weight_limit()}", lambda builder: builder.image_graph(self.checkpoint))
        graph.reshape([batch, self.framing.side, self.framing.side, 3])
        return Runner(graph, streams, self.threads, exact=self.checkpoint.name not in PRESETS)

    def _text_tower(self) -> tuple[Tokenizer, Runner]:
        with ThreadPoolExecutor(1) as pool:
            graph = self._graph("text", lambda builder: builder.text_graph(self.checkpoint))
            runner = pool.submit(Runner, graph, 1, self.threads, exact=True)
            return Tokenizer(self.checkpoint), runner.result()

    def _graph(self, name: str, build: Callable[[Any], Any]) -> Any:
        def convert() -> Any:
            self._progress(f"Converting the model {self.checkpoint.name} for this CPU (once)", 0, None)
            if self.checkpoint.name in PRESETS:
                return build(towers)
            require_torch(f"The model {self.checkpoint.name}")
            from semfeat_os.encoders import torch_towers

            return build(torch_towers)

        return stored_graph(self.checkpoint.converted / f"{name}-v{CONVERSION}.xml", convert)


def _embedded(outputs: list[Floats]) -> list[Embedded]:
    return [Embedded(unit(whole), *patches) for whole, *patches in zip(*outputs, strict=True)]


def _choose_device(wanted: str) -> tuple[str, str | None]:
    """The device, and why it is the CPU if the machine seems to have a GPU."""
    # Asking torch takes seconds, so it is asked only where an accelerator is plausible.
    plausible = shutil.which("nvidia-smi") or (sys.platform == "darwin" and platform.machine() == "arm64")
    if wanted == "cpu" or (wanted == "auto" and not plausible):
        return "cpu", None
    if wanted == "auto" and not has_torch():
        return "cpu", f"a GPU needs PyTorch. {GET_TORCH}"
    require_torch(f"The device {wanted}")
    from semfeat_os.encoders.torch_towers import accelerators

    usable = accelerators()
    if wanted == "auto":
        return (usable[0], None) if usable else ("cpu", "PyTorch finds no GPU that it can use. Check the driver.")
    if wanted.partition(":")[0] not in usable:
        raise ModelError(f"The device {wanted!r} is not available here. Choose from: {', '.join([*usable, 'cpu'])}.")
    return wanted, None
