"""The file that holds a knowledge base: named one-dimensional arrays, then a JSON table of them, then its length.

An Arrow file holds columns of one length, and importing pyarrow would cost a word search more than its whole query.
"""

import hashlib
import json
import mmap
import zlib
from array import array
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from semfeat_os.errors import FormatError, NotFoundError
from semfeat_os.settings import drafted

VERSION = 1
_MAGIC = b"semfeat-kb"
_ALIGNMENT = 64
_LENGTH_BYTES = 8


class ArrayFile:
    """A plain array is a view of the mapped file. A compressed one is inflated when it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if self._map[: len(_MAGIC)] != _MAGIC:
                raise ValueError("it starts with other bytes")
            length = int.from_bytes(self._map[-_LENGTH_BYTES:], "little")
            self._table = json.loads(self._map[-_LENGTH_BYTES - length : -_LENGTH_BYTES])
            version = self._table["version"]
        except OSError as error:
            raise NotFoundError(f"Cannot open the knowledge base {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise self._damaged() from error
        if version != VERSION:
            raise FormatError(f"{path} has format {version}, and this release reads {VERSION}. Import it again.")
        self.source: str = self._table["source"]
        self.identity: str = self._table["identity"]

    def __getitem__(self, name: str) -> np.ndarray:
        dtype, start, size = self._table["arrays"][name]
        stored = memoryview(self._map)[start : start + size]
        if not self._table["compressed"]:
            return np.frombuffer(stored, dtype)
        try:
            planes = np.frombuffer(zlib.decompress(stored), np.uint8).reshape(np.dtype(dtype).itemsize, -1)
        except zlib.error as error:
            raise self._damaged() from error
        return np.ascontiguousarray(planes.T).reshape(-1).view(dtype)

    def _damaged(self) -> FormatError:
        return FormatError(f"{self.path} is not a whole knowledge base. Import it again.")


def write_arrays(path: Path, source: str, arrays: Mapping[str, np.ndarray], *, compress: bool) -> None:
    """Replaces `path` in one step, so that readers see the old file or the new one."""
    identity = hashlib.sha256(source.encode())
    places = {}
    with drafted(path) as draft, draft.open("wb") as file:
        file.write(_MAGIC)
        for name, values in arrays.items():
            identity.update(f"{name} {values.dtype.str} {len(values)}".encode())
            identity.update(values.data)
            file.write(bytes(-file.tell() % _ALIGNMENT))
            places[name] = (values.dtype.str, file.tell(), file.write(_deflate(values) if compress else values.data))
        about = {"version": VERSION, "source": source, "identity": identity.hexdigest()[:16]}
        length = file.write(json.dumps(about | {"compressed": compress, "arrays": places}).encode())
        file.write(length.to_bytes(_LENGTH_BYTES, "little"))


def _deflate(array: np.ndarray) -> bytes:
    # The high bytes of neighbouring numbers are alike, so they compress far better side by side.
    return zlib.compress(array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes(), 9)


class Strings:
    """String `i` is the UTF-8 text of `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, data: np.ndarray, offsets: np.ndarray) -> None:
        self.data, self.offsets = data, offsets
        # Indexing a memoryview is several times as fast as indexing an array.
        self._data, self._offsets = data.data, offsets.data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> str:
        return str(self._data[self._offsets[index] : self._offsets[index + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


class StringsBuilder:
    def __init__(self) -> None:
        self._data = bytearray()
        self._offsets = array("q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, text: str) -> None:
        self._data += text.encode()
        self._offsets.append(len(self._data))

    def build(self) -> Strings:
        """Shares the builder's memory, so nothing more can be appended."""
        return Strings(np.frombuffer(self._data, np.uint8), np.frombuffer(self._offsets, np.int64))
