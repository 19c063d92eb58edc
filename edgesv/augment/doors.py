"""Simulated doors. Everyone who speaks at one shares its room, its microphone and a manner of speaking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgesv.augment.channels import random_microphone
from edgesv.augment.filters import in_room
from edgesv.augment.scenes import at_speed, impulse_response, scaled_noise
from edgesv.units import RATE_HZ, Floats

LEAD_S, TAIL_S = 2, 1
QUIET_SNR_DB = 45
WORD_SAMPLES, FADE_SAMPLES = 7200, 600


def scene_samples(speech: Floats) -> int:
    return len(speech) + (LEAD_S + TAIL_S) * RATE_HZ


@dataclass(frozen=True)
class Door:
    """`positions` are impulse responses, the nearest first."""

    positions: Sequence[Floats] = (np.ones(1, np.float32),)
    microphone: Callable[[Floats], Floats] = np.asarray
    manner: Callable[[Floats], Floats] = np.asarray

    def scene(
        self, speech: Floats, noise: Floats, snr_db: float, rng: np.random.Generator, position: int | None = None
    ) -> Floats:
        """Noise alone, speech in it from one of the positions, and noise alone again."""
        taps = self.positions[int(rng.integers(len(self.positions))) if position is None else position]
        said = self.manner(speech)
        air = noise.take(
            rng.integers(max(1, len(noise) - scene_samples(said))) + np.arange(scene_samples(said)), mode="wrap"
        )
        placed = in_room(np.pad(said, (0, TAIL_S * RATE_HZ)), taps)
        air = scaled_noise(air, placed[: len(said)], snr_db)
        air[LEAD_S * RATE_HZ :] += placed
        return self.microphone(air).astype(np.float32)

    def quiet_scene(self, speech: Floats, rng: np.random.Generator, position: int | None = 0) -> Floats:
        """In a faint hiss, as from any microphone."""
        return self.scene(
            speech, rng.standard_normal(2 * scene_samples(speech), np.float32), QUIET_SNR_DB, rng, position
        )


def _word_by_word(speech: Floats, pause_samples: int) -> Floats:
    words = speech[: len(speech) // WORD_SAMPLES * WORD_SAMPLES].reshape(-1, WORD_SAMPLES)
    ramp = np.arange(WORD_SAMPLES, dtype=np.float32) / FADE_SAMPLES
    return np.pad(words * np.minimum(1, np.minimum(ramp, ramp[::-1] / 4)), ((0, 0), (0, pause_samples))).ravel()


def _random_manner(rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A corpus has few languages. Speech played backwards, word by word or at another pitch stands in for more."""
    manners: list[Callable[[Floats], Floats]] = [
        np.flip,
        partial(_word_by_word, pause_samples=int(rng.integers(800, 4000))),
        partial(at_speed, speed=rng.choice([rng.uniform(0.78, 0.9), rng.uniform(1.1, 1.3)])),
    ]
    return manners[rng.integers(len(manners))] if rng.random() < 0.3 else np.asarray


def random_door(rng: np.random.Generator) -> Door:
    rt60_s, direct_db = np.exp(rng.uniform(np.log(0.1), np.log(1.1))), rng.uniform(2, 14)
    positions = [impulse_response(rt60_s, direct_db - 4 * step, rng) for step in range(3)]
    return Door(positions, random_microphone(rng), _random_manner(rng))
