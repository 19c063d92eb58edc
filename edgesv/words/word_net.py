"""Two small networks that tell how well a moment at the door matches a moment of a clean take, in any language."""

from dataclasses import dataclass

import numpy as np

from edgesv.features.tdnn import Tdnn
from edgesv.units import Floats

BANDS = 20
HEARD_DELAY_ROWS, TAKE_DELAY_ROWS = 5, 2  # each hears this much past the row that it speaks of
FLOOR_SHARE = 1e-3  # of a take's speech level


def heard_inputs(rows: Floats, noise: Floats) -> Floats:
    """Each row's shape, its change of level and its SNRs. None depends on the gain."""
    rows = np.maximum(rows, 0.05 * noise)
    level = rows.mean(axis=1, keepdims=True)
    change = np.diff(np.log(level), axis=0, prepend=np.log(level[:1])).clip(-4, 4)
    return np.hstack([0.4 * np.log(rows / level + 1e-4) + 0.6, change, 0.4 * np.log(rows / noise).clip(-2, 8) - 0.6])


def take_inputs(take: Floats) -> Floats:
    """From log powers over the take's speech level, to 0 for silence."""
    return np.asarray(0.3 * np.log1p(np.exp(take, dtype=np.float32) / FLOOR_SHARE))


@dataclass(frozen=True)
class WordNet:
    """The product of a heard vector and a take's is their log-likelihood ratio, but for a constant of the heard row."""

    heard: Tdnn
    take: Tdnn
    common_sounds: Floats  # take vectors of all kinds of speech

    def heard_vectors(self, rows: Floats, noise: Floats) -> Floats:
        """One for each row but the last HEARD_DELAY_ROWS."""
        return self.heard(heard_inputs(rows, noise))[HEARD_DELAY_ROWS:]

    def take_vectors(self, take: Floats) -> Floats:
        return self.take(np.pad(take_inputs(take), ((0, TAKE_DELAY_ROWS), (0, 0))))[TAKE_DELAY_ROWS:]
