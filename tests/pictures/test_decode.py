import struct
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from semfeat_os.errors import PictureError
from semfeat_os.pictures import decode as decode_module
from semfeat_os.pictures.decode import decode, open_example
from semfeat_os.pictures.metadata import read_metadata
from semfeat_os.sources.files import is_picture_name

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP"]


def difference(one, other):
    assert (one.mode, one.size) == ("RGB", other.size)
    return np.abs(np.asarray(one, float) - np.asarray(other.convert("RGB"), float)).mean()


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_gives_the_photo(photo, saved, format):
    assert difference(decode(saved(photo, format), 224), photo) < 5


@pytest.mark.parametrize("format", ["JPEG", "MPO", "PNG"])
@pytest.mark.parametrize("size", [(1000, 448), (448, 1000), (447, 900), (1900, 1800), (3, 5000), (20, 10)])
def test_shrinks_as_far_as_the_shorter_side_allows(saved, format, size):
    image = Image.new("RGB", size, "teal")
    more = {"save_all": True, "append_images": [image]} if format == "MPO" else {}
    result = decode(saved(image, format, **more), 224)
    assert result.size == size if min(size) < 448 else 224 <= min(result.size) < 448
    assert result.width / result.height == pytest.approx(size[0] / size[1], rel=0.01)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(photo, saved, format, orientation):
    tagged = photo.copy()
    exif = tagged.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    result = decode(saved(photo, format, exif=exif.tobytes()), 224)
    assert difference(result, ImageOps.exif_transpose(tagged)) < 5
    assert not result.getexif()


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("exif", [b"Exif\0\0garbage", b"Exif\0\0MM\0*\0\0\0\x08\xff\xff\x01\x12"])
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_damaged_exif_is_ignored(photo, saved, format, exif):
    assert difference(decode(saved(photo, format, exif=exif), 224), photo) < 5


@pytest.mark.parametrize("profile", [None, b"not a profile"])
def test_cmyk(photo, saved, profile):
    assert difference(decode(saved(photo.convert("CMYK"), "JPEG", icc_profile=profile), 224), photo) < 5


def test_a_cmyk_profile_is_used(saved):
    """In this profile pure cyan is a grey of L* = 50, which is sRGB 119."""
    ramp, identity = bytes(range(256)), struct.pack(">9i", *[65536 * (at % 4 == 0) for at in range(9)])
    corners = b"".join(bytes([{0b0000: 255, 0b1000: 128}.get(inks, 0), 128, 128]) for inks in range(16))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp")
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    data = saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", icc_profile=profile)
    assert difference(decode(data, 224), Image.new("L", (8, 8), 119)) < 2


@pytest.mark.parametrize(
    ("format", "dtype", "white"),
    [
        ("PNG", "<u2", 65535),
        ("TIFF", ">u2", 65535),
        ("TIFF", "<u2", 4095),
        ("TIFF", "i4", 65535),
        ("TIFF", "f4", 1),
        ("TIFF", "f4", 255),
    ],
)
def test_deep_grey_keeps_its_tones(photo, saved, format, dtype, white):
    grey = photo.convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert difference(decode(saved(deep, format), 64), grey.reduce(2)) < 1


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [("RGBA", "PNG", {}), ("LA", "PNG", {}), ("RGBA", "WEBP", {}), ("RGBA", "TIFF", {})]
    + [(mode, "PNG", {"transparency": key}) for mode, key in [("P", 0), ("L", 0), ("RGB", (0, 0, 0))]]
    + [("P", "GIF", {"transparency": 0})],
)
def test_transparency_is_white(saved, mode, format, options):
    assert decode(saved(Image.new(mode, (40, 40)), format, **options), 10).getcolors() == [(100, (255, 255, 255))]


@pytest.mark.parametrize("mode", ["1", "L", "P", "YCbCr", "LAB"])
def test_other_modes(photo, saved, mode):
    converted = photo.convert(mode)
    data = saved(converted, "TIFF", compression="tiff_lzw")
    assert difference(decode(data, 64), converted.convert("RGB").reduce(2)) < 3


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "TIFF"])
def test_an_animation_gives_its_first_frame(photo, saved, format):
    data = saved(photo, format, save_all=True, append_images=[Image.new("RGB", photo.size)])
    assert difference(decode(data, 224), photo) < 5


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_refused(photo, saved, format):
    data = saved(photo, format)
    with pytest.raises(PictureError, match="damaged"):
        decode(data[: len(data) * 2 // 3], 224)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not a JPEG"),
        (b"P5 1 1 255 x", "not a JPEG"),
    ],
)
def test_other_files_are_refused(data, cause):
    with pytest.raises(PictureError, match=cause):
        decode(data, 224)


