"""Change a stream's sample rate."""

import numpy as np
import soxr

from edgesv.units import RATE_HZ, Floats


class Resampler:
    """Brings one stream to the pipeline's rate."""

    def __init__(self, rate_hz: float) -> None:
        self._stream = None if rate_hz == RATE_HZ else soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        return self._stream.resample_chunk(np.ascontiguousarray(samples), last) if self._stream else samples
