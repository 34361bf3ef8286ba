"""The built-in bank of a model: shipped for the presets, and built once for any other."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from PIL import Image, ImageOps

from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import Floats, Frame
from semfeat_os.concepts.shipped import shipped_bank, shipped_path
from semfeat_os.encoders.presets import PRESETS
from semfeat_os.pictures.decode import decode
from semfeat_os.records import Progress
from semfeat_os.settings import sample_dir, write_whole
from semfeat_os.vocabulary.entries import Concept

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

_STEP = 128


def prompt(name: str) -> str:
    return f"a photo of {name}."


def builtin_bank(encoder: "Encoder", progress: Progress) -> Bank:
    if encoder.checkpoint.name in PRESETS:
        return shipped_bank(encoder.checkpoint.name)
    vocabulary = shipped_bank("fast")
    path = encoder.checkpoint.converted / f"{vocabulary.identity}.bank"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_whole(path, build_bank(encoder, list(vocabulary.lexicon), _sample_views(), progress).encoded)
    return Bank.from_file(path)


def rebuild_shipped(encoder: "Encoder", background: Iterator[Image.Image], progress: Progress) -> Path:
    """Rewrites a preset's bank from the word lists, WordNet and a thousand or so diverse photos."""
    from semfeat_os.vocabulary.build import build_vocabulary

    path = shipped_path(encoder.checkpoint.name)
    write_whole(path, build_bank(encoder, build_vocabulary(), background, progress).encoded)
    return path


def build_bank(
    encoder: "Encoder", concepts: Sequence[Concept], background: Iterator[Image.Image], progress: Progress
) -> Bank:
    images = np.stack([encoder.encode_image(image) for image in background])
    texts = embed_names(encoder, [concept.name for concept in concepts], progress)
    return Bank.from_texts(encoder.checkpoint.identity, Frame.fit(texts, images), concepts, texts)


def embed_names(encoder: "Encoder", names: Sequence[str], progress: Progress) -> Floats:
    parts = []
    for start in range(0, len(names), _STEP):
        parts.append(encoder.encode_texts([prompt(name) for name in names[start : start + _STEP]]))
        progress("Embedding concept names", start + len(parts[-1]), len(names))
    return np.concatenate(parts)


def _sample_views() -> Iterator[Image.Image]:
    """The sample photos, whole and in parts. The user's own would do worse: a dog archive's mean would hide dogs."""
    for path in sorted(sample_dir().glob("*.jpg")):
        image = decode(path.read_bytes(), 448)
        yield ImageOps.mirror(image)
        yield image
        width, height = image.size
        for left, top in ((0, 0), (width // 3, 0), (0, height // 3), (width // 3, height // 3)):
            yield image.crop((left, top, left + width * 2 // 3, top + height * 2 // 3))
