"""Linear filters, by FFT."""

import numpy as np
from scipy import fft

from edgesv.features.mfcc import mel
from edgesv.units import RATE_HZ, Floats


def filtered(wave: Floats, gains: Floats) -> Floats:
    """`gains` are amplitudes at even steps from 0 Hz to half the rate."""
    size = fft.next_fast_len(len(wave), real=True)
    response = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(gains)), gains).astype(np.float32)
    return np.asarray(fft.irfft(fft.rfft(wave.astype(np.float32), size) * response, size)[: len(wave)])


def in_room(speech: Floats, taps: Floats) -> Floats:
    size = fft.next_fast_len(len(speech) + len(taps), real=True)
    return np.asarray(fft.irfft(fft.rfft(speech, size) * fft.rfft(taps, size), size)[: len(speech)], np.float32)


def random_equaliser(spread_db: float, rng: np.random.Generator, tilt_db: float = 0) -> Floats:
    """Gains that wander smoothly over the mel scale, and fall by `tilt_db` across it."""
    position = mel(np.linspace(0, RATE_HZ / 2, 513)) / mel(RATE_HZ / 2)
    orders = np.arange(1, 9)
    wander_db = np.cos(np.pi * np.outer(position, orders)) @ (rng.standard_normal(len(orders)) / orders**0.7)
    return np.asarray(10 ** ((spread_db * wander_db - tilt_db * position) / 20))


def band_pass(low_hz: float, high_hz: float, order: float) -> Floats:
    """A Butterworth filter's gains, as `filtered` takes them."""
    hertz = np.linspace(1, RATE_HZ / 2, 513)
    return np.asarray(((1 + (low_hz / hertz) ** (2 * order)) * (1 + (hertz / high_hz) ** (2 * order))) ** -0.5)
