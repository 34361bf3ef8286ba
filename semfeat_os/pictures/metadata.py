"""The words, date and place that photographers and cameras write into a picture's XMP, IPTC and EXIF blocks."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring
from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from semfeat_os.errors import PictureError
from semfeat_os.pictures.decode import open_picture
from semfeat_os.records import Json
from semfeat_os.sources.dates import date_readings
from semfeat_os.sources.text import decoded

MAX_TEXT = 10_000
MAX_TAGS = 500
_BOILERPLATE = re.compile(
    r"(konica )?(\w+ )?digital (still )?(camera|image)|(sony|minolta) dsc|lead technologies.*|file written by .*"
    r"|<(\w+ )?digimax.*|<samsung.*|<kenox.*|samsung( csc| camera pictures)?|exif_jpeg\w*|dcim[\\/].*|created with gimp"
    r"|(dsc|img|dscn|pict|p)[_-]?\d+(\.\w+)?|default|untitled|unknown|screenshot|my beautiful picture|[\W_]*",
    re.IGNORECASE,
)
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")

_DATASETS = {"title": 5, "tags": 25, "creator": 80, "credit": 110, "copyright": 116, "caption": 120}
_HEADLINE, _DATE, _TIME = 105, 55, 60

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PROPERTIES = {
    "caption": (_DC + "description",),
    "title": (_DC + "title", _PHOTOSHOP + "Headline"),
    "tags": (_DC + "subject",),
    "creator": (_DC + "creator",),
    "credit": (_PHOTOSHOP + "Credit",),
    "copyright": (_DC + "rights",),
    "taken": (_EXIF + "DateTimeOriginal", _PHOTOSHOP + "DateCreated"),
}


def read_metadata(data: bytes, gps: bool = False) -> Json:
    """Any of `caption`, `title`, `tags`, `taken`, `creator`, `credit`, `copyright` and, if asked for, `gps`.

    Editors keep XMP current, so its words win over IPTC's and those over EXIF's; the date and place are the camera's
    where it gave them. Whatever is damaged is left out.
    """
    try:
        image = open_picture(data)
    except PictureError:
        return {}
    xmp, iptc, exif = (_undamaged(reader, image) for reader in (xmp_values, iptc_values, exif_values))
    if not (xmp or iptc or exif):
        return {}
    found: Json = {}
    for name in ("caption", "title", "creator", "credit", "copyright"):
        texts = (_clean(text) for block in (xmp, iptc, exif) for text in block.get(name, ()))
        found[name] = next((text for text in texts if not _BOILERPLATE.fullmatch(text)), None)
    tags = (_clean(tag) for block in (xmp, iptc, exif) for tag in block.get("tags", ()))
    found["tags"] = list(dict.fromkeys(filter(None, tags)))[:MAX_TAGS]
    found["taken"] = _taken(_clean(text) for block in (exif, xmp, iptc) for text in block.get("taken", ()))
    if gps:
        found["gps"] = next(filter(None, (_position(block.get("gps")) for block in (exif, xmp))), None)
    return {name: value for name, value in found.items() if value}


def _undamaged(reader: Callable[[Image.Image], Json], image: Image.Image) -> Json:
    try:
        return reader(image)
    except Exception:  # Damaged blocks make Pillow and the XML parser raise nearly anything.
        return {}


def _clean(text: str) -> str:
    return _CONTROLS.sub("", text[:MAX_TEXT].partition("\0")[0]).strip()


def _taken(texts: Iterable[str]) -> str | None:
    """The first date, unless another is days earlier: a scanner or a camera that copies a print writes its own day."""
    # IPTC and EXIF write zeros for a month or day that is not known.
    known = (re.sub(r"^(\d{4})[-:]?(?:00|(\d\d))[-:]?00\b.*", r"\1-\2", text.replace("00T", "00 ")) for text in texts)
    dates = [period for text in known if (period := date_readings(text.rstrip("-")).get("ymd"))]
    if not dates:
        return None
    chosen = next((each for each in dates if each.end + timedelta(days=1) < dates[0].start), dates[0])
    return re.sub(r"\.\d+", "", chosen.iso)


def _position(degrees: Any) -> Json | None:
    """Cameras without a fix write zeros."""
    if degrees and any(degrees) and abs(degrees[0]) <= 90 and abs(degrees[1]) <= 180:
        return {"lat": round(degrees[0], 6), "lon": round(degrees[1], 6)}
    return None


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
        # DateTimeDigitized, like XMP's CreateDate, is the day of the scan.
        values["taken"] = [taken + _text(shot.get(Base.OffsetTimeOriginal)), taken]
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
    """Pillow gives the bytes as Latin-1, whatever they are."""
    raw = value.encode("latin-1") if isinstance(value, str) else value
    return decoded(raw.partition(b"\0")[0], "replace") if isinstance(raw, bytes) else ""


def _windows_text(value: Any) -> str:
    return value.decode("utf-16-le", errors="replace") if isinstance(value, bytes) else ""


def iptc_values(image: Image.Image) -> Json:
    """Each field's candidate texts, best first."""
    block = IptcImagePlugin.getiptcinfo(image)  # type: ignore[arg-type]
    if not block:
        return {}

    def texts(dataset: int) -> list[str]:
        found = block.get((2, dataset))
        return [_text(raw) for raw in (found if isinstance(found, list) else [found]) if raw]

    values = {name: texts(dataset) for name, dataset in _DATASETS.items()}
    values["title"] += texts(_HEADLINE)
    values["taken"] = [f"{day}T{time}" for day in texts(_DATE)[:1] for time in texts(_TIME)[:1]] + texts(_DATE)
    return values


def xmp_values(image: Image.Image) -> Json:
    """Each field's candidate texts, best first, and `gps` as (latitude, longitude)."""
    packet = image.info.get("xmp")
    if not packet:
        return {}
    packet = packet.encode() if isinstance(packet, str) else packet
    root = fromstring(packet[packet.find(b"<") : packet.rfind(b">") + 1])
    # Deeper descriptions are about other things, such as the files that a collage was made from.
    descriptions = [description for rdf in root.iter(_RDF + "RDF") for description in rdf]
    values: Json = {
        field: [text for name in names for text in _texts(descriptions, name)] for field, names in _PROPERTIES.items()
    }
    with suppress(IndexError, ValueError):
        angles = (_texts(descriptions, _EXIF + name)[0].strip() for name in ("GPSLatitude", "GPSLongitude"))
        values["gps"] = tuple(signed_degrees(a[:-1].split(","), a[-1]) if a[-1].isalpha() else float(a) for a in angles)
    return values


def _texts(descriptions: list[Element], name: str) -> list[str]:
    texts = [description.attrib[name] for description in descriptions if name in description.attrib]
    for element in (child for description in descriptions for child in description if child.tag == name):
        items = sorted(element.iter(_RDF + "li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
        texts += [item.text for item in items or [element] if item.text]
    return texts
