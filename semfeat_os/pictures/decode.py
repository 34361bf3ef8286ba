"""Turns an encoded picture into upright 8-bit RGB, at no more resolution than its user needs."""

import ctypes
import io
import math
import threading
import warnings
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

from PIL import ExifTags, Image, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from semfeat_os.errors import PictureError
from semfeat_os.pictures.colours import averageable, to_rgb
from semfeat_os.pictures.foreign import Undecoded, open_foreign
from semfeat_os.sources.companions import FORMAT_NAMES
from semfeat_os.sources.files import FilePicture
from semfeat_os.sources.memory import image_bytes
from semfeat_os.sources.options import SourceOptions

GIANT_PIXELS = 64_000_000
_one_giant = threading.Lock()

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_FILLER = b"".join(b"\x5a\xa5\x3c" * 64 + bytes((0xFF, restart)) for restart in range(0xD0, 0xD8))
"""Scan data and restart markers, which a decoder reads only if it has not reached the picture's end."""
_END_OF_JPEG = b"\xff\xd9"

MAX_PIXELS = 500_000_000
MAX_UPLOAD_PIXELS = 64_000_000
"""Enough for a camera's photo. A file of a few kilobytes can hold this many, at up to 16 bytes each to decode."""
MAX_UPLOAD_SIDE = 65_535
"""A thin strip cannot be shrunk, and each row costs memory of its own."""
_GIANT_UPLOAD_PIXELS = 16_000_000
# Pillow knows many more, and hands some (EPS) to outside programs. JPEG includes MPO.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")


def decode(data: bytes, min_side: int) -> Image.Image:
    """The first frame as upright RGB, shrunk by a whole factor while its shorter side stays at least `min_side`."""
    return _decoded(data, open_picture(data), min_side, GIANT_PIXELS)


def decode_upload(data: bytes, min_side: int) -> Image.Image:
    """As `decode`, in a bounded amount of memory."""
    _check_upload(*_png_size(data))
    image = open_picture(data)
    if not _shrinks_while_decoding(image):
        _check_upload(*image.size)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        # A tile is decoded whole, however small the picture that it is part of.
        tile = [image.tag_v2.get(tag, 0) for tag in (TiffImagePlugin.TILEWIDTH, TiffImagePlugin.TILELENGTH)]
        _check_upload(*(side if isinstance(side, int) else 0 for side in tile))
    return _decoded(data, image, min_side, _GIANT_UPLOAD_PIXELS)


def _check_upload(width: int, height: int) -> None:
    if width * height > MAX_UPLOAD_PIXELS or max(width, height) > MAX_UPLOAD_SIDE:
        raise PictureError(
            f"{width:,} by {height:,} pixels is over an upload's limit of {MAX_UPLOAD_PIXELS // 10**6} megapixels and "
            f"{MAX_UPLOAD_SIDE:,} a side. Send a smaller copy"
        )


