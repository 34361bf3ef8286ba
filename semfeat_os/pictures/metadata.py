"""The words, date and place that photographers and cameras write into a picture."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from PIL import Image

from semfeat_os.errors import PictureError
from semfeat_os.pictures.exif import exif_values
from semfeat_os.pictures.formats import open_picture
from semfeat_os.pictures.iptc import iptc_values
from semfeat_os.pictures.xmp import xmp_values
from semfeat_os.records import Json

MAX_TEXT = 10_000
MAX_TAGS = 500
_BOILERPLATE = re.compile(
    r"(konica )?(\w+ )?digital (still )?(camera|image)|(sony|minolta) dsc|lead technologies.*|file written by .*"
    r"|<(\w+ )?digimax.*|<samsung.*|<kenox.*|samsung( csc| camera pictures)?|exif_jpeg\w*|dcim[\\/].*|created with gimp"
    r"|(dsc|img|dscn|pict|p)[_-]?\d+(\.\w+)?|default|untitled|unknown|screenshot|my beautiful picture|[\W_]*",
    re.IGNORECASE,
)
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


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
    times = (_iso_time(_clean(text)) for block in (exif, xmp, iptc) for text in block.get("taken", ()))
    found["taken"] = next(filter(None, times), None)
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


def _iso_time(text: str) -> str | None:
    text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
    try:
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text).replace(microsecond=0)
    except ValueError:
        return None
    # OpenSearch refuses offsets past 18 hours, and with them the whole record.
    offset = moment.utcoffset() if isinstance(moment, datetime) else None
    return None if offset and abs(offset.total_seconds()) > 18 * 3600 else moment.isoformat()


def _position(degrees: Any) -> Json | None:
    """Cameras without a fix write zeros."""
    if degrees and any(degrees) and abs(degrees[0]) <= 90 and abs(degrees[1]) <= 180:
        return {"lat": round(degrees[0], 6), "lon": round(degrees[1], 6)}
    return None
