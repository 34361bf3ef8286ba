"""The words, names, date and place that photographers and cameras write into a picture's XMP, IPTC and EXIF blocks."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from PIL import Image, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from semfeat_os.errors import PictureError
from semfeat_os.pictures.decode import open_picture
from semfeat_os.pictures.foreign import Undecoded
from semfeat_os.pictures.xmp import signed_degrees, xmp_values
from semfeat_os.records import Json
from semfeat_os.sources.dates import date_readings
from semfeat_os.sources.text import composed, decoded

MAX_TEXT = 10_000
MAX_TAGS = 500
_BOILERPLATE = re.compile(
    r"(konica )?(\w+ )?digital (still )?(camera|image)|(sony|minolta) dsc|lead technologies.*|file written by .*"
    r"|<(\w+ )?digimax.*|<samsung.*|<kenox.*|samsung( csc| camera pictures)?|exif_jpeg\w*|dcim[\\/].*|created with gimp"
    r"|(dsc|img|dscn|pict|p)[_-]?\d+(\.\w+)?|default|untitled|unknown|screenshot|my beautiful picture|[\W_]*",
    re.IGNORECASE,
)
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")

_DATASETS = {
    "title": (5,),
    "headline": (105,),
    "tags": (25,),
    "places": (27, 92, 90, 95, 101),
    "creator": (80,),
    "credit": (110,),
    "copyright": (116,),
    "caption": (120,),
}
_DATE, _TIME = 55, 60

_ROOTS = {
    **dict.fromkeys(("people", "persons", "person", "who"), "people"),
    **dict.fromkeys(("places", "place", "locations", "location", "where"), "places"),
}
"""The tops of hierarchies that say what kind of name is at their ends."""
_EDITORS_OWN = ("darktable", "_digikam_internal_tags_")
_NAMELESS = ("", "unknown", "unconfirmed", "ignored")


def read_metadata(data: bytes, gps: bool = False, sidecars: Sequence[bytes] = ()) -> Json:
    """`metadata_of` an encoded picture."""
    try:
        return metadata_of(open_picture(data), gps, sidecars)
    except PictureError:
        return {}


def metadata_of(image: Image.Image, gps: bool = False, sidecars: Sequence[bytes] = ()) -> Json:
    """Any of `caption`, `title`, `headline`, `tags`, `people`, `places`, `taken`, `creator`, `credit`, `copyright`
    and, if asked for, `gps`.

    Editors keep XMP current, so its words win over IPTC's and those over EXIF's; the date and place are the camera's
    where it gave them. A sidecar wins over all. Whatever is damaged is left out.
    """
    beside = [_undamaged(xmp_values, packet) for packet in sidecars]
    xmp, iptc, exif = (
        _undamaged(xmp_values, image.info.get("xmp")),
        _undamaged(iptc_values, image),
        _undamaged(exif_values, image),
    )
    if not (blocks := [block for block in (*beside, xmp, iptc, exif) if block]):
        return {}
    found: Json = {}
    for name in ("caption", "title", "headline", "creator", "credit", "copyright"):
        texts = (_clean(text) for block in blocks for text in block.get(name, ()))
        found[name] = next((text for text in texts if not _BOILERPLATE.fullmatch(text)), None)
    if found["title"] in (None, found["headline"]):
        found["title"] = found.pop("headline")
    found |= _lists(blocks)
    dates = (
        [_clean(text) for block in group for text in block.get("taken", ())] for group in (beside, (exif, xmp, iptc))
    )
    found["taken"] = next(filter(None, map(_taken, dates)), None)
    if gps:
        found["gps"] = next(filter(None, (_position(block.get("gps")) for block in (*beside, exif, xmp))), None)
    return {name: value for name, value in found.items() if value}


def _lists(blocks: list[Json]) -> Json:
    """Every level of a hierarchical keyword is a tag."""
    found = {
        name: [_clean(text) for block in blocks for text in block.get(name, ())]
        for name in ("tags", "people", "places")
    }
    branches = [tag.split("|") for tag in found["tags"]] + [
        each for block in blocks for each in block.get("branches", ())
    ]
    levels = [[*map(_clean, branch)] for branch in branches]
    # An editor also writes the levels of its own bookkeeping as plain tags.
    hidden = {level for branch in levels if branch[0].lower() in _EDITORS_OWN for level in branch}
    found["tags"] = [level for branch in levels if branch[0] not in hidden for level in branch]
    for top, *below in levels:
        if kind := _ROOTS.get(top.lower()):
            found[kind] += below[-1:] if kind == "people" else below
    found["people"] = [name for name in found["people"] if name.lower() not in _NAMELESS]
    return {name: list(dict.fromkeys(filter(None, texts)))[:MAX_TAGS] for name, texts in found.items()}


def _undamaged(reader: Callable[[Any], Json], block: object) -> Json:
    try:
        return reader(block)
    except Exception:  # Damaged blocks make Pillow and the XML parser raise nearly anything.
        return {}


def _clean(text: str) -> str:
    return composed(_CONTROLS.sub("", text[:MAX_TEXT].partition("\0")[0]).strip())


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


def _text(value: Any) -> str:
    """Pillow gives the bytes as Latin-1, whatever they are."""
    raw = value.encode("latin-1") if isinstance(value, str) else value
    return decoded(raw.partition(b"\0")[0], "replace") if isinstance(raw, bytes) else ""


def _windows_text(value: Any) -> str:
    return value.decode("utf-16-le", errors="replace") if isinstance(value, bytes) else ""


def iptc_values(image: Image.Image) -> Json:
    """Each field's candidate texts, best first."""
    if isinstance(image, Undecoded):
        # Pillow looks for the block only in a JPEG or a TIFF.
        holder = JpegImagePlugin.JpegImageFile.__new__(JpegImagePlugin.JpegImageFile)
        holder.info, image = image.info, holder
    block = IptcImagePlugin.getiptcinfo(image)  # type: ignore[arg-type]
    if not block:
        return {}

    def texts(dataset: int) -> list[str]:
        found = block.get((2, dataset))
        return [_text(raw) for raw in (found if isinstance(found, list) else [found]) if raw]

    values = {name: [text for dataset in datasets for text in texts(dataset)] for name, datasets in _DATASETS.items()}
    values["taken"] = [f"{day}T{time}" for day in texts(_DATE)[:1] for time in texts(_TIME)[:1]] + texts(_DATE)
    return values
