"""A small causal time-delay neural network."""

from dataclasses import dataclass

import numpy as np

from edgesv.units import Arrays, Floats


def _taps(rows: Floats, dilation: int) -> Floats:
    """Each row after the two that lie `dilation` and twice that before it."""
    padded = np.concatenate([np.zeros((2 * dilation, rows.shape[1]), np.float32), rows])
    return np.concatenate([padded[: len(rows)], padded[dilation:-dilation], rows], axis=1)


@dataclass(frozen=True)
class Tdnn:
    """Two layers, residual ones whose dilation doubles, and a linear one. The last row of each is its bias."""

    layers: list[Floats]

    @property
    def context_rows(self) -> int:
        """How many earlier rows an output depends on."""
        return int(2 ** (len(self.layers) - 2))

    def __call__(self, inputs: Floats) -> Floats:
        def layer(number: int, rows: Floats) -> Floats:
            return np.asarray(rows @ self.layers[number][:-1] + self.layers[number][-1])

        hidden = np.maximum(layer(1, np.maximum(layer(0, _taps(inputs, 1)), 0)), 0)
        for number in range(2, len(self.layers) - 1):
            hidden += np.maximum(layer(number, _taps(hidden, 2 ** (number - 2))), 0)
        return layer(-1, hidden)

    def to_arrays(self) -> Arrays:
        return {str(number): matrix.astype(np.float16) for number, matrix in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Tdnn":
        return cls([arrays[str(number)].astype(np.float32) for number in range(len(arrays))])
