"""A perceptual hash: 64 bits that survive resizing and recompression (Zauner, 2010, the DCT hash)."""

import numpy as np
from PIL import Image

_SIDE = 32
_COSINES = np.cos(np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) * np.pi / _SIDE).astype(np.float32)


def fingerprint(image: Image.Image) -> str:
    """Whether each of the lowest frequencies is above their median, as 16 hexadecimal digits."""
    grey = np.asarray(image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    low = _COSINES @ grey @ _COSINES.T
    return np.packbits(low > np.median(low)).tobytes().hex()
