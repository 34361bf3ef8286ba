"""Records that a program gives as dicts, whose pictures may be bytes or Pillow images."""

import hashlib
import io
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from semfeat_os.errors import PictureError
from semfeat_os.records import Failure, Gap, Picture, Record
from semfeat_os.sources.columns import Columns, as_text
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.rows import json_safe
from semfeat_os.sources.taken import with_iso_dates

if TYPE_CHECKING:
    from PIL import Image

PROGRAM = "(Python)"
"""The name of the source that all dicts are from."""
_HELD_BYTES = 2**18
"""A run reads hundreds of records ahead, so larger pictures wait in temporary files."""
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


class BytesPicture:
    def __init__(self, data: bytes) -> None:
        self.location = f"sha256:{hashlib.sha256(data).hexdigest()[:32]}"
        self._held: bytes | Path = data
        if len(data) > _HELD_BYTES:
            with tempfile.NamedTemporaryFile(prefix="semfeat-", delete=False) as file:
                self._held = Path(file.name)
                weakref.finalize(self, self._held.unlink, missing_ok=True)
                file.write(data)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return BytesPicture, (self.read(),)

    def version(self) -> str:
        return self.location

    def read(self) -> bytes:
        return self._held if isinstance(self._held, bytes) else self._held.read_bytes()


def image_bytes(image: "Image.Image") -> bytes:
    """Its present pixels as a file, without loss and with its orientation, colour profile and XMP."""
    from PIL import PngImagePlugin

    file = io.BytesIO()
    try:
        image.load()
        if image.mode in _PNG_MODES:
            texts = PngImagePlugin.PngInfo()
            if xmp := image.info.get("xmp"):
                texts.add_itxt("XML:com.adobe.xmp", xmp)
            image.save(file, "PNG", compress_level=0, exif=image.info.get("exif") or image.getexif(), pnginfo=texts)
        else:
            kept = image if image.mode in ("CMYK", "F", "LAB") or image.mode.startswith("I") else image.convert("RGBA")
            kept.save(file, "TIFF", compression="raw", exif=image.getexif())
    except Exception as error:  # Each of Pillow's decoders raises its own kinds.
        raise PictureError(f"the image is closed, empty or damaged: {error}") from error
    return file.getvalue()


def dict_records(rows: Iterable[Any], options: SourceOptions) -> Iterator[Record | Failure]:
    columns, locator = Columns(options), Locator.trusted(".", options)
    items = (_record(f"{PROGRAM}:{number}", row, columns, locator) for number, row in enumerate(rows, start=1))
    return with_iso_dates(items, PROGRAM)


def _record(place: str, row: Any, columns: Columns, locator: Locator) -> Record | Failure:
    if not isinstance(row, Mapping):
        return Gap(place, "", f"it is {type(row).__name__}, among dicts; give sources and dicts in separate calls")
    given = columns.respell({str(name): value for name, value in row.items()})
    image = given.pop(columns.image, None)
    values = {name: value for name, value in json_safe(given).items() if value is not None}
    try:
        orjson.dumps(values)
    except TypeError as error:
        return Gap(place, "", f"its values cannot be stored as JSON: {error}")
    try:
        picture = given_picture(image, columns.image, locator)
    except PictureError as error:
        id_ = as_text(values.get(columns.id))
        return (Failure if id_ else Gap)(id_ or place, "", str(error), columns.fields(values))
    return columns.record(values, picture, path=locator.below(picture))


def given_picture(image: object, column: str, locator: Locator) -> Picture:
    from PIL import Image

    if isinstance(image, str | os.PathLike) and (location := os.fsdecode(image).strip()):
        return locator.picture(location)
    if isinstance(image, bytes | bytearray | memoryview):
        return BytesPicture(bytes(image))
    if isinstance(image, Image.Image):
        return BytesPicture(image_bytes(image))
    raise PictureError(f"{column!r} holds no path, URL, bytes or Pillow image, but {type(image).__name__}")
