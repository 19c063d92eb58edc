"""Cut samples into frames and take their power spectra."""

import numpy as np

from edgesv.units import HOP_SAMPLES, Floats

FFT_SIZE = 512


def frames_of(samples: Floats, size: int, count: int) -> Floats:
    """A view of `count` overlapping frames of contiguous samples. sliding_window_view costs ten times as much."""
    step = samples.itemsize
    return np.ndarray((count, size), samples.dtype, samples.data, strides=(HOP_SAMPLES * step, step))


def power_spectra(frames: Floats, window: Floats, fft_size: int) -> Floats:
    padded = np.zeros((len(frames), fft_size), np.float32)
    np.multiply(frames, window, out=padded[:, : len(window)])
    # Any norm but the default keeps NumPy's transform in single precision, which is faster.
    power = np.abs(np.fft.rfft(padded, norm="ortho"))
    return np.square(power, out=power)
