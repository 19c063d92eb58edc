"""A clip that is cut close to its speech holds no noise to learn from, so it is given some."""

import numpy as np

from edgesv.units import RATE_HZ, Floats

BARE_CLIP_S, QUIET_GAIN = 2.0, 0.005


def in_quiet(speech: Floats) -> Floats:
    scene = np.pad(speech - speech.mean(), RATE_HZ)
    hiss = np.random.default_rng(0).standard_normal(len(scene), np.float32)
    return np.asarray(scene + QUIET_GAIN * speech.std() * hiss)
