"""Put clean speech into simulated rooms and into noise."""

import numpy as np
import soxr
from scipy import fft

from edgesv.augment.filters import filtered, in_room, random_equaliser
from edgesv.units import HOP_SAMPLES, RATE_HZ, Floats

SPEECH_BAND_LOW_HZ = 100
LEAD_FRAMES = 100
LEAD_SAMPLES = LEAD_FRAMES * HOP_SAMPLES


def random_room(rng: np.random.Generator) -> Floats:
    return impulse_response(rng.uniform(0.1, 0.7), rng.uniform(-6, 14), rng)


def impulse_response(rt60_s: float, direct_db: float, rng: np.random.Generator) -> Floats:
    """The direct sound, `direct_db` above a few early reflections and a tail whose highs die first."""
    time_s = np.arange(round(max(0.7 * rt60_s, 0.05) * RATE_HZ)) / RATE_HZ
    decay = np.exp(-6.9 * time_s / rt60_s)
    dark = filtered(rng.standard_normal(len(time_s)), random_equaliser(2, rng, tilt_db=25))
    tail = dark / dark.std() * decay + rng.standard_normal(len(time_s)) * decay**1.5
    tail[rng.integers(20, 400, size=6)] += rng.standard_normal(6) * 8
    tail[:20] = 0
    taps = tail / np.linalg.norm(tail) * 10 ** (-direct_db / 20)
    taps[0] = 1
    return np.asarray(taps, np.float32)


def at_speed(speech: Floats, speed: float) -> Floats:
    """Faster is also higher: another throat."""
    return speech if speed == 1 else np.asarray(soxr.resample(speech, RATE_HZ * speed, RATE_HZ))


def speech_band_rms(wave: Floats) -> float:
    """Most of brown noise's power is rumble below any voice, which must not count towards its SNR."""
    size = fft.next_fast_len(len(wave), real=True)
    spectrum = fft.rfft(wave, size)[int(size * SPEECH_BAND_LOW_HZ / RATE_HZ) :]
    return float(np.sqrt(2 * np.vdot(spectrum, spectrum).real / (size * len(wave))))


def random_channel(speech: Floats, rng: np.random.Generator, room_share: float = 0.6, spread_db: float = 2) -> Floats:
    """Speech through some microphone and, `room_share` of the time, some room."""
    placed = in_room(speech, random_room(rng)) if rng.random() < room_share else speech
    return filtered(placed, random_equaliser(spread_db, rng))


def scaled_noise(noise: Floats, speech: Floats, snr_db: float) -> Floats:
    """`noise` at the level that gives `speech` an SNR, measured in the speech band."""
    return np.asarray(noise * (speech_band_rms(speech) / speech_band_rms(noise) * 10 ** (-snr_db / 20)), np.float32)


def in_noise(speech: Floats, noise: Floats, snr_db: float) -> Floats:
    """LEAD_SAMPLES of the noise alone, then the speech in it. `noise` must be long enough for both."""
    scene = scaled_noise(noise, speech, snr_db)
    scene[LEAD_SAMPLES : LEAD_SAMPLES + len(speech)] += speech
    return scene
