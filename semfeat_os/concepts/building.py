"""The built-in bank of a model: shipped for the presets, and built once for any other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from PIL import Image, ImageOps

from semfeat_os.concepts.background import Background
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.frame import Floats, Frame
from semfeat_os.concepts.lexicon import prompt
from semfeat_os.concepts.shipped import background_path, shipped_bank, shipped_path
from semfeat_os.encoders.presets import PRESETS
from semfeat_os.pictures.decode import decode
from semfeat_os.records import Progress
from semfeat_os.settings import sample_dir, write_whole
from semfeat_os.vocabulary.entries import Concept

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

_STEP = 128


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
    if bank.model in PRESETS:
        return Background.from_bytes(background_path(bank.model).read_bytes())
    return Background.fit(_embed_images(encoder(), _sample_views(), progress))


def rebuild_shipped(encoder: "Encoder", background: Iterable[Image.Image], progress: Progress) -> Path:
    """Rewrites a preset's bank and background from the word lists, WordNet and a thousand or so diverse photos."""
    from semfeat_os.vocabulary.build import build_vocabulary

    path = shipped_path(encoder.checkpoint.name)
    images = _embed_images(encoder, background, progress)
    write_whole(path, build_bank(encoder, build_vocabulary(), images, progress).encoded)
    write_whole(background_path(encoder.checkpoint.name), Background.fit(images).encoded)
    return path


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
        rows.append(encoder.encode_image(image))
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
