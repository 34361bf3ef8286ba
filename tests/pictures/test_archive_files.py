import io
import random
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw
from psd_tools import PSDImage

from semfeat_os.errors import PictureError
from semfeat_os.pictures.decode import decode, decode_upload, open_example, open_picture, upright_size
from semfeat_os.pictures.metadata import read_metadata
from tests.pictures.raws import dng

SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}
WINDOWS_FACE = "<MPReg:PersonDisplayName>Bo</MPReg:PersonDisplayName>"


def xmp(body="", attributes=""):
    spaces = " ".join(f'xmlns:{name}="{uri}"' for name, uri in SPACES.items())
    return f"<rdf:RDF {spaces}><rdf:Description {attributes}>{body}</rdf:Description></rdf:RDF>".encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def face(name):
    return f"<mwg-rs:Regions>{bag('mwg-rs:RegionList', f'<rdf:Description mwg-rs:Name={name!r}/>')}</mwg-rs:Regions>"


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other.resize(one.size), float)).mean()


@pytest.mark.parametrize(
    ("packet", "expected"),
    [
        (xmp(face("Ada Byron")), {"people": ["Ada Byron"]}),
        (
            xmp(f"<MP:RegionInfo>{bag('MPRI:Regions', WINDOWS_FACE)}</MP:RegionInfo>"),
            {"people": ["Bo"]},
        ),
        (xmp(bag("ext:PersonInImage", "Cy", "Unknown")), {"people": ["Cy"]}),
        (
            xmp(bag("ext:LocationShown", "<ext:City>Oslo</ext:City>"), 'photoshop:Country="Norge"'),
            {"places": ["Norge", "Oslo"]},
        ),
        (xmp(bag("dc:title", "A17"), 'photoshop:Headline="Storm"'), {"title": "A17", "headline": "Storm"}),
        (
            xmp(bag("lr:hierarchicalSubject", "Places|Norway|Tromvik")),
            {"tags": ["Places", "Norway", "Tromvik"], "places": ["Norway", "Tromvik"]},
        ),
        (xmp(bag("digiKam:TagsList", "People/Kin/Di")), {"tags": ["People", "Kin", "Di"], "people": ["Di"]}),
        (
            xmp(
                bag("dc:subject", "darktable", "format", "cr2", "Su\u0308d")
                + bag("lr:hierarchicalSubject", "darktable|format|cr2")
            ),
            {"tags": ["Süd"]},
        ),
    ],
)
def test_what_editors_write_is_read_from_the_picture_and_from_beside_it(photo, saved, packet, expected):
    assert read_metadata(saved(photo, "JPEG", xmp=packet)) == expected
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert read_metadata(saved(photo, "JPEG"), sidecars=[b"<broken", packet.decode().encode(encoding)]) == expected


def test_a_sidecar_wins_and_adds(photo, saved):
    own, beside = (xmp(bag("dc:description", word) + bag("dc:subject", word)) for word in ("old", "new"))
    assert read_metadata(saved(photo, "JPEG", xmp=own), sidecars=[beside]) == {"caption": "new", "tags": ["new", "old"]}


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_more(photo, saved, options):
    data = saved(photo, "JPEG", **options)
    for cut in (1, 2):
        assert decode(data[:-cut], 224).tobytes() == decode(data, 224).tobytes()
    for length in random.Random(0).sample(range(700, len(data) - 40), 12):
        with pytest.raises(PictureError, match="truncated"):
            decode(data[:length], 224)


@pytest.mark.parametrize("ink", ["white", "black", "red"])
def test_a_logo_shows_on_its_transparency(saved, ink):
    logo = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(logo).ellipse((16, 16, 48, 48), ink)
    grey = decode(saved(logo, "PNG"), 64).convert("L")
    assert abs(grey.getpixel((32, 32)) - grey.getpixel((0, 0))) > 150


