"""Opens the picture formats that we accept, reading their headers only."""

import ctypes
import io
import warnings
from contextlib import suppress
from functools import cache

from PIL import Image, UnidentifiedImageError

from semfeat_os.errors import PictureError

MAX_PIXELS = 500_000_000
# Pillow knows many more, and hands some (EPS) to outside programs. JPEG includes MPO.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")


def open_picture(data: bytes) -> Image.Image:
    """The picture with its size and metadata known and its pixels not yet decoded."""
    if not data:
        raise PictureError("the file is empty")
    _set_up_pillow()
    too_large = f"the picture has more than the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        image = Image.open(io.BytesIO(data), formats=_candidates(data))
    except UnidentifiedImageError:
        raise PictureError(
            "the file is not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF or BMP picture, or its header is damaged"
        ) from None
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
