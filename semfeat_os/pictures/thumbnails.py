"""Small previews that travel inside a record."""

import base64
import io

from PIL import Image

SIDE = 192
_QUALITY = 55


def thumbnail(image: Image.Image) -> str:
    """A JPEG `data:` URI of an RGB picture, at most `SIDE` pixels on its longer side and without metadata."""
    scale = min(1, SIDE / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    small = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
    small.info = {}
    encoded = io.BytesIO()
    # WebP is a little smaller, and takes several times as long to encode.
    small.save(encoded, "JPEG", quality=_QUALITY, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getbuffer()).decode("ascii")
