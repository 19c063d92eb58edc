"""The two matrices of MFCC: cepstra = log(power @ filters) @ cosines."""

import numpy as np

from edgesv.units import RATE_HZ, Floats


def mel(hertz: Floats | float) -> Floats:
    return np.asarray(1127 * np.log1p(np.asarray(hertz) / 700))


def mel_filters(count: int, fft_size: int, low_hz: float, high_hz: float) -> Floats:
    """Triangles that are evenly spaced, and straight, on the mel scale: one column a filter."""
    edges = np.linspace(mel(low_hz), mel(high_hz), count + 2)
    bins = mel(np.fft.rfftfreq(fft_size, 1 / RATE_HZ))
    return np.asarray(np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])))


def cosines(filters: int, cepstra: int) -> Floats:
    """The DCT without c0, so that gain does not matter."""
    return np.cos(np.outer(np.arange(filters) + 0.5, np.arange(1, cepstra + 1)) * np.pi / filters)
