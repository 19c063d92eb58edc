"""Learn the noise from the stream, follow it as it changes, and never learn the person who is talking."""

import numpy as np

from edgesv.features.listening import DB_PER_NAT, audible
from edgesv.models.detector import MaxRule, SpeechDetector
from edgesv.models.noise import NoiseModel
from edgesv.units import Floats

FEWEST_FRAMES = 12
SMOOTHING_FRAMES = 11
QUIET_RANGE_DB = 4.0
MOVED_DB = 4.0
STEADY_RANGE_DB = 9.0  # speech swings further than this between syllables


class NoiseTracker:
    def __init__(self, detector: SpeechDetector, start: NoiseModel | None) -> None:
        self._detector = detector
        self.rule: MaxRule | None = detector.compile(start) if start else None

    def learn(self, features: Floats, bands: Floats) -> None:
        """From frames in which nobody spoke."""
        usable = audible(features)
        if not usable.all():
            features, bands = features[usable], bands[usable]
        if len(features) >= FEWEST_FRAMES:
            self.rule = self._detector.compile(self._detector.learn_noise(features, bands))

    def learn_from_pauses(self, features: Floats, bands: Floats) -> None:
        """From the quietest of frames that may hold speech, if the noise has fallen or a new one is steady."""
        usable = audible(features)
        if np.count_nonzero(usable) < SMOOTHING_FRAMES + FEWEST_FRAMES:
            return
        features, bands = features[usable], bands[usable]
        padded = np.pad(features[:, 0], SMOOTHING_FRAMES // 2, "edge")
        level_db = np.convolve(padded, np.full(SMOOTHING_FRAMES, DB_PER_NAT / SMOOTHING_FRAMES), "valid")
        ranked_db = np.sort(level_db)
        floor_db = ranked_db[FEWEST_FRAMES]
        quiet = level_db <= floor_db + QUIET_RANGE_DB
        rise_db = floor_db - self.rule.noise.centre[0] * DB_PER_NAT if self.rule else -np.inf
        is_new_noise = rise_db > MOVED_DB and ranked_db[-FEWEST_FRAMES] - floor_db < STEADY_RANGE_DB
        if is_new_noise or rise_db < -MOVED_DB:
            self.learn(features[quiet], bands[quiet])
