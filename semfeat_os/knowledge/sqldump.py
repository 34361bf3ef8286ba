"""Streams the rows of a MediaWiki table from its mysqldump file, plain or gzipped."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from semfeat_os.errors import SourceError
from semfeat_os.records import Progress, no_progress

_VALUE = rb"(?:_binary )?'[^'\\]*+(?:\\.[^'\\]*+)*+'|[^,()']++"
_COLUMN = re.compile(rb"\s+`(\w+)` ")
_INSERT = re.compile(rb"INSERT INTO `\w+` VALUES\s*")
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_ESCAPED = {b"0": b"\0", b"b": b"\b", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"Z": b"\x1a"}
_LAST_LINE = b"-- Dump completed"
_REPORT_BYTES = 1 << 20


@contextmanager
def open_dump(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file's content, and the file itself, whose position measures progress."""
    try:
        with path.open("rb") as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if path.suffix == ".gz" else file, file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged(path, str(error)) from error
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error


def damaged(path: Path, sign: str) -> SourceError:
    return SourceError(f"{path} is cut off or damaged ({sign}). Download it again.")


def read_columns(path: Path) -> list[str]:
    with open_dump(path) as (lines, _):
        return _columns(path, lines)


def read_rows(path: Path, columns: Sequence[str], progress: Progress = no_progress) -> Iterator[list[Any]]:
    """The named columns of each row: bytes (sort keys are not UTF-8), int, float or None.

    Raises `SourceError` after the last row of a dump that was cut off, so use nothing before the end.
    """
    with open_dump(path) as (lines, file):
        present = _columns(path, lines)
        if missing := [column for column in columns if column not in present]:
            raise SourceError(f"{path} has no column {', '.join(missing)}. Is it the dump of another table?")
        fields = (b"(%s)" % _VALUE if column in columns else b"(?:%s)" % _VALUE for column in present)
        row = re.compile(rb"\(%s\)([,;])\s*" % b",".join(fields), re.DOTALL)
        groups = [sorted(columns, key=present.index).index(column) + 1 for column in columns]

        size, reported = path.stat().st_size, 0
        inserting = completed = False
        for line in lines:
            at = 0
            if not inserting and (start := _INSERT.match(line)):
                inserting, at = True, start.end()
            while inserting and at < len(line):
                if not (match := row.match(line, at)):
                    raise damaged(path, f"cannot read the row at {line[at : at + 40]!r}")
                yield [_value(path, match[group]) for group in groups]
                inserting, at = match[row.groups] == b",", match.end()
            completed = completed or line.startswith(_LAST_LINE)
            if file.tell() > reported + _REPORT_BYTES:
                progress(path.name, reported := file.tell(), size)
        if not completed:
            raise damaged(path, f"it lacks the last line, {_LAST_LINE.decode()!r}")
        progress(path.name, size, size)


def _columns(path: Path, lines: IO[bytes]) -> list[str]:
    """Reads up to the end of CREATE TABLE, since MediaWiki's releases differ in their columns and their order."""
    columns: list[str] = []
    if any(line.startswith(b"CREATE TABLE") for line in lines):
        for line in lines:
            if line.startswith(b")"):
                return columns
            if match := _COLUMN.match(line):
                columns.append(match[1].decode())
    raise damaged(path, "it has no whole CREATE TABLE statement")


def _value(path: Path, text: bytes) -> bytes | int | float | None:
    if text.isdigit():
        return int(text)
    if text.endswith(b"'"):
        body = text[text.index(b"'") + 1 : -1]
        return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), body) if b"\\" in body else body
    try:
        return None if text == b"NULL" else int(text) if text[1:].isdigit() and text[:1] == b"-" else float(text)
    except ValueError as error:
        raise damaged(path, f"{text[:40]!r} is no SQL value") from error
