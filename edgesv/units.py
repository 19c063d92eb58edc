"""The rates and array types that every stage shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 16000
HOP_SAMPLES = 160
FRAMES_PER_S = RATE_HZ // HOP_SAMPLES

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Arrays = dict[str, NDArray[Any]]


def level_dbfs(samples: Floats) -> float:
    return float(20 * np.log10(samples.std() + 1e-6))


def runs_of(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
