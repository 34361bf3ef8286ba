"""Reads an XMP packet, from a picture or from its sidecar."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from semfeat_os.records import Json

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_CORE = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}"
_EXTENSION = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
_REGIONS = "{http://www.metadataworkinggroup.com/schemas/regions/}"
_KEYWORDS = "{http://www.metadataworkinggroup.com/schemas/keywords/}"
_WINDOWS = "{http://ns.microsoft.com/photo/1.2/}"
_WINDOWS_REGION = "{http://ns.microsoft.com/photo/1.2/t/Region#}"
_ACDSEE = "{http://ns.acdsee.com/iptc/1.0/}"
_ACDSEE_REGIONS = "{http://ns.acdsee.com/regions/}"
_IVIEW = "{http://ns.iview-multimedia.com/mediapro/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PROPERTIES = {
    "caption": (_DC + "description", _ACDSEE + "notes"),
    "title": (_DC + "title", _ACDSEE + "caption"),
    "headline": (_PHOTOSHOP + "Headline",),
    "tags": (_DC + "subject",),
    "people": (_EXTENSION + "PersonInImage", _IVIEW + "People"),
    "places": (_CORE + "Location", _PHOTOSHOP + "City", _PHOTOSHOP + "State", _PHOTOSHOP + "Country"),
    "creator": (_DC + "creator",),
    "credit": (_PHOTOSHOP + "Credit",),
    "copyright": (_DC + "rights",),
    "taken": (_EXIF + "DateTimeOriginal", _PHOTOSHOP + "DateCreated"),
}
_PLACE_PARTS = tuple(
    _EXTENSION + name for name in ("LocationName", "Sublocation", "City", "ProvinceState", "CountryName", "WorldRegion")
)
_STRUCTURES: dict[str, dict[str, tuple[str, ...]]] = {
    "people": {
        _REGIONS + "Regions": (_REGIONS + "Name",),
        _WINDOWS + "RegionInfo": (_WINDOWS_REGION + "PersonDisplayName",),
        _ACDSEE_REGIONS + "Regions": (_ACDSEE_REGIONS + "Name",),
        _EXTENSION + "PersonInImageWDetails": (_EXTENSION + "PersonName",),
    },
    "places": {_EXTENSION + "LocationShown": _PLACE_PARTS, _EXTENSION + "LocationCreated": _PLACE_PARTS},
    "tags": {_KEYWORDS + "Keywords": (_KEYWORDS + "Keyword",)},
}
"""For each field, the structured properties and their members that hold it."""
_HIERARCHIES = {
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
    "{http://ns.microsoft.com/photo/1.0}LastKeywordXMP": "/",
    _IVIEW + "CatalogSets": "|",
    _ACDSEE + "keywords": "|",
}
"""Each with what separates its levels."""


def xmp_values(packet: bytes | str | None) -> Json:
    """Each field's candidate texts, best first; `branches` as lists of keywords; and `gps` as (latitude, longitude)."""
    if not packet:
        return {}
    data = packet.encode() if isinstance(packet, str) else packet
    # An embedded packet may be padded. The parser reads UTF-16 by its mark.
    root = fromstring(
        data if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else data[data.find(b"<") : data.rfind(b">") + 1]
    )
    # Deeper descriptions are about other things, such as the files that a collage was made from.
    descriptions = [description for rdf in root.iter(_RDF + "RDF") for description in rdf]
    values: Json = {
        field: [text for name in names for text in _texts(descriptions, name)] for field, names in _PROPERTIES.items()
    }
    for field, structures in _STRUCTURES.items():
        for found in (child for description in descriptions for child in description if child.tag in structures):
            values[field] += [text for name in structures[found.tag] for text in _texts(list(found.iter()), name)]
    values["branches"] = [
        text.split(mark) for name, mark in _HIERARCHIES.items() for text in _texts(descriptions, name)
    ]
    with suppress(IndexError, ValueError):
        angles = (_texts(descriptions, _EXIF + name)[0].strip() for name in ("GPSLatitude", "GPSLongitude"))
        values["gps"] = tuple(signed_degrees(a[:-1].split(","), a[-1]) if a[-1].isalpha() else float(a) for a in angles)
    return values


def signed_degrees(parts: Iterable[Any], hemisphere: str) -> float:
    """From degrees, minutes and seconds."""
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    return -degrees if hemisphere.upper().startswith(("S", "W")) else degrees


def _texts(descriptions: list[Element], name: str) -> list[str]:
    texts = [description.attrib[name] for description in descriptions if name in description.attrib]
    for element in (child for description in descriptions for child in description if child.tag == name):
        items = sorted(element.iter(_RDF + "li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
        texts += [item.text for item in items or [element] if item.text]
    return texts
