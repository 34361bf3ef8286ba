"""Camera RAW files, made here: a DNG with real sensor data, and a preview where one is given."""

import io
import struct

import numpy as np


def _directory(at, tags):
    """A TIFF directory that starts at byte `at`, with its longer values behind it."""
    entries, values = b"", b""
    for tag, (kind, value) in sorted(tags.items()):
        raw = value if isinstance(value, bytes) else struct.pack(f"<{len(value)}{' BBHI'[kind]}", *value)
        place = struct.pack("<I", at + 6 + 12 * len(tags) + len(values))
        entries += struct.pack("<HHI", tag, kind, len(value)) + (raw.ljust(4, b"\0") if len(raw) <= 4 else place)
        values += raw + b"\0" * (len(raw) % 2) if len(raw) > 4 else b""
    return struct.pack("<H", len(tags)) + entries + bytes(4) + values


def dng(image, preview=None, orientation=1, description="From the camera"):
    linear = (np.asarray(image.convert("RGB")) / 255) ** 2.2 * 65535
    rows, columns = np.indices(linear.shape[:2])
    sensor = linear[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    small = io.BytesIO()
    shown = preview or image.resize((16, 12))
    shown.save(small, "JPEG", quality=90)

    def picture(of, at, length, tags):
        size = {256: (4, [of.width]), 257: (4, [of.height]), 278: (4, [of.height])}
        return size | {273: (4, [at]), 279: (4, [length])} | tags

    camera = {271: (2, b"Test\0"), 272: (2, b"One\0"), 270: (2, description.encode() + b"\0"), 274: (3, [orientation])}
    jpeg = {254: (4, [1]), 258: (3, [8] * 3), 259: (3, [7]), 262: (3, [6]), 277: (3, [3]), 330: (4, [1024])}
    mosaic = {254: (4, [0]), 258: (3, [16]), 259: (3, [1]), 262: (3, [32803]), 277: (3, [1])}
    mosaic |= {33421: (3, [2, 2]), 33422: (1, bytes((0, 1, 1, 2)))}
    first = picture(shown, 2048 + len(sensor), small.tell(), camera | jpeg | {50706: (1, bytes((1, 4, 0, 0)))})
    head = (b"II*\0\x08\0\0\0" + _directory(8, first)).ljust(1024, b"\0")
    second = _directory(1024, picture(image, 2048, len(sensor), mosaic)).ljust(1024, b"\0")
    return head + second + sensor + small.getvalue()
