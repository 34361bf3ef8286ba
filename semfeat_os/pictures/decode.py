"""Turns an encoded picture into upright RGB pixels, at no more resolution than its user needs."""

import threading
from contextlib import nullcontext

from PIL import ExifTags, Image

from semfeat_os.errors import PictureError
from semfeat_os.pictures.colours import averageable, to_rgb
from semfeat_os.pictures.formats import open_picture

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


def decode(data: bytes, min_side: int) -> Image.Image:
    """The first frame as upright RGB, shrunk by a whole factor while its shorter side stays at least `min_side`."""
    image = open_picture(data)
    with _one_giant if image.width * image.height > GIANT_PIXELS else nullcontext():
        try:
            # A square request means the same for every orientation. JPEG scales while decoding; HEIC picks a preview.
            image.draft(None, (min_side, min_side))
            image.load()
            turn, profile = _turn(image), image.info.get("icc_profile")
            image = averageable(image)
            if (factor := min(image.size) // min_side) > 1:
                image = image.reduce(factor)
            image = to_rgb(image, profile)
        except MemoryError:
            raise PictureError("there is not enough memory to decode the picture") from None
        except Exception as error:  # Each of Pillow's decoders raises its own kinds.
            raise PictureError(f"the picture is damaged or truncated: {error}") from error
    # An opened file would keep its encoded bytes alive, and its EXIF would turn it a second time.
    image = image.copy() if turn is None else image.transpose(turn)
    image.info = {}
    return image


def _turn(image: Image.Image) -> Image.Transpose | None:
    # `ImageOps.exif_transpose` would turn the full-size pixels, and fails when it writes damaged EXIF back.
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return None
