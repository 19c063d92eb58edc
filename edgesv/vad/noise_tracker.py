"""Learn the noise from the stream, follow it as it changes, and never learn the person who is talking."""

import numpy as np

from edgesv.features.listening import audible
from edgesv.units import Floats
from edgesv.vad.max_rule import MaxRule, SpeechDetector
from edgesv.vad.noise_model import NoiseModel

FEWEST_FRAMES, ENOUGH_FRAMES = 12, 60
SPEECH_LOGIT = -1.0
FALL_NATS = 0.5
GUARD_FRAMES = 25  # a word's faint start, and the room's tail after it


class NoiseTracker:
    def __init__(self, detector: SpeechDetector, start: NoiseModel | None) -> None:
        self._detector = detector
        self.rule: MaxRule | None = detector.compile(start) if start else None

    def follow(self, features: Floats, bands: Floats, logits: Floats) -> None:
        """From the latest frames. In talk with no long pause, it only follows the noise down."""
        heard, spoken = audible(features), logits > SPEECH_LOGIT
        if spoken.any():
            spoken = np.convolve(spoken, np.ones(2 * GUARD_FRAMES + 1))[GUARD_FRAMES:-GUARD_FRAMES] > 0
        (rows,) = (heard & ~spoken).nonzero()
        if len(rows) < ENOUGH_FRAMES:
            rows = np.flatnonzero(heard)[features[heard, 0].argsort()]
            rows = rows[: max(FEWEST_FRAMES, len(rows) // 10)]
            if len(rows) < FEWEST_FRAMES or (
                self.rule and features[rows[-1], 0] >= self.rule.noise.centre[0] - FALL_NATS
            ):
                return
        self.rule = self._detector.compile(self._detector.learn_noise(features[rows], bands[rows]))