def test_a_wide_gamut_profile_is_applied_and_srgb_changes_nothing(photo, saved):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    wide = bytearray(srgb)
    for tag, primary in {
        b"rXYZ": (0.7977, 0.288, 0),
        b"gXYZ": (0.1352, 0.7119, 0),
        b"bXYZ": (0.0313, 0.0001, 0.8249),
    }.items():
        at = int.from_bytes(srgb[srgb.index(tag) + 4 :][:4]) + 8
        wide[at : at + 12] = struct.pack(">3i", *(round(each * 65536) for each in primary))
    stored = ImageCms.profileToProfile(photo, io.BytesIO(srgb), io.BytesIO(wide))
    assert distance(stored, photo) > 4
    assert distance(decode(saved(stored, "PNG", icc_profile=bytes(wide)), 224), photo) < 1
    assert decode(saved(photo, "PNG", icc_profile=srgb), 224).tobytes() == photo.tobytes()


def test_a_raw_gives_its_preview_or_else_its_sensor_data_upright(photo):
    marked = photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    assert distance(decode(dng(photo, marked), 100), marked) < 3
    turned = dng(photo, photo, orientation=6)
    assert distance(decode(turned, 100), photo.rotate(-90, expand=True)) < 3
    assert (upright_size(open_picture(turned)), read_metadata(turned)) == ((128, 192), {"caption": "From the camera"})
    developed = decode(dng(photo, orientation=6), 100).convert("L")
    assert developed.size == (64, 96)
    expected = photo.rotate(-90, expand=True).resize(developed.size).convert("L")
    assert np.corrcoef(np.ravel(developed), np.ravel(expected))[0, 1] > 0.9


@pytest.mark.parametrize("size", [(192, 128), (8, 8), (33, 700), (160, 90), (9000, 3)])
def test_jpeg_xl_has_its_size_before_it_is_decoded(photo, size):
    image = photo.resize(size)
    data = imagecodecs.jpegxl_encode(np.asarray(image), lossless=True, effort=1)
    assert (upright_size(open_picture(data)), decode(data, 224).tobytes()) == (size, image.tobytes())


def test_jpeg_xl_made_from_a_jpeg_keeps_its_turn_and_its_words(photo, saved):
    exif = Image.Exif()
    exif.update({274: 6, 315: "Ada"})
    data = imagecodecs.jpegxl_encode_jpeg(saved(photo, "JPEG", exif=exif, xmp=xmp(face("Bo")), quality=95))
    assert distance(decode(data, 224), photo.rotate(-90, expand=True)) < 3
    assert (upright_size(open_picture(data)), read_metadata(data)) == ((128, 192), {"creator": "Ada", "people": ["Bo"]})
    deep = imagecodecs.jpegxl_encode(np.asarray(photo).astype(np.uint16) * 257, lossless=True, effort=1)
    assert decode(deep, 224).tobytes() == photo.tobytes()


def test_a_photoshop_file_gives_its_composite_and_its_size_is_checked_first(photo):
    PSDImage.frompil(photo).save(file := io.BytesIO())
    data = file.getvalue()
    assert decode(data, 224).tobytes() == photo.tobytes()
    with pytest.raises(PictureError, match="upload's limit"):
        decode_upload(data[:14] + struct.pack(">II", 20_000, 20_000) + data[22:], 224)


def test_damaged_files_of_these_formats_raise_only_picture_errors(photo):
    PSDImage.frompil(photo).save(file := io.BytesIO())
    for data in (file.getvalue(), imagecodecs.jpegxl_encode(np.asarray(photo), effort=1), b"FUJIFILM" + bytes(999)):
        for length in (12, 30, len(data) // 2):
            with pytest.raises(PictureError):
                decode(data[:length], 224)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "CMYK", "YCbCr"])
def test_a_pillow_image_is_seen_as_its_file_would_be(photo, mode):
    assert distance(open_example(photo.convert(mode), 224)[1], photo.convert(mode).convert("RGB")) < 1
