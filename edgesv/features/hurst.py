"""The two matrices of pH: pH = ½ + log(power @ bands) @ slopes.

Averaged over all circular shifts of a window, a wavelet variance is a weighted sum of its periodogram.
"""

from math import comb

import numpy as np

from edgesv.units import Floats

VANISHING_MOMENTS = 6  # the wavelet is Daubechies' db6
COARSEST_SCALE = 8


def _low_pass_gain(angles: Floats) -> Floats:
    """Daubechies defines the filter by this power gain, so its taps are never needed."""
    fall, count = np.sin(angles / 2) ** 2, VANISHING_MOMENTS
    return np.asarray(2 * (1 - fall) ** count * sum(comb(count - 1 + k, k) * fall**k for k in range(count)))


def _gain(scale: int, bins: Floats, fft_size: int) -> Floats:
    """The power gain of the detail filter at a scale, at each bin."""
    low = _low_pass_gain(2 * np.pi * np.arange(fft_size) / fft_size)
    high = np.roll(low, fft_size // 2)
    index = bins.astype(int)
    gain = high[(index << (scale - 1)) % fft_size]
    for level in range(scale - 1):
        gain = gain * low[(index << level) % fft_size]
    return np.asarray(gain)


def scales_of(detail: int, fft_size: int) -> range:
    """The scales that estimate H of a detail sequence (0: the window itself). Short ones have only 1 and 2."""
    coarsest = min(COARSEST_SCALE, fft_size.bit_length() - 1 - detail)
    return range(2 if coarsest > 2 else 1, coarsest + 1)


def hurst_matrices(fft_size: int) -> tuple[Floats, Floats]:
    """Bands (a column a wavelet variance) and slopes (a column a Hurst estimate): 9 estimates at 1,024 points."""
    bins = np.arange(fft_size // 2 + 1, dtype=float)
    both_sides = np.where((bins == 0) | (bins == fft_size // 2), 1, 2) / fft_size**2
    details = range(fft_size.bit_length() - 2)
    bands: list[Floats] = []
    slopes: list[Floats] = []
    for detail in details:
        outer = _gain(detail, bins, fft_size) if detail else 1
        scales = np.array(scales_of(detail, fft_size))
        bands += [both_sides * outer * _gain(scale, bins * 2**detail, fft_size) for scale in scales]
        weights = 0.5**scales
        centred = scales - np.average(scales, weights=weights)
        slope = weights * centred / (weights @ centred**2)
        slopes.append(np.outer(slope / (2 * np.log(2)), np.eye(len(details))[detail]))
    return np.stack(bands, axis=1), np.concatenate(slopes)
