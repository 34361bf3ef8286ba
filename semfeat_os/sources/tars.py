"""Reads webdataset archives: neighbouring members that share a name up to the first dot are one sample."""

import itertools
import tarfile
from collections.abc import Iterable, Iterator

from semfeat_os.errors import PictureError, SourceError
from semfeat_os.records import Failure, Json, Record
from semfeat_os.sources.columns import Columns
from semfeat_os.sources.failures import Gap
from semfeat_os.sources.files import FilePicture, is_junk_name, is_picture_name
from semfeat_os.sources.ids import derived_id
from semfeat_os.sources.jsonl import MAX_ROW_BYTES, parse_object
from semfeat_os.sources.members import TAR_ERRORS, MemberPicture, members, read_member, span_of
from semfeat_os.sources.options import SourceOptions

_TEXT_COLUMNS = {"txt": "caption", "cls": "class"}


def check_tar(path: str) -> None:
    try:
        with tarfile.open(path) as tar:
            if not any(is_picture_name(name) for name, _ in members(tar)):
                raise SourceError(f"{path} has no pictures.")
    except TAR_ERRORS as error:
        reason = getattr(error, "strerror", None) or "it is not a tar archive, or its start is damaged"
        raise SourceError(f"{path} cannot be read: {reason}.") from error


def tar_records(path: str, options: SourceOptions) -> Iterator[Record | Failure]:
    archive, columns = FilePicture(path, options.max_bytes), Columns(options)
    try:
        with tarfile.open(path) as tar:
            wanted = (pair for pair in members(tar) if not any(map(is_junk_name, pair[0].split("/"))))
            for _, sample in itertools.groupby(wanted, key=lambda pair: _sample_key(pair[0])):
                yield from _sample_records(tar, sample, archive, columns)
    except TAR_ERRORS as error:
        cause = f"the archive is damaged or truncated, and the rest of it was not read: {error}"
        yield Gap(derived_id(archive.location), archive.location, cause)


def _sample_key(name: str) -> tuple[str, str]:
    folder, _, file = name.rpartition("/")
    return folder, file.partition(".")[0]


def _sample_records(
    tar: tarfile.TarFile, sample: Iterable[tuple[str, tarfile.TarInfo]], archive: FilePicture, columns: Columns
) -> Iterator[Record | Failure]:
    pictures: list[MemberPicture] = []
    values: Json = {}
    texts: Json = {}
    problem = described = damage = None
    try:
        for name, member in sample:
            suffix = name.rpartition(".")[2].lower()
            if is_picture_name(name):
                span = span_of(tar, member)
                keep = span is None and member.isreg() and member.size <= archive.max_bytes
                data = read_member(tar, member, archive.max_bytes) if keep else None
                pictures.append(MemberPicture(archive, name, span, data))
            elif suffix == "json" or suffix in _TEXT_COLUMNS:
                described = MemberPicture(archive, name)
                try:
                    text = read_member(tar, member, MAX_ROW_BYTES).decode("utf-8-sig").strip()
                    if suffix == "json":
                        values |= parse_object(text)
                    elif text:
                        texts[_TEXT_COLUMNS[suffix]] = text
                except (ValueError, PictureError) as error:
                    problem = f"its .{suffix} member cannot be read: {error}"
    except TAR_ERRORS as error:
        damage = error
    if pictures:
        for picture in pictures:
            yield columns.record(columns.respell(values), picture, problem, defaults=texts)
    elif described:
        yield columns.record(columns.respell(values), described, "the sample has no picture", defaults=texts)
    if damage:
        raise damage
