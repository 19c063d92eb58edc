"""Synthetic sounds to train in. Nothing here is a recording, so what is learnt from it may ship."""

from collections.abc import Sequence

import numpy as np

from edgesv.augment.filters import filtered, in_room, random_equaliser
from edgesv.units import RATE_HZ, Floats


def coloured_noise(beta: float, samples: int, rng: np.random.Generator) -> Floats:
    """Gaussian noise with power ∝ 1/f^β: white noise through Al-Alaoui's integrator raised to β/2."""
    delay = np.exp(-1j * np.linspace(0, np.pi, 2049)[1:])
    gains = np.abs(7 / 8 * (1 + delay / 7) / (1 - delay)) ** (beta / 2)
    return filtered(rng.standard_normal(samples, np.float32), np.append(0, gains))


def drift(samples: int, rate_hz: float, rng: np.random.Generator) -> Floats:
    """A random curve of about unit spread that turns `rate_hz` times a second."""
    position = np.arange(samples) * (rate_hz / RATE_HZ) + rng.random()
    knots = int(position[-1]) + 2
    return np.interp(position, np.arange(knots), rng.standard_normal(knots)).astype(np.float32)


def _rush(samples: int, rng: np.random.Generator) -> Floats:
    """Wind, rain, traffic, fans."""
    noise = filtered(rng.standard_normal(samples, np.float32), random_equaliser(4, rng, rng.uniform(-5, 55)))
    return np.asarray(noise * 10 ** (drift(samples, rng.uniform(0.3, 3), rng) * rng.uniform(0, 3) / 20))


def _motor(samples: int, rng: np.random.Generator) -> Floats:
    """A train of pulses: a rotor when slow, a hum or a whine when fast."""
    rate_hz = np.exp(rng.uniform(np.log(8), np.log(400))) * (1 + rng.uniform(0, 0.02) * drift(samples, 1, rng))
    pulses = np.diff(np.floor(np.cumsum(rate_hz, dtype=float) / RATE_HZ), prepend=0)
    return filtered(pulses - pulses.mean(), random_equaliser(6, rng, rng.uniform(10, 60)))


def _clatter(samples: int, rng: np.random.Generator) -> Floats:
    """Knocks, steps, drops and dishes."""
    wave = rng.standard_normal(samples, np.float32) * 1e-3
    for at in rng.integers(samples, size=1 + rng.poisson(rng.uniform(1, 8) * samples / RATE_HZ)):
        decay = np.exp(-np.arange(RATE_HZ // 4) / (RATE_HZ * rng.uniform(0.002, 0.06)))
        knock = filtered(rng.standard_normal(len(decay)) * decay, random_equaliser(7, rng, rng.uniform(-10, 40)))
        wave[at : at + len(knock)] += knock[: samples - at] / knock.std() * rng.lognormal(0, 0.7)
    return wave


def _notes(samples: int, rng: np.random.Generator) -> Floats:
    """Music and beeps when level, birds and sirens when gliding."""
    wave = rng.standard_normal(samples, np.float32) * 1e-3
    gliding = rng.random() < 0.4
    for at in rng.integers(samples, size=1 + rng.poisson(rng.uniform(2, 8) * samples / RATE_HZ)):
        time_s = np.arange(int(rng.uniform(0.05, 0.6) * RATE_HZ), dtype=np.float32)[: samples - at] / RATE_HZ
        pitch_hz = float(np.exp(rng.uniform(*np.log([700, 5000] if gliding else [60, 1200]))))
        phase = 2 * np.pi * pitch_hz * time_s * (1 + gliding * rng.uniform(-0.5, 0.5) * time_s)
        partials = range(1, max(2, min(9, int(6000 / pitch_hz))))
        note = sum(rng.random() / partial * np.sin(partial * phase) for partial in partials)
        wave[at : at + len(time_s)] += note * np.exp(-time_s * rng.uniform(0, 10))
    return wave


def babble(samples: int, voices: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """A crowd in a hall, some of it nearer than the rest, whose loudness comes and goes."""
    crowd, spread = np.zeros(samples, np.float32), rng.uniform(0, 0.5)
    for index in rng.integers(len(voices), size=rng.integers(5, 20)):
        voice = voices[index]
        crowd += np.resize(np.roll(voice, rng.integers(len(voice))), samples) * (
            rng.lognormal(0, spread) / (voice.std() + 1e-9)
        )
    decay = np.exp(-6.9 * np.arange(RATE_HZ // 2) / (RATE_HZ * rng.uniform(0.05, 1.2)))
    hall = np.append(rng.uniform(0, 30), rng.standard_normal(len(decay)) * decay).astype(np.float32)
    swell = np.exp(rng.uniform(0, 0.35) * drift(samples, rng.uniform(0.5, 3), rng))
    return filtered(in_room(crowd, hall) * swell, random_equaliser(2, rng, rng.uniform(0, 15)))


def random_noise(samples: int, rng: np.random.Generator, voices: Sequence[Floats] = ()) -> Floats:
    """One of the kinds of sound that a porch hears, at unit power. Babble is made of `voices`."""
    kind = rng.random()
    if kind < 0.25 and voices:
        main = babble(samples, voices, rng)
    elif kind < 0.7:
        main = _rush(samples, rng)
    else:
        main = (_motor, _clatter, _notes)[rng.choice(3, p=[0.5, 0.25, 0.25])](samples, rng)
    bed = _rush(samples, rng)
    noise = main / (main.std() + 1e-12) + bed / bed.std() * 10 ** (rng.uniform(-20, 3) / 20)
    return np.asarray(noise / noise.std(), np.float32)
