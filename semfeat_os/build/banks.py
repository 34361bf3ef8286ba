"""Making a preset's package data again, for those who change the vocabulary or the encoder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from semfeat_os.arrays import Floats, unit
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import Background, build_bank, embed_names
from semfeat_os.concepts.lexicon import Concept, Lexicon
from semfeat_os.concepts.shipped import EDITION, background_path, patches_path, shipped_path
from semfeat_os.encoders.checkpoints import PRESETS, Checkpoint
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.encoders.engine import Runner
from semfeat_os.encoders.preprocessing import Framing
from semfeat_os.encoders.towers import calibration_graph, ranges_path
from semfeat_os.errors import PictureError, SourceError, UsageError
from semfeat_os.pictures.decode import decode
from semfeat_os.records import Failure, Progress, no_progress
from semfeat_os.settings import write_whole
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import count_records, read_sources

MIN_PHOTOS = 100
_CALIBRATION_PHOTOS = 400


def rebuild(preset: str, background: Path, calibrating: bool = False, progress: Progress = no_progress) -> Path:
    """Overwrites the shipped bank and background, and with `calibrating` the int8 activation ranges before them."""
    if preset not in PRESETS:
        raise UsageError(f"Only the presets ship with a bank: {', '.join(PRESETS)}. Others build theirs on first use.")
    if (count := count_records([background], SourceOptions()) or 0) < MIN_PHOTOS:
        raise SourceError(f"{background} has {count} photos. Give at least {MIN_PHOTOS} diverse ones, ideally 1,000.")
    encoder = Encoder.from_name(preset, "cpu", progress=progress)
    if calibrating:
        progress("Measuring activation ranges", 0, None)
        step = max(1, count // _CALIBRATION_PHOTOS)
        calibrate(encoder.checkpoint, islice(_images(background, encoder.framing.side), 0, None, step))
        for converted_with_old_ranges in encoder.checkpoint.converted.glob("image-*.xml"):
            converted_with_old_ranges.unlink()
    return rebuild_shipped(encoder, _images(background, encoder.framing.side), progress)


def _images(source: Path, side: int) -> Iterator[Image.Image]:
    for item in read_sources([source], SourceOptions()):
        if isinstance(item, Failure):
            raise SourceError(f"{item.image or item.id}: {item.cause}.")
        try:
            yield decode(item.picture.read(), side)
        except PictureError as error:
            raise SourceError(f"{item.picture.location}: {error}.") from error


def calibrate(checkpoint: Checkpoint, images: Iterable[Image.Image]) -> None:
    """Rewrites the shipped ranges from a few hundred diverse pictures."""
    graph, names = calibration_graph(checkpoint)
    runner, framing = Runner(graph), Framing.from_checkpoint(checkpoint)
    seen = [runner(np.stack([framing.pixels(image)])) for image in images]
    ranges = {}
    for name, per_image in zip(names, zip(*seen, strict=True), strict=True):
        low, high, mean = np.stack(per_image)[:, :, 0].transpose(1, 0, 2)
        ranges[name] = np.stack([low.min(axis=0), high.max(axis=0), mean.mean(axis=0)]).astype(np.float16)
    np.savez_compressed(ranges_path(checkpoint.name), allow_pickle=False, **ranges)


def rebuild_shipped(encoder: Encoder, background: Iterable[Image.Image], progress: Progress) -> Path:
    """Rewrites a preset's bank and statistics from the word lists, WordNet and a thousand or so diverse photos."""
    from semfeat_os.build.vocabulary import build_vocabulary

    name, wholes, patches = encoder.checkpoint.name, [], np.zeros(1)
    for embedded in map(encoder.encode_image, background):
        wholes.append(embedded.whole)
        patches = patches + unit(np.asarray(embedded.patches))
        progress("Embedding background photos", len(wholes), None)
    path, images = shipped_path(name), np.stack(wholes)
    if path.exists():
        bank = revised(Bank.from_file(path), build_vocabulary(), lambda names: embed_names(encoder, names, progress))
    else:
        bank = build_bank(encoder, build_vocabulary(), images, progress)
    write_whole(path, replace(bank, edition=EDITION).encoded)
    write_whole(background_path(name), Background.fit(images).encoded)
    np.save(patches_path(name), (patches / len(images)).astype(np.float16), allow_pickle=False)
    return path


def revised(bank: Bank, concepts: Sequence[Concept], embed: Callable[[list[str]], Floats]) -> Bank:
    """A bank of these concepts on the same frame, so that what users trained on the old one still fits."""
    if new := [concept for concept in concepts if concept.name not in bank.lexicon.positions]:
        bank = bank.plus(Bank.from_texts(bank.model, bank.frame, new, embed([concept.name for concept in new])))
    rows = bank.only([bank.lexicon.positions[concept.name] for concept in concepts])
    return replace(rows, lexicon=Lexicon.from_concepts(concepts))
