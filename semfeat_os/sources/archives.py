"""Tar archives: webdataset samples, and members that are located as if it were a folder (`shard.tar/0001.jpg`)."""

import itertools
import os
import posixpath
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from io import BufferedReader
from lzma import LZMAError

from semfeat_os.errors import PictureError, SourceError
from semfeat_os.records import Failure, Gap, Record
from semfeat_os.sources.columns import Columns
from semfeat_os.sources.companions import ALONE, XMP_SUFFIX, Companions, is_picture_name, photos_among, suffix_of
from semfeat_os.sources.files import MAX_SIDECAR_BYTES, FilePicture, check_size, is_junk_name, path_location
from semfeat_os.sources.ids import derived_id
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.sidecars import Sidecar, with_owners
from semfeat_os.sources.tables import MAX_ROW_BYTES, parse_object
from semfeat_os.sources.taken import with_iso_dates
from semfeat_os.sources.text import decoded
from semfeat_os.sources.zips import ZIP_SUFFIX

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
TAR_ERRORS = (tarfile.TarError, OSError, EOFError, zlib.error, LZMAError)
ARCHIVE_SUFFIXES = (*TAR_SUFFIXES, ZIP_SUFFIX)
_ARCHIVE_IN_PATH = re.compile(f"({'|'.join(map(re.escape, ARCHIVE_SUFFIXES))})[/\\\\]", re.IGNORECASE)

_TEXT_COLUMNS = {"txt": "caption", "cls": "class"}


def split_member(path: str) -> tuple[str, str] | None:
    """The archive and the member's name, where the path leads through an archive."""
    for found in _ARCHIVE_IN_PATH.finditer(path):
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
    companions: Companions = ALONE
    packets: tuple[bytes, ...] = field(default=(), repr=False)

    def sidecars(self) -> list[bytes]:
        return list(self.packets)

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


def check_tar(path: str) -> None:
    try:
        with tarfile.open(path) as tar:
            if not any(is_picture_name(name) for name, _ in members(tar)):
                raise SourceError(f"{path} has no pictures.")
    except TAR_ERRORS as error:
        reason = getattr(error, "strerror", None) or "it is not a tar archive, or its start is damaged"
        raise SourceError(f"{path} cannot be read: {reason}.") from error


def tar_records(path: str, options: SourceOptions, skipped: Counter[str]) -> Iterator[Record | Failure]:
    return with_iso_dates(_records(path, options, skipped), path)


def _records(path: str, options: SourceOptions, skipped: Counter[str]) -> Iterator[Record | Failure]:
    archive, columns = FilePicture(path, options.max_bytes), Columns(options)
    try:
        with tarfile.open(path) as tar:
            wanted = (pair for pair in members(tar) if not any(map(is_junk_name, pair[0].split("/"))))
            for _, sample in itertools.groupby(wanted, key=lambda pair: _sample_key(pair[0])):
                yield from _sample_records(tar, sample, archive, columns, skipped)
    except TAR_ERRORS as error:
        cause = f"the archive is damaged or truncated, and the rest of it was not read: {error}"
        yield Gap(derived_id(archive.location), archive.location, cause)


def _sample_key(name: str) -> tuple[str, str]:
    folder, _, file = name.rpartition("/")
    return folder, file.partition(".")[0]


def _sample_records(
    tar: tarfile.TarFile,
    sample: Iterable[tuple[str, tarfile.TarInfo]],
    archive: FilePicture,
    columns: Columns,
    skipped: Counter[str],
) -> Iterator[Record | Failure]:
    pictures: list[MemberPicture] = []
    notes: list[Sidecar] = []
    packets: dict[str, bytes] = {}
    damage = None
    try:
        for name, member in sample:
            if is_picture_name(name):
                span = span_of(tar, member)
                keep = span is None and member.isreg() and member.size <= archive.max_bytes
                data = read_member(tar, member, archive.max_bytes) if keep else None
                pictures.append(MemberPicture(archive, name, span, data))
            elif name.rpartition(".")[2].lower() in ("json", *_TEXT_COLUMNS):
                notes.append(_read_note(tar, member, name))
            elif suffix_of(name) == XMP_SUFFIX and member.isreg() and member.size <= MAX_SIDECAR_BYTES:
                packets[name] = read_member(tar, member, MAX_SIDECAR_BYTES)
            else:
                skipped[suffix_of(name)] += 1
    except TAR_ERRORS as error:
        damage = error
    photos = photos_among([*(picture.name for picture in pictures), *packets], skipped)
    pictures = [
        replace(picture, companions=found, packets=tuple(packets[name] for name in found.sidecars))
        for picture in pictures
        if (found := photos.get(picture.name))
    ]
    owned, orphans = with_owners(notes, [picture.name for picture in pictures])
    for picture in pictures:
        yield _described(picture, owned[picture.name], columns)
    for each in orphans.values():
        yield _described(MemberPicture(archive, each[-1].name), each, columns, "the sample has no picture")
    if damage:
        raise damage


def _read_note(tar: tarfile.TarFile, member: tarfile.TarInfo, name: str) -> Sidecar:
    suffix = name.rpartition(".")[2].lower()
    try:
        text = decoded(read_member(tar, member, MAX_ROW_BYTES)).strip()
        if suffix == "json":
            return Sidecar(name, values=parse_object(text))
        return Sidecar(name, texts={_TEXT_COLUMNS[suffix]: text} if text else {})
    except (ValueError, PictureError) as error:
        return Sidecar(name, problem=f"its .{suffix} member cannot be read: {error}")


def _described(picture: MemberPicture, notes: list[Sidecar], columns: Columns, problem: str = "") -> Record | Failure:
    values = {name: value for note in notes for name, value in note.values.items()}
    texts = {name: text for note in notes for name, text in note.texts.items()}
    cause = problem or next((note.problem for note in notes if note.problem), None)
    return columns.record(columns.respell(values), picture, cause, defaults=texts, path=picture.name)
