"""Bytes to text, where nothing says how they are encoded."""

import gzip
import io
import logging
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, TextIO, cast

from semfeat_os.errors import SourceError

# Others cannot be told from Windows-1252 in a short text: "Café" would come out Cyrillic, and "AÇÃO" Chinese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES = 2**20
_log = logging.getLogger(__name__)


def encoding_of(data: bytes) -> str:
    if data.isascii():
        return "utf-8"
    import chardet

    return chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def decoded(data: bytes, errors: str = "strict") -> str:
    return data.decode(encoding_of(data), errors)


def composed(text: str) -> str:
    """As a keyboard types it. macOS writes a letter and its accent apart."""
    return unicodedata.normalize("NFC", text)


@contextmanager
def open_text(path: Path, errors: str = "strict", newline: str | None = None) -> Iterator[TextIO]:
    """Streams a file, which may be gzipped. One that cannot be read or decoded raises `SourceError`."""
    try:
        status = path.stat()
        encoding = _file_encoding(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        with io.TextIOWrapper(_open(path), encoding, errors, newline) as file:
            yield file
    except UnicodeError as error:
        raise SourceError(f"{path} mixes encodings, or is not text ({error}). Save it as UTF-8.") from error
    except (EOFError, zlib.error) as error:
        raise SourceError(f"{path} is damaged or truncated: {error}.") from error
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror or error}.") from error


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


@lru_cache(maxsize=64)
def _file_encoding(path: Path, version: tuple[int, ...]) -> str:
    """By the first line that is not ASCII, so that one stray byte further on cannot garble a file of UTF-8."""
    with _open(path) as file:
        lines = iter(lambda: file.readline(_SAMPLE_BYTES), b"")
        encoding = encoding_of(next((line for line in lines if not line.isascii()), b""))
    if not encoding.lower().startswith("utf"):
        _log.warning("%s is read as %s. If its letters come out wrong, save it as UTF-8.", path, encoding)
    return encoding
