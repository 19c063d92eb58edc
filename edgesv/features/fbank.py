"""Kaldi's log mel filter bank, which speaker-embedding models take: 25 ms, 10 ms, no dither, up to 8 kHz."""

from functools import cache

import numpy as np

from edgesv.features.mfcc import mel_filters
from edgesv.features.spectrum import FFT_SIZE, frames_of, power_spectra
from edgesv.units import HOP_SAMPLES, RATE_HZ, Floats

WINDOW_SAMPLES = 400
PRE_EMPHASIS = 0.97
WINDOWS = {
    "povey": (np.hanning(WINDOW_SAMPLES) ** 0.85).astype(np.float32),
    "hamming": np.hamming(WINDOW_SAMPLES).astype(np.float32),
}


@cache
def _bank(filters: int) -> Floats:
    return (FFT_SIZE * mel_filters(filters, FFT_SIZE, 20, RATE_HZ / 2)).astype(np.float32)


def kaldi_fbank(samples: Floats, filters: int, window: str = "povey") -> Floats:
    frames = frames_of(samples, WINDOW_SAMPLES, (len(samples) - WINDOW_SAMPLES) // HOP_SAMPLES + 1)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]
    frames[:, 0] *= 1 - PRE_EMPHASIS
    energies = power_spectra(frames, WINDOWS[window], FFT_SIZE) @ _bank(filters)
    return np.asarray(np.log(np.maximum(energies, np.finfo(np.float32).eps)))
