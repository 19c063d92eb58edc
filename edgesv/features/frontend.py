"""MFCC and pH from samples. Both are a matrix, a logarithm and another matrix after a power spectrum."""

from dataclasses import dataclass, replace

import numpy as np

from edgesv.features.hurst import hurst_matrices
from edgesv.features.mfcc import cosines, mel_filters
from edgesv.features.spectrum import FFT_SIZE, frames_of, power_spectra
from edgesv.settings import FeatureSettings
from edgesv.units import HOP_SAMPLES, RATE_HZ, Floats

POWER_FLOOR = 1e-20
RAW_HURST_FFT_SIZE = 1024
CHUNK_FRAMES = 256  # keeps a long recording's spectra in the cache


@dataclass(frozen=True)
class Tap:
    """One spectrum of each frame, and the bands that are read off it."""

    offset_samples: int
    pre_emphasis: float
    window: Floats
    bank: Floats

    @property
    def fft_size(self) -> int:
        return 2 * (len(self.bank) - 1)

    def bands(self, samples: Floats, count: int) -> Floats:
        signal = samples[1:] - self.pre_emphasis * samples[:-1]
        frames = frames_of(signal[self.offset_samples :], len(self.window), count)
        return power_spectra(frames, self.window, self.fft_size) @ self.bank


class FrontEnd:
    """A frame's *bands* are the powers of its mel filters, then its wavelet variances."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.filters = settings.filters
        window = np.hamming(settings.window_ms * RATE_HZ // 1000).astype(np.float32)
        mel_bank = mel_filters(settings.filters, FFT_SIZE, settings.low_hz, settings.high_hz).astype(np.float32)
        raw = settings.hurst_window == "raw"
        hurst_bank, self._slopes = (
            m.astype(np.float32) for m in hurst_matrices(RAW_HURST_FFT_SIZE if raw else FFT_SIZE)
        )
        if raw:  # pH sees three frames, with the MFCC frame in their middle.
            three_frames = np.ones(len(window) + 2 * HOP_SAMPLES, np.float32)
            self.taps = [Tap(HOP_SAMPLES, settings.pre_emphasis, window, mel_bank), Tap(0, 0, three_frames, hurst_bank)]
        else:
            self.taps = [Tap(0, settings.pre_emphasis, window, np.hstack([mel_bank, hurst_bank]))]
        self.band_count = self.filters + len(self._slopes)
        self.hurst_count = self._slopes.shape[1]
        self.span_samples = 1 + len(self.taps[-1].window)  # pre-emphasis looks one sample back

    def bands(self, samples: Floats) -> Floats:
        """One row for each whole frame of float32 samples."""
        return self._read(self.taps, samples)

    def _read(self, taps: list[Tap], samples: Floats) -> Floats:
        count = max(0, (len(samples) - self.span_samples) // HOP_SAMPLES + 1)
        bands = np.empty((count, sum(tap.bank.shape[1] for tap in taps)), np.float32)
        for first in range(0, count, CHUNK_FRAMES):
            rows, column = bands[first : first + CHUNK_FRAMES], 0
            chunk = samples[first * HOP_SAMPLES :][: len(rows) * HOP_SAMPLES + self.span_samples]
            for tap in taps:
                rows[:, column : column + tap.bank.shape[1]] = tap.bands(chunk, len(rows))
                column += tap.bank.shape[1]
        bands += POWER_FLOOR
        return bands

    def projection(self, cepstra: int) -> Floats:
        """The matrix from log bands to [c_1 … c_n, pH − ½]."""
        matrix = np.zeros((self.band_count, cepstra + self.hurst_count), np.float32)
        matrix[: self.filters, :cepstra] = cosines(self.filters, cepstra)
        matrix[self.filters :, cepstra:] = self._slopes
        return matrix

    def mfcc(self, samples: Floats, cepstra: int = 12) -> Floats:
        """c_1 … c_n of each frame of a whole recording."""
        mel_bands = self._read([replace(self.taps[0], bank=self.taps[0].bank[:, : self.filters].copy())], samples)
        return np.asarray(np.log(mel_bands) @ self.projection(cepstra)[: self.filters, :cepstra])

    def hurst(self, samples: Floats) -> Floats:
        """pH of each frame of a whole recording."""
        return np.asarray(0.5 + np.log(self.bands(samples)) @ self.projection(0))
