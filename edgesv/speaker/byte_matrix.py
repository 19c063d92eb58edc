"""A large matrix that stays in 8 bits, as it is stored. It takes a quarter of the memory, and multiplies as fast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgesv.units import Floats, Ints

CHUNK_VALUES = 2**16  # so many floats stay in the cache


@dataclass(frozen=True)
class ByteMatrix:
    """Each row is its `values` times its step. It stands in for an array on the right of `@`, and converts to one."""

    values: Ints
    steps: Floats
    is_transposed: bool = False
    __array_ufunc__ = None  # so that `array @ this` comes here

    @property
    def T(self) -> "ByteMatrix":
        return replace(self, is_transposed=not self.is_transposed)

    def __len__(self) -> int:
        return int(self.values.shape[self.is_transposed])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        rows = self.values * self.steps[:, None]
        return np.asarray(rows.T if self.is_transposed else rows, dtype)

    def __rmatmul__(self, vectors: Floats) -> Floats:
        count = max(1, CHUNK_VALUES // self.values.shape[1])
        parts = [slice(at, at + count) for at in range(0, len(self.values), count)]
        chunks = ((part, self.values[part].astype(np.float32)) for part in parts)
        if self.is_transposed:
            return np.asarray(np.concatenate([vectors @ rows.T for _, rows in chunks], axis=-1) * self.steps)
        weights = vectors * self.steps
        return np.asarray(sum(weights[..., part] @ rows for part, rows in chunks))


Matrix = Floats | ByteMatrix
