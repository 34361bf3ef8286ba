"""Millions of strings in two flat arrays, at a few bytes each beyond their text."""

from array import array
from collections.abc import Iterator

import numpy as np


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
