"""Learn the noise from the stream, follow it as it changes, and never learn the person who is talking."""

import numpy as np

from edgesv.features.listening import DB_PER_NAT, audible
from edgesv.units import Floats
from edgesv.vad.max_rule import MaxRule, SpeechDetector
from edgesv.vad.noise_model import NoiseModel

FEWEST_FRAMES = 12
SMOOTHING_FRAMES = 11
QUIET_RANGE_DB = 6.0
FALL_DB = 4.0
STEADY_RANGE_DB = 11.0  # babble stays within this; speech that stands clear of the noise swings further
UNEXPLAINED_SHARE, MOST_DOUBTS = 0.8, 3


def _smoothed(values: Floats) -> Floats:
    return (
        np.convolve(np.pad(values, SMOOTHING_FRAMES // 2, "edge"), np.ones(SMOOTHING_FRAMES), "valid")
        / SMOOTHING_FRAMES
    )


class NoiseTracker:
    def __init__(self, detector: SpeechDetector, start: NoiseModel | None, filters: int) -> None:
        self._detector, self._voiced_bands = detector, filters * 3 // 4
        self.rule: MaxRule | None = detector.compile(start) if start else None
        self._provisional = False  # only the quieter part of a steady sound has been learnt
        self._doubts = 0

    def learn(self, features: Floats, bands: Floats) -> None:
        """From frames in which nobody spoke."""
        usable = audible(features)
        if not usable.all():
            features, bands = features[usable], bands[usable]
        if len(features) >= FEWEST_FRAMES:
            self.rule = self._detector.compile(self._detector.learn_noise(features, bands))
            self._provisional, self._doubts = False, 0

    def learn_from_pauses(self, features: Floats, bands: Floats) -> None:
        """From frames that may hold speech, about once a second.

        If the noise has fallen, their quietest are learnt. A louder noise is learnt only once it has been steady,
        with no pause in which the known noise was heard, several times running.
        """
        usable = audible(features)
        if np.count_nonzero(usable) < SMOOTHING_FRAMES + FEWEST_FRAMES:
            return
        features, bands = features[usable], bands[usable]
        level_db = _smoothed(DB_PER_NAT * features[:, 0])
        quietest = level_db.argsort()[:FEWEST_FRAMES]
        floor_db = level_db[quietest[-1]]
        voiced_db = np.sort(_smoothed(10 * np.log10(bands[:, 2 : self._voiced_bands].sum(axis=1))))
        steady = voiced_db[-FEWEST_FRAMES] - voiced_db[FEWEST_FRAMES] < STEADY_RANGE_DB
        fell = True
        if self.rule:
            lull_db = DB_PER_NAT * (self.rule.noise.centre[0] + self.rule.noise.gmm.means[0, 0])
            fell = floor_db < lull_db - FALL_DB
            unexplained = np.mean(self.rule.llrs(features[quietest])[:, 0] > 0) > UNEXPLAINED_SHARE
            self._doubts = self._doubts + 1 if steady and (unexplained or self._provisional) else 0
        if self._doubts >= MOST_DOUBTS:
            self.learn(features, bands)
        elif fell:
            quiet = level_db <= floor_db + (QUIET_RANGE_DB if steady else QUIET_RANGE_DB / 2)
            self.learn(features[quiet], bands[quiet])
            self._provisional = bool(steady)
