"""Simulated microphones: their band, their colour, overload, and the codec behind them."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from scipy.signal import istft, stft

from edgesv.augment.filters import band_pass, filtered, random_equaliser
from edgesv.augment.scenes import at_speed
from edgesv.units import RATE_HZ, Floats

# libsndfile's format and subtype, and the rate at which such a codec runs.
CODECS = (
    ("WAV", "ULAW", 8000),
    ("WAV", "GSM610", 8000),
    ("WAV", "NMS_ADPCM_16", 8000),
    ("WAV", "GSM610", 16000),
    ("WAV", "IMA_ADPCM", 16000),
    ("WAV", "PCM_U8", 16000),
)
LEVEL_RMS, SELF_NOISE_RMS = 0.05, 1e-5  # speech at −26 dBFS, and the rounding of 16 bits


def coded(wave: Floats, container: str, subtype: str, rate_hz: int, **options: float) -> Floats:
    file = io.BytesIO()
    soundfile.write(file, at_speed(wave, RATE_HZ / rate_hz).clip(-1, 1), rate_hz, subtype, format=container, **options)
    decoded = soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0]
    return np.resize(at_speed(decoded, rate_hz / RATE_HZ), len(wave))


def _suppressed(wave: Floats, depth_db: float) -> Floats:
    """A noise suppressor of the kind that headsets and conference microphones have."""
    spectra = stft(wave, nperseg=512)[2]
    power = np.abs(spectra) ** 2
    gains = np.maximum(1 - 8 * np.quantile(power, 0.2, axis=1, keepdims=True) / (power + 1e-20), 10 ** (-depth_db / 20))
    return np.asarray(istft(spectra * gains)[1][: len(wave)], np.float32)


@dataclass(frozen=True)
class Microphone:
    gains: Floats
    headroom_db: float = np.inf  # above the sound's RMS
    codec: tuple[str, str, int] | None = None
    suppression_db: float = 0

    def __call__(self, scene: Floats) -> Floats:
        wave = filtered(scene * (LEVEL_RMS / (float(scene.std()) + 1e-12)), self.gains)
        limit = float(wave.std()) * 10 ** (self.headroom_db / 20)
        wave = wave.clip(-limit, limit) + SELF_NOISE_RMS * np.random.default_rng(0).standard_normal(len(wave), "f")
        wave = _suppressed(wave, self.suppression_db) if self.suppression_db else wave
        return coded(wave, *self.codec) if self.codec else wave


def random_microphone(rng: np.random.Generator) -> Microphone:
    """About one in three is a good one."""
    gains = random_equaliser(rng.uniform(0.5, 3), rng)
    if rng.random() < 0.5:
        low_hz, high_hz = np.exp(rng.uniform(np.log([60, 2000]), np.log([600, 9000])))
        gains = gains * band_pass(low_hz, high_hz, rng.uniform(2, 9))
    headroom_db = rng.uniform(-3, 9) if rng.random() < 0.15 else np.inf
    codec = CODECS[rng.integers(len(CODECS))] if rng.random() < 0.2 else None
    return Microphone(gains / gains.max(), headroom_db, codec, rng.uniform(6, 30) * (rng.random() < 0.12))
