"""Pictures that are files, and the folders that hold them. Paths are strings: `pathlib` would double a rerun's time."""

# ruff: noqa: PTH110, PTH112, PTH116, PTH118, PTH120, PTH123

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from semfeat_os.errors import PictureError
from semfeat_os.parallel import T
from semfeat_os.records import Failure, Gap, Record
from semfeat_os.sources.companions import ALONE, Companions, photos_among
from semfeat_os.sources.companions import is_picture_name as is_picture_name
from semfeat_os.sources.globs import NOTHING_EXCLUDED, Excluded
from semfeat_os.sources.ids import StringSet, derived_id

MAX_SIDECAR_BYTES = 64 * 2**20


def is_junk_name(name: str) -> bool:
    """Hidden files, and the previews and bins that desktops and storage appliances keep beside photos."""
    return name.startswith(".") or name in _JUNK


_JUNK = frozenset(
    (
        "@eaDir",
        "@Recycle",
        "#recycle",
        "#snapshot",
        "__MACOSX",
        "$RECYCLE.BIN",
        "System Volume Information",
        "lost+found",
    )
)


def path_location(path: str) -> str:
    """The path, or its `file:` URL where JSON or a manifest could not carry it as it is."""
    if path.isprintable() and not path.endswith(" "):
        return path
    return "file://" + quote(os.fsencode(path))


def location_path(location: str) -> str:
    """The inverse of `path_location`."""
    return os.fsdecode(unquote_to_bytes(location[7:])) if location.startswith("file://") else location


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise PictureError(f"the file is larger than the limit of {max_bytes:,} bytes")


@dataclass(frozen=True, slots=True)
class FilePicture:
    path: str
    max_bytes: int
    root: str | None = None
    """The resolved folder that the file must be inside, checked at every use since links can change."""
    companions: Companions = ALONE

    @property
    def location(self) -> str:
        return path_location(self.path)

    def version(self) -> str:
        try:
            status = os.stat(self._target())
        except OSError as error:
            raise _unreadable(error) from error
        own = f"{status.st_size}-{status.st_mtime_ns}"
        if self.companions is ALONE:
            return own
        return "/".join((own, *self._of_sidecars(FilePicture.version), *map(ascii, self.companions.raws)))

    def sidecars(self) -> list[bytes]:
        return self._of_sidecars(FilePicture.read)

    def _of_sidecars(self, function: Callable[["FilePicture"], T]) -> list[T]:
        paths = (os.path.join(os.path.dirname(self.path), name) for name in self.companions.sidecars)
        try:
            return [function(FilePicture(path, MAX_SIDECAR_BYTES, self.root)) for path in paths]
        except PictureError as error:
            raise PictureError(f"its XMP sidecar: {error}") from error

    def read(self) -> bytes:
        with self.opened() as file:
            check_size(os.fstat(file.fileno()).st_size, self.max_bytes)
            return file.read()

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        try:
            target = self._target()
            # Opening a pipe would wait for ever, and opening a device can act on it.
            if not stat.S_ISREG(os.stat(target).st_mode):
                raise PictureError("it is a folder, a pipe or a device, and not a file")
            with open(target, "rb") as file:
                yield file
        except OSError as error:
            raise _unreadable(error) from error

    def _target(self) -> str:
        if self.root is None:
            return self.path
        target = os.path.realpath(self.path)
        if not target.startswith(os.path.join(self.root, "")):
            raise PictureError(f"the path leads outside the image root {path_location(self.root)}")
        return target


def _unreadable(error: OSError) -> PictureError:
    return PictureError(f"the file cannot be read: {error.strerror or error}")


def file_record(path: str, max_bytes: int) -> Record:
    picture = FilePicture(path, max_bytes)
    return Record(derived_id(picture.location), picture)


def walk(root: str, visited: StringSet) -> Iterator[str | Failure]:
    """The paths of `folder_records`."""
    found = folder_records(root, visited, 0)
    return (location_path(each.picture.location) if isinstance(each, Record) else each for each in found)


def folder_records(
    root: str,
    visited: StringSet,
    max_bytes: int,
    excluded: Excluded = NOTHING_EXCLUDED,
    skipped: Counter[str] | None = None,
) -> Iterator[Record | Failure]:
    """The pictures under a resolved folder, by name and files first. A folder in `visited` is not listed again."""
    for listing in _listings(root, visited, excluded):
        if isinstance(listing, Failure):
            yield listing
            continue
        for name, companions in photos_among(listing.files, skipped).items():
            picture = FilePicture(listing.prefix + name, max_bytes, None, companions)
            yield Record(derived_id(picture.location), picture, path=listing.below + name)


def linked_folders(root: str) -> Iterator[tuple[str, str]]:
    """Where the links to folders under a resolved folder lead, or would if their targets were there, and each link."""
    with closing(StringSet()) as visited:
        for listing in _listings(root, visited, NOTHING_EXCLUDED):
            if not isinstance(listing, Failure):
                yield from ((target, os.path.join(root, listing.below, name)) for target, name in listing.links)


class _Listing(NamedTuple):
    prefix: str
    below: str
    """The way to it from the root, by the names of links and not of their targets."""
    files: list[str]
    subfolders: list[tuple[str, str]]
    links: list[tuple[str, str]]
    """Each resolved, and by its name, as are `subfolders`."""


def _listings(root: str, visited: StringSet, excluded: Excluded) -> Iterator[_Listing | Failure]:
    pending = [(root, "")]
    while pending:
        folder, below = pending.pop()
        if not visited.add(folder):
            continue
        try:
            listing = _list(os.path.join(folder, ""), root, below, excluded)
        except OSError as error:
            location = path_location(folder)
            cause = f"the folder cannot be listed: {error.strerror}; ingest it again once it can be"
            yield Gap(derived_id(location), location, cause)
            continue
        yield listing
        pending += [(path, f"{below}{name}/") for path, name in reversed(listing.subfolders)]


def _list(prefix: str, root: str, below: str, excluded: Excluded) -> _Listing:
    names, subfolders, links = [], [], []
    with os.scandir(prefix) as entries:
        for entry in entries:
            if is_junk_name(entry.name):
                continue
            if excluded and (excluded.covers(entry.path) or excluded.covers(os.path.join(root, below, entry.name))):
                continue
            if entry.is_dir(follow_symlinks=False):
                subfolders.append((entry.path, entry.name))
            elif entry.is_symlink() and os.path.isdir(entry.path):
                target = os.path.realpath(entry.path)
                # A link upwards would lead on to everything beside the folder that was asked for.
                if not prefix.startswith(os.path.join(target, "")):
                    subfolders.append((target, entry.name))
                    links.append((target, entry.name))
            else:
                names.append(entry.name)
                if entry.is_symlink() and not os.path.exists(entry.path):
                    links.append((os.path.realpath(entry.path), entry.name))
    return _Listing(prefix, below, sorted(names), sorted(subfolders), links)
