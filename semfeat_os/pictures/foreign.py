"""The formats that Pillow does not decode: camera RAW, JPEG XL and Photoshop. Their libraries load on first use."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from semfeat_os.errors import PictureError
from semfeat_os.records import Json

Rendering = tuple[Image.Image, int]
"""Pixels, which may still be to load, and the EXIF orientation that they are yet to be given."""

_TIFF = (b"II*\0", b"MM\0*")
_RAW_STARTS = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"II\x1a\0\0\0HEAPCCDR", b"IIII")
_SENSOR_DATA = (32803, 34892)
"""TIFF's photometric interpretations for a colour filter array and for linear raw."""
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_JXL_BOXES, _JXL_BARE = b"\0\0\0\x0cJXL \r\n\x87\n", b"\xff\x0a"
_JXL_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_MAX_BOX_BYTES = 16 * 2**20
_PSD_RESOURCES = {1058: "exif", 1060: "xmp"}
_PSD_IPTC = 1028


class Undecoded(Image.Image):
    """Has only its upright size and its metadata. `render` takes the shorter side that is needed."""

    def __init__(self, size: tuple[int, int], info: Json, render: Callable[[int], Rendering]) -> None:
        super().__init__()
        self._size, self.render = size, render
        self.info.update(info.items())


def open_foreign(data: bytes) -> Undecoded | None:
    """None for every other format."""
    if data.startswith((_JXL_BOXES, _JXL_BARE)):
        return _open_jxl(data)
    if data.startswith(b"8BPS"):
        return _open_psd(data)
    if data.startswith(_RAW_STARTS) or data[4:12] == b"ftypcrx ":
        return _open_raw(data)
    if data.startswith(_TIFF):
        # Most RAWs are TIFFs whose first picture is a tiny preview. What LibRaw does not know is left to Pillow.
        with suppress(Exception):
            return _open_raw(data) if _may_be_raw(data) else None
    return None


def _may_be_raw(data: bytes) -> bool:
    tags = Image.Exif()
    tags.load(data)
    if data[8:10] == b"CR" or Base.DNGVersion in tags or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA:
        return True
    return Base.Make in tags and (
        Base.SubIFDs in tags or Base.ImageWidth not in tags or tags.get(Base.NewSubfileType) == 1
    )


def _open_raw(data: bytes) -> Undecoded:
    import rawpy

    with rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        preview = None
        with suppress(rawpy.LibRawError, OSError):
            thumb: Any = raw.extract_thumb()
            jpeg = thumb.format == rawpy.ThumbFormat.JPEG
            preview = Image.open(io.BytesIO(thumb.data), formats=["JPEG"]) if jpeg else Image.fromarray(thumb.data)
        size, orientation = (raw.sizes.width, raw.sizes.height), _ORIENTATION_OF_FLIP[raw.sizes.flip % 8]
        info = _raw_metadata(data, preview)

    def render(min_side: int) -> Rendering:
        if (
            preview
            and min(preview.size) >= min(min_side, *size)
            and preview.width * preview.height <= 2 * size[0] * size[1]
        ):
            return preview, orientation
        with rawpy.imread(io.BytesIO(data)) as raw:
            return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True)), 1

    return Undecoded(size[::-1] if orientation > 4 else size, info, render)


def _raw_metadata(data: bytes, preview: Image.Image | None) -> Json:
    """From the TIFF directories, from Canon's boxes of them, or else from the preview."""
    info: Json = {name: preview.info[name] for name in ("exif", "xmp") if name in preview.info} if preview else {}
    tags = Image.Exif()
    with suppress(Exception):  # Damaged metadata makes Pillow raise nearly anything.
        if data.startswith((*_TIFF, b"IIRO", b"IIRS", b"MMOR")):
            info["exif"] = _TIFF[data.startswith(b"MM")] + data[4:]
            tags.load(info["exif"])
            info |= {"xmp": tags[Base.XMLPacket]} if Base.XMLPacket in tags else {}
        elif data[4:12] == b"ftypcrx ":
            tags.update(_canon_directory(data, b"CMT1"))
            tags.update({IFD.Exif: _canon_directory(data, b"CMT2"), IFD.GPSInfo: _canon_directory(data, b"CMT4")})
            info["exif"] = tags.tobytes()
    return info


def _canon_directory(data: bytes, name: bytes) -> dict[int, object]:
    tags, at = Image.Exif(), data.find(name, 0, 2**17)
    if at >= 4:
        tags.load(data[at + 4 : at - 4 + int.from_bytes(data[at - 4 : at])])
    return dict(tags)