def _shrinks_while_decoding(image: Image.Image) -> bool:
    """A JPEG does, unless it comes in several scans, which are all held at full size."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile) or image.info.get("progressive") or not image.fp:
        return False
    # Opening has read up to the end of the first scan's header, whose length tells how many channels the scan has.
    length = 6 + 2 * len(image.getbands())
    image.fp.seek(-length - 2, io.SEEK_CUR)
    return image.fp.read(length + 2).startswith(b"\xff\xda" + length.to_bytes(2))


def _png_size(data: bytes) -> tuple[int, int]:
    """Pillow fills the canvas of an animated PNG while it opens the file. Zero for another format."""
    is_png = data.startswith(b"\x89PNG") and data[12:16] == b"IHDR"
    return (int.from_bytes(data[16:20]), int.from_bytes(data[20:24])) if is_png else (0, 0)


def _decoded(data: bytes, image: Image.Image, min_side: int, giant: int) -> Image.Image:
    with _one_giant if image.width * image.height > giant else nullcontext():
        try:
            orientation = None
            if isinstance(image, Undecoded):
                image, orientation = image.render(min_side)
            image = _loaded(image, min_side) if orientation else _loaded_whole(data, image, min_side)
            turn, profile = _UPRIGHT.get(orientation or _orientation(image)), image.info.get("icc_profile")
            image = averageable(image)
            if (factor := min(image.size) // min_side) > 1:
                image = image.reduce(factor)
            image = to_rgb(image, profile)
        except PictureError:
            raise
        except MemoryError:
            raise PictureError("there is not enough memory to decode the picture") from None
        except Exception as error:  # Each of Pillow's decoders raises its own kinds.
            raise PictureError(f"the picture is damaged or truncated: {error}") from error
    # An opened file would keep its encoded bytes alive, and its EXIF would turn it a second time.
    image = image.copy() if turn is None else image.transpose(turn)
    image.info = {}
    return image


def _loaded(image: Image.Image, min_side: int) -> Image.Image:
    # A square request means the same for every orientation. JPEG scales while decoding; HEIC picks a preview.
    image.draft(None, (min_side, min_side))
    image.load()
    return image


def _loaded_whole(data: bytes, image: Image.Image, min_side: int) -> Image.Image:
    """Some phones leave out a JPEG's end marker. With one added, libjpeg would also fill a truncated file with grey."""
    try:
        return _loaded(image, min_side)
    except OSError:
        if not isinstance(image, JpegImagePlugin.JpegImageFile):
            raise
        start = data.removesuffix(b"\xff")
        ended, padded = (_loaded(open_picture(start + more + _END_OF_JPEG), min_side) for more in (b"", _FILLER))
        if ended.tobytes() != padded.tobytes():
            raise
        return ended


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Of a picture from `open_picture`, without decoding it."""
    # Pillow gives a TIFF's size upright already.
    turned = not isinstance(image, Undecoded | TiffImagePlugin.TiffImageFile) and _orientation(image) > 4
    return (image.height, image.width) if turned else image.size


def open_example(picture: bytes | str | Path | Image.Image, min_side: int) -> tuple[bytes, Image.Image]:
    """The bytes and pixels of the one picture that a search or a description is about. An error names it."""
    try:
        if isinstance(picture, bytes):
            return picture, decode_upload(picture, min_side)
        data = (
            image_bytes(picture)
            if isinstance(picture, Image.Image)
            else FilePicture(str(picture), SourceOptions().max_bytes).read()
        )
        return data, decode(data, min_side)
    except PictureError as error:
        raise PictureError(f"{picture if isinstance(picture, str | Path) else 'The picture'}: {error}.") from error


def _orientation(image: Image.Image) -> int:
    # `ImageOps.exif_transpose` would turn the full-size pixels, and fails when it writes damaged EXIF back.
    try:
        # PNG's own `getexif` would decode all of the pixels to look behind them.
        found = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        return found if found in _UPRIGHT else 1
    except Exception:
        return 1


def open_picture(data: bytes) -> Image.Image:
    """The picture with its size and metadata known and its pixels not yet decoded."""
    if not data:
        raise PictureError("the file is empty")
    _set_up_pillow()
    too_large = f"the picture has more than the limit of {MAX_PIXELS // 10**6} megapixels"
    if math.prod(_png_size(data)) > MAX_PIXELS:
        raise PictureError(too_large)
    try:
        image = open_foreign(data) or Image.open(io.BytesIO(data), formats=_candidates(data))
    except UnidentifiedImageError:
        raise PictureError(f"the file is not a {FORMAT_NAMES} picture, or its header is damaged") from None
    except Image.DecompressionBombError:
        raise PictureError(too_large) from None
    except Exception as error:  # Each of Pillow's plugins raises its own kinds.
        raise PictureError(f"the picture is damaged or truncated: {error}") from error
    if image.width * image.height > MAX_PIXELS:
        raise PictureError(too_large)
    return image


def _candidates(data: bytes) -> tuple[str, ...]:
    if data[4:8] != b"ftyp":
        return _FORMATS
    _register_heif()
    # The brand `mif1` starts both, and only the list of compatible brands tells them apart.
    brands = data[8 : int.from_bytes(data[:4])]
    return ("AVIF",) if b"avif" in brands or b"avis" in brands else ("HEIF",)


@cache
def _set_up_pillow() -> None:
    # These settings exist only process-wide. Pillow refuses at twice its number, which is below real panoramas.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    # libtiff prints each error that Pillow then raises. Where it is linked statically, it cannot be reached.
    with suppress(OSError, AttributeError):
        ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()
