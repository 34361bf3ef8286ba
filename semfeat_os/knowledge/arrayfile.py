"""The file that holds a knowledge base: named one-dimensional arrays, then a JSON table of them, then its length."""

import hashlib
import json
import mmap
import zlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from semfeat_os.errors import FormatError, NotFoundError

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
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".writing-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.write(_MAGIC)
            for name, array in arrays.items():
                identity.update(f"{name} {array.dtype.str} {len(array)}".encode())
                identity.update(array.data)
                file.write(bytes(-file.tell() % _ALIGNMENT))
                places[name] = (array.dtype.str, file.tell(), file.write(_deflate(array) if compress else array.data))
            about = {"version": VERSION, "source": source, "identity": identity.hexdigest()[:16]}
            length = file.write(json.dumps(about | {"compressed": compress, "arrays": places}).encode())
            file.write(length.to_bytes(_LENGTH_BYTES, "little"))
        draft.replace(path)


def _deflate(array: np.ndarray) -> bytes:
    # The high bytes of neighbouring numbers are alike, so they compress far better side by side.
    return zlib.compress(array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes(), 9)