def png_claiming(saved, width, height):
    data = saved(Image.new("1", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_the_pixel_limit_comes_before_decoding(saved):
    with pytest.raises(PictureError, match="limit of 500 megapixels"):
        decode(png_claiming(saved, 25_000, 20_001), 224)


def test_a_panorama_past_pillows_own_limit_decodes(saved):
    assert min(decode(saved(Image.new("L", (40_000, 4_800)), "JPEG"), 224).size) == 300


@pytest.mark.parametrize("size", [(9_000, 8_000), (1, 70_000)])
def test_an_upload_has_a_lower_limit_that_comes_before_decoding(saved, size):
    with pytest.raises(PictureError, match="upload's limit of 64 megapixels"):
        open_example(png_claiming(saved, *size), 224)


@pytest.mark.parametrize("format", FORMATS)
def test_only_a_jpeg_of_one_scan_may_be_a_larger_upload(photo, saved, format, monkeypatch):
    monkeypatch.setattr(decode_module, "MAX_UPLOAD_PIXELS", 1000)
    if format == "JPEG":
        assert open_example(saved(photo, format), 224)[1].size == photo.size
    with pytest.raises(PictureError, match="192 by 128 pixels is over"):
        open_example(saved(photo, format, **{"progressive": True} if format == "JPEG" else {}), 224)


def test_a_small_tiff_with_a_giant_tile_is_no_upload(photo, saved):
    tiff = saved(photo, "TIFF", tiffinfo={65000: 2**15, 65001: 2**15})
    for written, meant in ((65000, 322), (65001, 323)):  # Pillow writes no tiles.
        tiff = tiff.replace(struct.pack("<HH", written, 3), struct.pack("<HH", meant, 3), 1)
    with pytest.raises(PictureError, match="32,768 by 32,768 pixels is over"):
        open_example(tiff, 224)


def test_giants_take_turns(photo, saved, monkeypatch):
    inside, convert = threading.Lock(), decode_module.averageable

    def alone(image):
        assert inside.acquire(blocking=False)
        time.sleep(0.02)
        inside.release()
        return convert(image)

    monkeypatch.setattr(decode_module, "GIANT_PIXELS", 1000)
    monkeypatch.setattr(decode_module, "averageable", alone)
    with ThreadPoolExecutor(4) as pool:
        assert {image.size for image in pool.map(decode, [saved(photo, "JPEG")] * 4, [224] * 4)} == {photo.size}


def test_nothing_reaches_stderr(photo, saved, tmp_path):
    tiff = saved(photo, "TIFF", compression="tiff_lzw")
    files = [
        saved(photo, "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\xff\xff\x01\x12"),
        tiff[:100] + b"\xff" * 500 + tiff[600:],
        png_claiming(saved, 20_000, 15_000)[:45],
    ]
    for number, data in enumerate(files):
        (tmp_path / str(number)).write_bytes(data)
    script = """
import contextlib, pathlib, sys
from semfeat_os.pictures.decode import PictureError, decode
for path in pathlib.Path(sys.argv[1]).iterdir():
    with contextlib.suppress(PictureError):
        decode(path.read_bytes(), 224)
"""
    root = Path(__file__).parents[2]
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, cwd=root)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_any_damage_gives_a_picture_or_a_picture_error(photo, saved, format):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.ImageDescription: "A cat"})
    whole = saved(photo.resize((32, 32)), format, exif=exif.tobytes())

    @settings(derandomize=True, deadline=None, max_examples=40, database=None)
    @given(st.dictionaries(st.integers(0, min(len(whole), 400) - 1), st.integers(0, 255), min_size=1, max_size=3))
    def check(changes):
        data = bytes(changes.get(at, byte) for at, byte in enumerate(whole))
        assert isinstance(read_metadata(data, gps=True), dict)
        try:
            assert decode(data, 16).mode == "RGB"
        except PictureError as error:
            assert str(error)

    check()


def test_real_files_decode(shared_data):
    paths = [path for path in shared_data.glob("formats/*/*") if is_picture_name(path.name)]
    assert len(paths) > 70
    assert {decode(path.read_bytes(), 224).mode for path in paths} == {"RGB"}


def test_real_rotated_copies_agree(shared_data):
    plain, *turned = (decode(path.read_bytes(), 224) for path in sorted(shared_data.glob("formats/orientation/*.jpg")))
    assert max(difference(image, plain) for image in turned) < 3
