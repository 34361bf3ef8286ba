"""From any of Pillow's modes and any colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

from PIL import Image, ImageCms

_WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
_PALE, _DARK = 225, 80
"""The greys beyond which a pixel is lost on white, and on `_DARK_GROUND`."""
_DARK_GROUND = (56, 56, 56)
_PALE_SHARE = 0.25
"""Less keeps the white lettering beside a larger emblem, and puts more cut-out photos on a dark ground."""
_PROBE = bytes((200, 40, 40, 40, 200, 40, 40, 40, 200, 128, 128, 128, 30, 30, 30))
_UNSEEN = 2
"""A profile that moves no level of the probe by more is taken for sRGB, which most are, and costs nothing."""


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
    """sRGB from any `averageable` mode."""
    transform = (
        _to_srgb(profile, image.mode.removesuffix("A")) if profile and image.mode in ("RGB", "RGBA", "CMYK") else None
    )
    if image.mode == "RGBA":
        flat = Image.new("RGB", image.size, _DARK_GROUND if _is_pale(image) else "white")
        flat.paste(transform.apply(image.convert("RGB")) if transform else image, mask=image)
        return flat
    if transform:
        return transform.apply(image)
    if image.mode == "F":
        image = _eight_bits(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _is_pale(image: Image.Image) -> bool:
    """Whether more of what shows would be lost on white than on a dark ground, as of a white logo."""
    greys = image.convert("L").histogram(image.getchannel("A").point(lambda alpha: alpha > 32))
    return sum(greys[_PALE:]) > max(_PALE_SHARE * sum(greys), sum(greys[:_DARK]))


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
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a damaged profile, and for one that changes nothing."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode != "RGB":
        return transform
    moved = transform.apply(Image.frombytes(mode, (len(_PROBE) // 3, 1), _PROBE)).tobytes()
    return transform if any(abs(new - old) > _UNSEEN for new, old in zip(moved, _PROBE, strict=True)) else None
