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
