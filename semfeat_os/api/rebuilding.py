"""Making a preset's package data again. It is for those who change the vocabulary or the encoder."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PIL import Image

from semfeat_os.concepts.building import rebuild_shipped
from semfeat_os.encoders.calibration import calibrate
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.encoders.presets import PRESETS
from semfeat_os.errors import PictureError, SourceError, UsageError
from semfeat_os.pictures.decode import decode
from semfeat_os.records import Failure, Progress, no_progress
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
