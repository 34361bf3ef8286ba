"""Reads a picture's EXIF block."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from semfeat_os.records import Json


def exif_values(image: Image.Image) -> Json:
    """Each field's candidate texts, best first, and `gps` as (latitude, longitude)."""
    # PNG's own `getexif` would decode all of the pixels to look behind them.
    exif = Image.Image.getexif(image)
    if not exif:
        return {}
    description, make, model = (_text(exif.get(t)).strip(" \0") for t in (Base.ImageDescription, Base.Make, Base.Model))
    names_the_camera = description in (make, model, f"{make} {model}")
    values: Json = {
        "caption": ["" if names_the_camera else description, _windows_text(exif.get(Base.XPComment))],
        "title": [_windows_text(exif.get(Base.XPTitle))],
        "tags": _windows_text(exif.get(Base.XPKeywords)).split(";"),
        "creator": [_text(exif.get(Base.Artist))],
        "copyright": [_text(exif.get(Base.Copyright))],
    }
    # Damage in one directory leaves the others readable.
    with suppress(Exception):
        shot = exif.get_ifd(IFD.Exif)
        taken = _text(shot.get(Base.DateTimeOriginal))
        offset, digitised = _text(shot.get(Base.OffsetTimeOriginal)), _text(shot.get(Base.DateTimeDigitized))
        values["taken"] = [taken + offset, taken, digitised]
    with suppress(Exception):
        place = exif.get_ifd(IFD.GPSInfo)
        values["gps"] = (
            signed_degrees(place[GPS.GPSLatitude], place[GPS.GPSLatitudeRef]),
            signed_degrees(place[GPS.GPSLongitude], place[GPS.GPSLongitudeRef]),
        )
    return values


def signed_degrees(parts: Iterable[Any], hemisphere: str) -> float:
    """From degrees, minutes and seconds."""
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    return -degrees if hemisphere.upper().startswith(("S", "W")) else degrees


def _text(value: Any) -> str:
    """Pillow gives the bytes as Latin-1, and programs write UTF-8."""
    raw = value.encode("latin-1") if isinstance(value, str) else value
    return raw.decode(errors="replace") if isinstance(raw, bytes) else ""


def _windows_text(value: Any) -> str:
    return value.decode("utf-16-le", errors="replace") if isinstance(value, bytes) else ""