def _open_jxl(data: bytes) -> Undecoded:
    boxes: dict[bytes, memoryview] = {}
    for kind, body in _boxes(data) if data.startswith(_JXL_BOXES) else [(b"jxlc", memoryview(data))]:
        if kind == b"brob":
            import imagecodecs

            with suppress(Exception):  # Damaged or oversized metadata is left out.
                boxes.setdefault(
                    bytes(body[:4]), memoryview(imagecodecs.brotli_decode(bytes(body[4:]), out=_MAX_BOX_BYTES))
                )
        else:
            boxes.setdefault(kind, body)
    info = {"xmp": bytes(boxes.get(b"xml ", b""))}
    if exif := boxes.get(b"Exif"):
        info["exif"] = bytes(exif[4 + int.from_bytes(exif[:4]) :])
    stream = boxes.get(b"jxlc") or boxes.get(b"jxlp", memoryview(b""))[4:]
    return Undecoded(jxl_size(bytes(stream[:16])), info, partial(_render_jxl, data))


def _boxes(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        start, length = (at + 16, int.from_bytes(data[at + 8 : at + 16])) if length == 1 else (at + 8, length)
        at = max(start, at + length) if length else len(data)
        yield kind, memoryview(data)[start:at]


def jxl_size(start: bytes) -> tuple[int, int]:
    """Upright, from the start of a codestream (ISO/IEC 18181-1, SizeHeader). The library tells it only by decoding."""
    if not start.startswith(_JXL_BARE):
        raise PictureError("it has no JPEG XL codestream")
    bits = int.from_bytes(start[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        value, bits = bits & ((1 << count) - 1), bits >> count
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    small = take(1)
    height, ratio = side(), take(3)
    width = height * _JXL_RATIOS[ratio - 1][0] // _JXL_RATIOS[ratio - 1][1] if ratio else side()
    turned = not take(1) and take(1) and take(3) >= 4
    return (height, width) if turned else (width, height)


def _render_jxl(data: bytes, min_side: int) -> Rendering:
    import imagecodecs
    import numpy as np

    pixels = np.asarray(imagecodecs.jpegxl_decode(data, 0))
    if pixels.ndim == 3 and pixels.shape[2] > 4:
        raise PictureError("it has more channels than colour and transparency")
    if pixels.dtype.kind == "f":
        pixels = (np.nan_to_num(pixels).clip(0, 1) * 255).round()
    elif pixels.dtype != np.uint8:
        # Ten or twelve bits come unscaled.
        pixels = pixels >> next(shift for shift in (2, 4, 6, 8) if pixels.max() >> shift < 256)
    return Image.fromarray(pixels.astype(np.uint8)), 1


def _open_psd(data: bytes) -> Undecoded:
    from psd_tools.psd.color_mode_data import ColorModeData
    from psd_tools.psd.header import FileHeader
    from psd_tools.psd.image_resources import ImageResources

    file = io.BytesIO(data)
    header, _, resources = FileHeader.read(file), ColorModeData.read(file), ImageResources.read(file)
    info = {name: resources.get_data(key) for key, name in _PSD_RESOURCES.items() if key in resources}
    info["photoshop"] = {_PSD_IPTC: resources.get_data(_PSD_IPTC)} if _PSD_IPTC in resources else {}
    return Undecoded((header.width, header.height), info, partial(_render_psd, data))


def _is_cut_short(data: bytes, document: Any) -> bool:
    """The library would fill what is missing with black. The composite is a file's last section."""
    at, wide = 26, 4 * document.version
    for size in (4, 4, wide):
        at += size + int.from_bytes(data[at : at + size])
    rows, compression, at = document.height * document.channels, int.from_bytes(data[at : at + 2]), at + 2
    if compression == 1:
        step = wide // 2
        counts = range(at, min(at + rows * step, len(data)), step)
        return len(data) < at + rows * step + sum(int.from_bytes(data[each : each + step]) for each in counts)
    return compression == 0 and len(data) < at + rows * ((document.width * document.depth + 7) // 8)


def _render_psd(data: bytes, min_side: int) -> Rendering:
    from psd_tools import PSDImage

    document = PSDImage.open(io.BytesIO(data))
    if _is_cut_short(data, document):
        raise PictureError("the picture is damaged or truncated: its pixels end early")
    if not document.has_preview() or (image := document.topil()) is None:
        raise PictureError('it holds only layers; save it with "Maximize Compatibility"')
    # The library has applied the profile.
    image.info = {}
    return image, 1
