"""`semfeat.vector`: the raw embedding in int8, then three little-endian floats that rescoring needs."""

import base64
import struct

import numpy as np

from semfeat_os.arrays import Floats, quantize_rows

_TAIL = struct.Struct("<3f")


def as_stored(embeddings: Floats) -> Floats:
    """(m, d) embeddings as they will be read back. Terms are computed from these, so recomputing changes nothing."""
    integers, scales = quantize_rows(embeddings)
    return integers * scales


def pack_vector(embedding: Floats, image_mean: Floats, hubness: float) -> str:
    """The floats are the scale, one over the centred embedding's length, and the hubness."""
    integers, scales = quantize_rows(embedding[None])
    tail = _TAIL.pack(scales.item(), 1 / max(float(np.linalg.norm(embedding - image_mean)), 1e-6), hubness)
    return base64.b64encode(integers.tobytes() + tail).decode()


def unpack_vector(stored: str) -> Floats:
    # Doc values come back in the URL-safe alphabet and without padding, and `_source` as it was written.
    data = base64.urlsafe_b64decode(stored + "==")
    scale, _, _ = _TAIL.unpack(data[-_TAIL.size :])
    return np.frombuffer(data[: -_TAIL.size], np.int8) * np.float32(scale)
