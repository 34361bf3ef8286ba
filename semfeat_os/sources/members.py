"""Pictures inside tar archives, located as if the archive were a folder: `/data/shard.tar/0001.jpg`."""

import os
import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from io import BufferedReader
from lzma import LZMAError

from semfeat_os.errors import PictureError
from semfeat_os.sources.files import FilePicture, check_size, path_location

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
TAR_ERRORS = (tarfile.TarError, OSError, EOFError, zlib.error, LZMAError)
_TAR_IN_PATH = re.compile(f"({'|'.join(map(re.escape, TAR_SUFFIXES))})[/\\\\]", re.IGNORECASE)


def split_member(path: str) -> tuple[str, str] | None:
    """The archive and the member's name, where the path leads through an archive."""
    for found in _TAR_IN_PATH.finditer(path):
        if os.path.isfile(archive := path[: found.end(1)]):  # noqa: PTH113 (Path.is_file can raise)
            return archive, path[found.end() :].replace("\\", "/")
    return None


def members(tar: tarfile.TarFile) -> Iterator[tuple[str, tarfile.TarInfo]]:
    """Each file or link with its normalised name, in flat memory. Damage raises one of `TAR_ERRORS`."""
    while (member := tar.next()) is not None:
        tar.members.clear()  # type: ignore[attr-defined]
        if not member.isdir():
            yield posixpath.normpath("/" + member.name).lstrip("/"), member
    # tarfile takes a damaged or missing header for the end, which is really marked by a block of zeros.
    tar.fileobj.seek(tar.offset)
    if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError(f"no valid header at byte {tar.offset:,}")


def read_member(tar: tarfile.TarFile, member: tarfile.TarInfo, max_bytes: int) -> bytes:
    check_size(member.size, max_bytes)
    if not member.isreg() or (file := tar.extractfile(member)) is None:
        raise PictureError("it is a link in the archive; make the archive with tar --dereference --hard-dereference")
    return file.read()


def span_of(tar: tarfile.TarFile, member: tarfile.TarInfo) -> tuple[int, int] | None:
    """The member's offset and size, where its bytes lie in the archive's file as they are."""
    plain = isinstance(tar.fileobj, BufferedReader) and member.isreg() and not member.issparse()
    return (member.offset_data, member.size) if plain else None


@dataclass(frozen=True, slots=True)
class MemberPicture:
    archive: FilePicture
    name: str
    span: tuple[int, int] | None = None
    data: bytes | None = field(default=None, repr=False)
    """Kept from the listing of a compressed archive, which can be read only from its start."""

    @property
    def location(self) -> str:
        return path_location(f"{self.archive.path}/{self.name}")

    def version(self) -> str:
        # The archive's, since shards are often written with all of their members' dates at zero.
        return self.archive.version()

    def read(self) -> bytes:
        if self.data is not None:
            return self.data
        try:
            span = self.span or _spans(self.archive, self.version()).get(self.name)
            with self.archive.opened() as file:
                if span:
                    check_size(span[1], self.archive.max_bytes)
                    file.seek(span[0])
                    return file.read(span[1])
                with tarfile.open(fileobj=file) as tar:
                    for name, member in members(tar):
                        if name == self.name:
                            return read_member(tar, member, self.archive.max_bytes)
        except TAR_ERRORS as error:
            raise PictureError("the archive is damaged or truncated") from error
        raise PictureError("the archive has no such member")


@lru_cache(maxsize=4)
def _spans(archive: FilePicture, version: str) -> dict[str, tuple[int, int]]:
    spans: dict[str, tuple[int, int]] = {}
    # What lies before any damage can still be read, and a compressed archive has no spans.
    with archive.opened() as file, suppress(tarfile.TarError), tarfile.open(fileobj=file, mode="r:") as tar:
        for name, member in members(tar):
            if span := span_of(tar, member):
                spans.setdefault(name, span)
    return spans
