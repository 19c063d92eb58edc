"""A bounded history of a stream."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class RingBuffer:
    """The latest `capacity` rows, addressed by their position in the whole stream.

    It wraps by moving its rows to the front of a store of twice the size, so every span is one contiguous view.
    """

    def __init__(self, capacity: int, row_shape: tuple[int, ...] = (), dtype: DTypeLike = np.float32) -> None:
        self.capacity = capacity
        self.end = 0
        self._rows = np.zeros((2 * capacity, *row_shape), dtype)
        self._first = -capacity  # the stream is preceded by zeros

    def append(self, rows: NDArray[Any]) -> None:
        count = len(rows)
        if count > self.capacity:
            self.end += count - self.capacity
            self._first = self.end
            rows, count = rows[-self.capacity :], self.capacity
        at = self.end - self._first
        if at + count > len(self._rows):
            self._rows[: self.capacity] = self._rows[at - self.capacity : at]
            self._first, at = self.end - self.capacity, self.capacity
        self._rows[at : at + count] = rows
        self.end += count

    def span(self, start: int, stop: int) -> NDArray[Any]:
        """A view that holds until the next append."""
        if not self.end - self.capacity <= start <= stop <= self.end:
            raise IndexError(f"rows {start} to {stop} are not among the last {self.capacity} of {self.end}")
        return self._rows[start - self._first : stop - self._first]
