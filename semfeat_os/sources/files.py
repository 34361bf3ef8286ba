"""Pictures that are files, and the folders that hold them. Paths are strings: `pathlib` would double a rerun's time."""

# ruff: noqa: PTH110, PTH112, PTH116, PTH118, PTH123

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from semfeat_os.errors import PictureError
from semfeat_os.records import Failure, Gap, Record
from semfeat_os.sources.ids import StringSet, derived_id

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".gif", ".bmp"),
)


def is_picture_name(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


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

    @property
    def location(self) -> str:
        return path_location(self.path)

    def version(self) -> str:
        try:
            status = os.stat(self._target())
        except OSError as error:
            raise _unreadable(error) from error
        return f"{status.st_size}-{status.st_mtime_ns}"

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
    """The picture paths under a resolved folder, by name and files first. A folder in `visited` is not listed again."""
    for listing in _listings(root, visited):
        if isinstance(listing, Failure):
            yield listing
        else:
            yield from (listing.prefix + name for name in listing.pictures)


def linked_folders(root: str) -> Iterator[str]:
    """Where the links to folders under a resolved folder lead, or would if their targets were there."""
    with closing(StringSet()) as visited:
        for listing in _listings(root, visited):
            yield from () if isinstance(listing, Failure) else listing.links


class _Listing(NamedTuple):
    prefix: str
    pictures: list[str]
    subfolders: list[str]
    links: list[str]


def _listings(root: str, visited: StringSet) -> Iterator[_Listing | Failure]:
    pending = [root]
    while pending:
        folder = pending.pop()
        if not visited.add(folder):
            continue
        try:
            listing = _list(os.path.join(folder, ""))
        except OSError as error:
            location = path_location(folder)
            cause = f"the folder cannot be listed: {error.strerror}; ingest it again once it can be"
            yield Gap(derived_id(location), location, cause)
            continue
        yield listing
        pending += reversed(listing.subfolders)


def _list(prefix: str) -> _Listing:
    names, subfolders, links = [], [], []
    with os.scandir(prefix) as entries:
        for entry in entries:
            if is_junk_name(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                target = os.path.realpath(entry.path)
                # A link upwards would lead on to everything beside the folder that was asked for.
                if not prefix.startswith(os.path.join(target, "")):
                    subfolders.append(target)
                    links.append(target)
            elif is_picture_name(entry.name):
                names.append(entry.name)
            elif entry.is_symlink() and not os.path.exists(entry.path):
                links.append(os.path.realpath(entry.path))
    return _Listing(prefix, sorted(names), sorted(subfolders), links)
