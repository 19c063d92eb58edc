"""Synthetic sounds that come and go as speech does, and are not speech: cries, barks, sirens, music, breath."""

from collections.abc import Callable

import numpy as np

from edgesv.augment.filters import filtered, random_equaliser
from edgesv.augment.noises import drift
from edgesv.units import RATE_HZ, Floats

Event = Callable[[], Floats]
CYCLE_SAMPLES = 512


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _buzz(pitch_hz: Floats, harmonics: Floats) -> Floats:
    """One cycle with these harmonics' amplitudes, read out at a changing pitch."""
    kept = harmonics[: max(1, int(RATE_HZ / 2 / pitch_hz.max()))]
    cycle = np.fft.irfft(np.append(0, kept), 4 * CYCLE_SAMPLES)
    wave = cycle[(np.cumsum(pitch_hz, dtype=float) * (len(cycle) / RATE_HZ)).astype(int) % len(cycle)]
    return np.asarray(wave / (wave.std() + 1e-12))


def _resonances(rng: np.random.Generator) -> Floats:
    hertz = np.linspace(0, RATE_HZ / 2, 513)
    peaks = (
        rng.uniform(0.1, 1) / (1 + ((hertz - _log_uniform(300, 5000, rng)) / rng.uniform(60, 600)) ** 2)
        for _ in range(4)
    )
    return np.asarray(sum(peaks) * random_equaliser(2, rng, rng.uniform(0, 25)))


def _swell(samples: int, rng: np.random.Generator) -> Floats:
    position = np.linspace(0, 1, samples)
    shape = position ** rng.uniform(0.05, 1) * (1 - position) ** rng.uniform(0.2, 3)
    return np.asarray(shape / shape.max())


def _caller(rng: np.random.Generator, pitch_range_hz: tuple[float, float], length_s: tuple[float, float]) -> Event:
    """A throat that holds one shape through each call, as a baby's or an animal's does."""
    pitch_hz, throat, breath = _log_uniform(*pitch_range_hz, rng), _resonances(rng), _log_uniform(0.02, 1.5, rng)

    def call() -> Floats:
        size = round(_log_uniform(*length_s, rng) * RATE_HZ)
        tremor = rng.uniform(0, 0.1) * drift(size, rng.uniform(2, 12), rng) + rng.uniform(0, 0.03) * drift(
            size, 90, rng
        )
        contour = pitch_hz * np.exp(rng.normal(0, 0.1) + rng.uniform(-0.1, 0.5) * (_swell(size, rng) - 0.6) + tremor)
        source = _buzz(contour, np.arange(1.0, 60) ** -rng.uniform(0, 1.2)) + breath * rng.standard_normal(size)
        opening = _swell(size, rng)
        closed = filtered(source, throat * random_equaliser(2, rng, rng.uniform(0, 20)))
        return np.asarray((opening * filtered(source, throat) + (1 - opening) * closed) * _swell(size, rng))

    return call


def _instrument(rng: np.random.Generator) -> Event:
    root_hz, timbre = _log_uniform(45, 700, rng), rng.lognormal(0, 0.8, 59) * np.arange(1, 60) ** -rng.uniform(0.4, 2.5)
    decay, vibrato, voices = rng.choice([0, 1]) * rng.uniform(1, 12), rng.uniform(0, 0.012), rng.choice([1, 1, 3])

    def note() -> Floats:
        time_s = np.arange(round(_log_uniform(0.12, 1.2, rng) * RATE_HZ)) / RATE_HZ
        wobble = 1 + vibrato * np.sin(35 * time_s)
        chord = sum(_buzz(root_hz * 2 ** (rng.integers(15) / 12) * wobble, timbre) for _ in range(voices))
        return np.asarray(chord * np.exp(-decay * time_s) * np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.015))

    return note


def _breath(rng: np.random.Generator) -> Event:
    """Sneezes, drums, scrapes and gusts."""
    colour, longest_s = (
        _resonances(rng) if rng.random() < 0.5 else random_equaliser(6, rng),
        _log_uniform(0.08, 1.5, rng),
    )

    def burst() -> Floats:
        size = round(_log_uniform(0.05, longest_s, rng) * RATE_HZ)
        return filtered(rng.standard_normal(size) * _swell(size, rng), colour * random_equaliser(2, rng))

    return burst


def _series(event: Event, samples: int, pause_s: float, overlap: float, rng: np.random.Generator) -> Floats:
    wave, at = np.zeros(samples, np.float32), round(rng.random() * RATE_HZ)
    while at < samples:
        sound = event()
        wave[at : at + len(sound)] += sound[: samples - at] / (sound.std() + 1e-12) * rng.lognormal(0, 0.5)
        at += round(len(sound) * (1 - overlap) + rng.exponential(pause_s) * RATE_HZ)
    return wave


def _siren(samples: int, rng: np.random.Generator) -> Floats:
    """Also a revving motor."""
    rate_hz = _log_uniform(0.2, 5, rng)
    sweep = (
        np.sin(np.arange(samples) * (2 * np.pi * rate_hz / RATE_HZ))
        if rng.random() < 0.4
        else drift(samples, rate_hz, rng)
    )
    tone = _buzz(_log_uniform(60, 1500, rng) * np.exp(rng.uniform(0.03, 0.3) * sweep), rng.lognormal(0, 0.5, 120))
    wave = (tone + _log_uniform(0.02, 2, rng) * rng.standard_normal(samples)) * np.exp(rng.uniform(0, 0.8) * sweep)
    return filtered(wave, random_equaliser(5, rng, rng.uniform(0, 45)))


def random_events(samples: int, rng: np.random.Generator) -> Floats:
    """One kind of sound, at unit power."""
    match rng.integers(7):
        case 0 | 1:
            wave = _series(_caller(rng, (330, 700), (0.2, 1.8)), samples, rng.uniform(0.05, 0.5), 0, rng)
        case 2:
            wave = _series(_caller(rng, (150, 900), (0.08, 0.35)), samples, rng.uniform(0.1, 0.8), 0, rng)
        case 3:
            wave = _series(_caller(rng, (700, 4000), (0.04, 0.6)), samples, rng.uniform(0.02, 0.5), 0, rng)
        case 4:
            band = [_instrument(rng) for _ in range(rng.integers(1, 4))] + [_breath(rng)] * int(rng.integers(2))
            wave = np.sum([_series(one, samples, 0.08, rng.uniform(0, 0.6), rng) * rng.lognormal() for one in band], 0)
        case 5:
            wave = _series(_breath(rng), samples, rng.uniform(0.05, 1), 0, rng)
        case _:
            wave = _siren(samples, rng)
    return np.asarray(wave / (wave.std() + 1e-12), np.float32)
