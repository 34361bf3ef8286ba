"""Groups bulk actions into batches, between the thread that makes them and the thread that sends them."""

import threading
import time
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Batches(Generic[T]):
    """Holds one open batch, which is due when it is full or `max_age` seconds old."""

    def __init__(self, max_bytes: int, max_count: int, max_age: float) -> None:
        self.max_bytes = max_bytes
        self._max_count = max_count
        self._max_age = max_age
        self._changed = threading.Condition()
        self._items: dict[Hashable, T] = {}
        self._bytes = 0
        self._due = 0.0
        self._closed = False

    def put(self, key: Hashable, item: T, size: int) -> None:
        """Waits for room. Items with one key never share a batch, so a retry cannot change their order."""
        with self._changed:
            if self._items and (
                key in self._items or len(self._items) >= self._max_count or self._bytes + size > self.max_bytes
            ):
                self._due = 0.0
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._closed or not self._items)
            if not self._items:
                self._due = time.monotonic() + self._max_age
                self._changed.notify_all()
            self._items[key] = item
            self._bytes += size

    def take(self) -> list[T]:
        """Waits for the batch to be due. It is empty only after `close`."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._items)
            while not self._closed and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(left)
            batch = list(self._items.values())
            self._items, self._bytes = {}, 0
            self._changed.notify_all()
            return batch

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
