"""Change a stream's sample rate."""

import numpy as np
import soxr

from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 8000, 384000


def require_rate(rate_hz: int, label: str) -> None:
    if not LOWEST_RATE_HZ <= rate_hz <= HIGHEST_RATE_HZ:
        raise AudioError(f"{label}: {rate_hz} Hz is outside {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz")


class Resampler:
    """Brings one stream to the pipeline's rate."""

    def __init__(self, rate_hz: float) -> None:
        self._stream = None if rate_hz == RATE_HZ else soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        return self._stream.resample_chunk(np.ascontiguousarray(samples), last) if self._stream else samples
