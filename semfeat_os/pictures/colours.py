"""Brings every colour mode to 8-bit RGB."""

import io
from functools import lru_cache

from PIL import Image, ImageCms

_WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)


def averageable(image: Image.Image) -> Image.Image:
    """The picture in a mode whose neighbouring pixels can be averaged, which palettes and colour keys cannot."""
    if image.mode.startswith("I"):
        return image.convert("F")
    if image.has_transparency_data and image.mode != "RGBA":
        return image.convert("RGBA")
    if image.mode == "1":
        return image.convert("L")
    return image.convert("RGB") if image.mode in ("P", "LAB") else image


def to_rgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """RGB from any `averageable` mode, with transparency on white."""
    if image.mode == "RGBA":
        white = Image.new("RGB", image.size, "white")
        white.paste(image, mask=image)
        return white
    if image.mode == "CMYK" and profile and (transform := _from_cmyk(profile)):
        return transform.apply(image)
    if image.mode == "F":
        image = _eight_bits(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scales by the smallest usual depth that holds the values: sensors store 10 or 12 bits in 16, and editors 0..1."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    peak = values.max()
    # Highlights in floating-point files overshoot 1 without the rest being dark.
    white = 1 if np.median(values) <= 1 and peak < 16 else next((top for top in _WHITE_LEVELS if peak <= top), peak)
    return Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))


@lru_cache(maxsize=8)
def _from_cmyk(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB")
    except ImageCms.PyCMSError:
        return None
