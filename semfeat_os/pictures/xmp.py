"""Reads a picture's XMP packet. Pillow's own reader drops the namespaces, which confuses `dc:title` with others."""

from contextlib import suppress
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring
from PIL import Image

from semfeat_os.pictures.exif import signed_degrees
from semfeat_os.records import Json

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
    "taken": (_EXIF + "DateTimeOriginal", _PHOTOSHOP + "DateCreated", "{http://ns.adobe.com/xap/1.0/}CreateDate"),
}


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
