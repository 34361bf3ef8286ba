"""What a file's name says that it is, and which files of a folder belong to one photo."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".srf", ".sr2", ".raf", ".orf", ".rw2", ".rwl"),
    *(".pef", ".srw", ".3fr", ".fff", ".iiq", ".mrw", ".erf", ".kdc", ".dcr", ".mos", ".mef"),
)
DEVELOPED_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
"""What a camera writes beside a RAW."""
PICTURE_SUFFIXES = (
    *DEVELOPED_SUFFIXES,
    *(".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".tif", ".tiff", ".gif", ".bmp", ".jxl"),
    *(".psd", ".psb", *RAW_SUFFIXES),
)
FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF, BMP, JPEG XL, PSD or camera RAW"
XMP_SUFFIX = ".xmp"


def is_picture_name(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


@dataclass(frozen=True, slots=True)
class Companions:
    """By their names in the picture's folder."""

    sidecars: tuple[str, ...] = ()
    """XMP files, the most specific first."""
    raws: tuple[str, ...] = ()


ALONE = Companions()


class Siblings:
    """Keeps only the names of RAWs and sidecars."""

    def __init__(self, names: Iterable[str]) -> None:
        self._sidecars: defaultdict[str, list[str]] = defaultdict(list)
        self._raws: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(name for name in names if name.lower().endswith((XMP_SUFFIX, *RAW_SUFFIXES))):
            (self._sidecars if name.lower().endswith(XMP_SUFFIX) else self._raws)[_stem(name)].append(name)

    def of(self, picture: str) -> Companions:
        """darktable and digiKam write `a.jpg.xmp`, and Lightroom and Capture One `a.xmp`."""
        if not (self._sidecars or self._raws):
            return ALONE
        stem = _stem(picture)
        raws = self._raws.get(stem, []) if picture.lower().endswith(DEVELOPED_SUFFIXES) else []
        owners = (picture.lower(), *map(str.lower, raws), stem)
        return Companions(tuple(name for owner in owners for name in self._sidecars.get(owner, ())), tuple(raws))


def photos_among(names: list[str], skipped: Counter[str] | None = None) -> dict[str, Companions]:
    """The pictures that get a record. The files that belong to none are counted in `skipped`, by suffix."""
    siblings = Siblings(names)
    photos = {name: siblings.of(name) for name in names if is_picture_name(name)}
    used = {name for each in photos.values() for name in (*each.sidecars, *each.raws)}
    if skipped is not None:
        skipped.update(suffix_of(name) for name in names if name not in photos and name not in used)
    return {name: each for name, each in photos.items() if name not in used} if used else photos


def suffix_of(name: str) -> str:
    """In lower case and with its dot, or empty."""
    _, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return f".{suffix.lower()}".encode(errors="replace").decode() if dot else ""


def _stem(name: str) -> str:
    return name.rpartition(".")[0].lower()
