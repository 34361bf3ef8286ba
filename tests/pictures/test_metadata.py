import struct

import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from semfeat_os.pictures.metadata import read_metadata

XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
  xmlns:exif="http://ns.adobe.com/exif/1.0/" ps:Credit="Agency" ps:DateCreated="2020-05-06T07:08:09.5+02:00"
  exif:GPSLatitude="33,30.0S" exif:GPSLongitude="70,15,0W">
<dc:description><rdf:Alt><rdf:li xml:lang="de">Katze</rdf:li><rdf:li xml:lang="x-default">Café cat</rdf:li></rdf:Alt>
</dc:description><dc:subject><rdf:Bag><rdf:li>cat</rdf:li><rdf:li>pet</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>\0""".encode()
FROM_XMP = {"caption": "Café cat", "credit": "Agency", "tags": ["cat", "pet"], "taken": "2020-05-06T07:08:09+02:00"}


def exif_of(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def with_iptc(jpeg, datasets):
    block = b"".join(struct.pack(">BBBH", 0x1C, *key, len(value)) + value for key, value in datasets)
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + jpeg[2:]


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_xmp(photo, saved, format):
    data = saved(photo, format, xmp=XMP)
    assert read_metadata(data) == FROM_XMP
    assert read_metadata(data, gps=True) == FROM_XMP | {"gps": {"lat": -33.5, "lon": -70.25}}


def test_png_is_read_without_its_pixels(photo, saved):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", XMP.decode().rstrip("\0"))
    assert read_metadata(saved(photo, "PNG", pnginfo=info)[:2000]) == FROM_XMP


def test_exif_gives_its_position_only_when_asked(photo, saved):
    tags = {
        Base.ImageDescription: "Café".encode(),
        Base.XPKeywords: "cat; pet\0".encode("utf-16-le"),
        IFD.Exif: {Base.DateTimeOriginal: "2019:12:31 23:59:58", Base.OffsetTimeOriginal: "-05:00"},
        IFD.GPSInfo: {
            GPS.GPSLatitude: (48.0, 30.0, 0.0),
            GPS.GPSLatitudeRef: "N",
            GPS.GPSLongitude: (2.0, 0.0, 36.0),
            GPS.GPSLongitudeRef: "W",
        },
    }
    data = saved(photo, "JPEG", exif=exif_of(tags))
    expected = {"caption": "Café", "tags": ["cat", "pet"], "taken": "2019-12-31T23:59:58-05:00"}
    assert read_metadata(data) == expected
    assert read_metadata(data, gps=True) == expected | {"gps": {"lat": 48.5, "lon": -2.01}}


@pytest.mark.parametrize(("marker", "encoding"), [([((1, 90), b"\x1b%G")], "utf-8"), ([], "utf-8"), ([], "cp1252")])
def test_iptc_whether_or_not_it_declares_its_character_set(photo, saved, marker, encoding):
    datasets = [((2, 120), "Zürich".encode(encoding)), ((2, 25), b"a"), ((2, 25), b"b"), ((2, 55), b"20010203")]
    data = with_iptc(saved(photo, "JPEG"), [*marker, *datasets, ((2, 60), b"040506+0100")])
    assert read_metadata(data) == {"caption": "Zürich", "tags": ["a", "b"], "taken": "2001-02-03T04:05:06+01:00"}


def test_the_editors_words_and_the_cameras_date_win(photo, saved):
    exif = exif_of({Base.ImageDescription: "old", IFD.Exif: {Base.DateTimeOriginal: "2001:01:01 00:00:00"}})
    data = with_iptc(saved(photo, "JPEG", xmp=XMP, exif=exif), [((2, 120), b"older"), ((2, 25), b"tabby")])
    assert read_metadata(data) == FROM_XMP | {"tags": ["cat", "pet", "tabby"], "taken": "2001-01-01T00:00:00"}


@pytest.mark.parametrize(
    "text", ["OLYMPUS DIGITAL CAMERA         ", "SONY DSC", "   ", "DCIM\\100GOPRO", "IMG_0042", "X1"]
)
def test_what_cameras_write_by_default_is_left_out(photo, saved, text):
    exif = exif_of(
        {Base.ImageDescription: text, Base.Model: "X1", IFD.Exif: {Base.DateTimeOriginal: "0000:00:00 00:00:00"}}
    )
    assert read_metadata(saved(photo, "JPEG", exif=exif)) == {}


@pytest.mark.parametrize("text", ["A woman holding a digital camera", "My new digital camera", "猫"])
def test_real_captions_are_kept(photo, saved, text):
    exif = exif_of({Base.ImageDescription: text.encode()})
    assert read_metadata(saved(photo, "JPEG", exif=exif)) == {"caption": text}


@pytest.mark.parametrize("xmp", [XMP[:400], b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'])
def test_a_damaged_block_leaves_the_others(photo, saved, xmp):
    assert read_metadata(saved(photo, "JPEG", xmp=xmp, exif=exif_of({Base.Artist: "Ann"}))) == {"creator": "Ann"}


def test_a_real_cameras_position(shared_data):
    found = read_metadata((shared_data / "formats/cameras/DSCN0010.jpg").read_bytes(), gps=True)
    assert found == {"taken": "2008-10-22T16:28:39", "gps": {"lat": 43.467448, "lon": 11.885127}}


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_exif_keeps_its_accents(photo, saved, encoding):
    exif = exif_of({Base.ImageDescription: "Österreich".encode(encoding), Base.Copyright: "© Zoë".encode(encoding)})
    assert read_metadata(saved(photo, "JPEG", exif=exif)) == {"caption": "Österreich", "copyright": "© Zoë"}


@pytest.mark.parametrize("scanned", [Base.DateTimeDigitized, Base.DateTimeOriginal])
@pytest.mark.parametrize(
    ("xmp", "iptc", "taken"),
    [
        ("1965", b"", "1965"),
        ("1965-07", b"", "1965-07"),
        ("1965-07-04T10:00", b"", "1965-07-04T10:00:00"),
        ("", b"19650000", "1965"),
        ("", b"19650700", "1965-07"),
        ("", b"19651020", "1965-10-20T00:00:00"),
    ],
)
def test_a_scan_is_dated_by_its_photo(photo, saved, scanned, xmp, iptc, taken):
    packet = XMP.replace(b"2020-05-06T07:08:09.5+02:00", xmp.encode())
    data = saved(photo, "JPEG", xmp=packet, exif=exif_of({IFD.Exif: {scanned: "2021:03:01 09:00:00"}}))
    assert read_metadata(with_iptc(data, [((2, 55), iptc), ((2, 60), b"000000")] if iptc else []))["taken"] == taken


def test_the_day_of_a_scan_is_not_when_it_was_taken(photo, saved):
    packet = XMP.replace(b"ps:DateCreated", b'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreateDate')
    exif = exif_of({IFD.Exif: {Base.DateTimeDigitized: "2021:03:01 09:00:00"}})
    assert "taken" not in read_metadata(saved(photo, "JPEG", xmp=packet, exif=exif))
