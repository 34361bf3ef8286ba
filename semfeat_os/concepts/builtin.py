"""A model's built-in bank and background: shipped for the presets, and built once for any other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from filelock import FileLock
from PIL import Image, ImageOps

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.bank import Bank, Frame
from semfeat_os.concepts.lexicon import Concept, prompt
from semfeat_os.concepts.shipped import background_path, shipped_bank
from semfeat_os.encoders.checkpoints import PRESETS, model_name
from semfeat_os.errors import FormatError
from semfeat_os.pictures.decode import decode
from semfeat_os.records import Progress
from semfeat_os.settings import sample_dir, write_whole

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


FORMAT = 1
_RANK = 128


_STEP = 128


@dataclass(frozen=True)
class Background:
    """Probabilistic PCA (Tipping and Bishop, 1999)."""

    mean: Floats
    """(d,)"""
    axes: Floats
    """(r, d) The main directions, each as long as the deviation along it."""
    noise: Floats
    """(1,) The deviation that is left, spread over all directions."""

    @classmethod
    def fit(cls, embeddings: Floats) -> "Background":
        mean = embeddings.mean(axis=0)
        _, deviations, axes = np.linalg.svd((embeddings - mean) / len(embeddings) ** 0.5, full_matrices=False)
        rank = min(_RANK, len(embeddings) // 4)
        noise = np.sqrt(np.square(deviations[rank:]).sum(keepdims=True) / len(mean))
        return cls(mean, deviations[:rank, None] * axes[:rank], noise)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """(count, d) unit embeddings of photos that never were."""
        along = random.standard_normal((count, len(self.axes)), np.float32) @ self.axes
        return unit(self.mean + along + self.noise * random.standard_normal(along.shape, np.float32))

    @property
    def encoded(self) -> bytes:
        arrays = {field.name: np.ascontiguousarray(getattr(self, field.name), np.float16) for field in fields(self)}
        return safetensors.numpy.save(arrays | {"format": np.array([FORMAT])})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Background":
        arrays = safetensors.numpy.load(data)
        if arrays["format"].item() != FORMAT:
            raise FormatError("The background statistics are from another release. Install semfeat-os again.")
        return cls(*(arrays[field.name].astype(np.float32) for field in fields(cls)))


def builtin_bank(encoder: "Encoder", progress: Progress) -> Bank:
    if encoder.checkpoint.name in PRESETS:
        return shipped_bank(encoder.checkpoint.name)
    vocabulary = shipped_bank("fast")
    path = encoder.checkpoint.converted / f"{vocabulary.identity}.bank"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            background = _embed_images(encoder, _sample_views(), progress)
            write_whole(path, build_bank(encoder, list(vocabulary.lexicon), background, progress).encoded)
    return Bank.from_file(path)


def builtin_background(bank: Bank, encoder: Callable[[], "Encoder"], progress: Progress) -> Background:
    """What photos in general look like to the bank's model. A preset's needs no encoder."""
    if (name := model_name(bank.model)) in PRESETS:
        return Background.from_bytes(background_path(name).read_bytes())
    return Background.fit(_embed_images(encoder(), _sample_views(), progress))


def build_bank(encoder: "Encoder", concepts: Sequence[Concept], images: Floats, progress: Progress) -> Bank:
    """`images` are the (m, d) embeddings of diverse photos."""
    texts = embed_names(encoder, [concept.name for concept in concepts], progress)
    return Bank.from_texts(encoder.checkpoint.identity, Frame.fit(texts, images), concepts, texts)


def embed_names(encoder: "Encoder", names: Sequence[str], progress: Progress) -> Floats:
    parts = []
    for start in range(0, len(names), _STEP):
        parts.append(encoder.encode_texts([prompt(name) for name in names[start : start + _STEP]]))
        progress("Embedding concept names", start + len(parts[-1]), len(names))
    return np.concatenate(parts)


def _embed_images(encoder: "Encoder", images: Iterable[Image.Image], progress: Progress) -> Floats:
    rows = []
    for image in images:
        rows.append(encoder.encode_image(image).whole)
        progress("Embedding background photos", len(rows), None)
    return np.stack(rows)


def _sample_views() -> Iterator[Image.Image]:
    """The sample photos, whole and in parts. The user's own would do worse: a dog archive's mean would hide dogs."""
    for path in sorted(sample_dir().glob("*.jpg")):
        image = decode(path.read_bytes(), 448)
        yield ImageOps.mirror(image)
        yield image
        width, height = image.size
        for left, top in ((0, 0), (width // 3, 0), (0, height // 3), (width // 3, height // 3)):
            yield image.crop((left, top, left + width * 2 // 3, top + height * 2 // 3))
