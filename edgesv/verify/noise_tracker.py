"""Learn the noise from the stream, follow it as it changes, and never learn the person who is talking."""

import numpy as np

from edgesv.features.listening import DB_PER_NAT, audible
from edgesv.models.detector import MaxRule, SpeechDetector
from edgesv.models.noise import NoiseModel
from edgesv.units import Floats

FEWEST_FRAMES = 12
SMOOTHING_FRAMES = 11
QUIET_RANGE_DB = 6.0
FALL_DB = 4.0
STEADY_RANGE_DB = 10.0  # babble stays within this; speech that stands clear of the noise swings further
UNEXPLAINED_SHARE = 0.8


class NoiseTracker:
    def __init__(self, detector: SpeechDetector, start: NoiseModel | None) -> None:
        self._detector = detector
        self.rule: MaxRule | None = detector.compile(start) if start else None
        self._provisional = True  # the noise has not been heard alone since it last changed

    def learn(self, features: Floats, bands: Floats) -> None:
        """From frames in which nobody spoke."""
        usable = audible(features)
        if not usable.all():
            features, bands = features[usable], bands[usable]
        if len(features) >= FEWEST_FRAMES:
            self.rule = self._detector.compile(self._detector.learn_noise(features, bands))
            self._provisional = False

    def learn_from_pauses(self, features: Floats, bands: Floats, overdue: bool = False) -> None:
        """From frames that may hold speech. While their quietest are the noise that is known, nothing is learnt.

        A sound that is `overdue` has lasted longer than an utterance. If it is steady too, all of it is the noise.
        """
        usable = audible(features)
        if np.count_nonzero(usable) < SMOOTHING_FRAMES + FEWEST_FRAMES:
            return
        features, bands = features[usable], bands[usable]
        padded = np.pad(features[:, 0], SMOOTHING_FRAMES // 2, "edge")
        level_db = np.convolve(padded, np.full(SMOOTHING_FRAMES, DB_PER_NAT / SMOOTHING_FRAMES), "valid")
        order = level_db.argsort()
        floor_db = level_db[order[FEWEST_FRAMES]]
        steady = level_db[order[-FEWEST_FRAMES]] - floor_db < STEADY_RANGE_DB
        changed = True
        if self.rule:
            unexplained = np.mean(self.rule.margins(features[order[:FEWEST_FRAMES]])[:, 0] > 0) > UNEXPLAINED_SHARE
            lull_db = (self.rule.noise.centre[0] + self.rule.noise.gmm.means[0, 0]) * DB_PER_NAT
            changed = floor_db < lull_db - FALL_DB or bool(unexplained and steady)
        if overdue and steady and (changed or self._provisional):
            self.learn(features, bands)
        elif changed:
            quiet = level_db <= floor_db + (QUIET_RANGE_DB if steady else QUIET_RANGE_DB / 2)
            self.learn(features[quiet], bands[quiet])
            self._provisional = True
