"""What a person's recordings tell of the microphone and the room."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d

from edgesv.features.spectrum import FFT_SIZE, frames_of, power_spectra
from edgesv.units import HOP_SAMPLES, RATE_HZ, Flags, Floats

HERTZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ)
# The long-term spectrum of speech, roughly: level from 200 to 500 Hz, and falling on either side.
SPEECH_DB = np.interp(np.log(HERTZ + 1), np.log([50, 100, 200, 500, 4000, 8000]), [-30, -15, 0, 0, -22, -28])
VOICES_DIFFER_DB = 12
Problem = Literal["no_treble", "no_bass", "echo"]
BANDS_HZ: dict[Problem, tuple[int, int]] = {"no_treble": (4000, 7000), "no_bass": (120, 280)}
LOST_GAIN = 0.35
DECAY_FRAMES, SLOWEST_DECAY_DB = 8, 12  # as in a room whose reverberation lasts about a second
WINDOW = np.blackman(FFT_SIZE).astype(np.float32)


def _spectra(pieces: Sequence[Floats]) -> Floats:
    """Every other frame's."""
    wave = np.concatenate(pieces, dtype=np.float32)
    frames = frames_of(wave, FFT_SIZE, (len(wave) - FFT_SIZE) // HOP_SAMPLES + 1)[::2]
    return power_spectra(frames, WINDOW, FFT_SIZE)


def _between(low_hz: float, high_hz: float) -> Flags:
    return np.asarray((low_hz < HERTZ) & (high_hz > HERTZ))


def microphone_gains(pieces: Sequence[Floats]) -> Floats:
    """1 where the recordings hold what speech should, and less where the microphone must have cut it."""
    excess_db = gaussian_filter1d(10 * np.log10(_spectra(pieces).mean(axis=0) + 1e-20), 1.5) - SPEECH_DB
    level_db = np.median(excess_db[_between(400, 2500)])
    return np.asarray(10 ** (np.minimum(0, excess_db - level_db + VOICES_DIFFER_DB) / 20))


def fastest_decay_db(pieces: Sequence[Floats]) -> float:
    """How far the level falls in DECAY_FRAMES at the sharpest ends of sounds. An echo fills those in."""
    level_db = 10 * np.log10(_spectra(pieces)[:, _between(400, 2500)].sum(axis=1) + 1e-20)
    return float(np.quantile(level_db[: -DECAY_FRAMES // 2] - level_db[DECAY_FRAMES // 2 :], 0.97))


def acoustic_problems(pieces: Sequence[Floats]) -> list[Problem]:
    gains = microphone_gains(pieces)
    lost = [problem for problem, band in BANDS_HZ.items() if np.median(gains[_between(*band)]) < LOST_GAIN]
    return [*lost, "echo"] if fastest_decay_db(pieces) < SLOWEST_DECAY_DB else lost
