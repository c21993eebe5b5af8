"""A queue between threads that is bounded by the bytes that it holds."""

import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class ByteQueue(Generic[T]):
    """It takes items while it holds less than `limit`, so it may exceed that by one item."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._items: list[T] = []
        self._bytes = 0
        self._closed = False
        self._changed = threading.Condition()

    def put(self, item: T, size: int) -> bool:
        """Wait for room. False if the queue is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._bytes < self._limit or self._closed)
            if self._closed:
                return False
            self._items.append(item)
            self._bytes += size
            self._changed.notify_all()
            return True

    def take_all(self, timeout: float | None = None) -> list[T]:
        """Wait for an item. The list is empty if time ran out, or the queue is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._closed, timeout)
            items, self._items, self._bytes = self._items, [], 0
            self._changed.notify_all()
            return items

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
