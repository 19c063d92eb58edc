"""A small causal time-delay neural network."""

from dataclasses import dataclass

import numpy as np

from edgesv.units import Arrays, Floats


def _taps(rows: Floats, past: Floats) -> Floats:
    """Each row after the two that lie half and all of `past`'s length before it. `past` moves on."""
    padded, dilation = np.concatenate([past, rows]), len(past) // 2
    past[:] = padded[-len(past) :]
    return np.concatenate([padded[: len(rows)], padded[dilation:-dilation], rows], axis=1)


@dataclass(frozen=True)
class Tdnn:
    """Two layers, residual ones whose dilation doubles, and a linear one. The last row of each is its bias."""

    layers: list[Floats]

    @property
    def context_rows(self) -> int:
        """How many earlier rows an output depends on."""
        return int(2 ** (len(self.layers) - 2))

    def no_past(self) -> list[Floats]:
        """What each layer that looks back has seen at the start of a stream."""
        dilations = 1, *(2**number for number in range(len(self.layers) - 3))
        tapped = zip(dilations, [self.layers[0], *self.layers[2:-1]], strict=True)
        return [np.zeros((2 * dilation, len(layer) // 3), np.float32) for dilation, layer in tapped]

    def __call__(self, inputs: Floats, past: list[Floats] | None = None) -> Floats:
        """With the `past` of the last call, which it updates, the inputs carry on from that call's."""

        def layer(number: int, rows: Floats) -> Floats:
            outputs: Floats = rows @ self.layers[number][:-1]
            outputs += self.layers[number][-1]
            return outputs

        first, *later = past or self.no_past()
        hidden = np.maximum(layer(1, np.maximum(layer(0, _taps(inputs, first)), 0)), 0)
        for number, own in enumerate(later, 2):
            hidden += np.maximum(layer(number, _taps(hidden, own)), 0)
        return layer(-1, hidden)

    def to_arrays(self) -> Arrays:
        return {str(number): matrix.astype(np.float16) for number, matrix in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Tdnn":
        return cls([arrays[str(number)].astype(np.float32) for number in range(len(arrays))])
