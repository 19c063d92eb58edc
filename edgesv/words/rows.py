"""The coarse spectrum that words are matched in: 20 smoothed band powers every 20 ms, with no pitch and no phase."""

import numpy as np

from edgesv.settings import FeatureSettings
from edgesv.units import FRAMES_PER_S, Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.word_net import BANDS

FRAMES_PER_ROW = 2
ROWS_PER_S = FRAMES_PER_S // FRAMES_PER_ROW
TRIM_SHARE = 3e-3


def speech_level(rows: Floats) -> float:
    """The power of the louder speech."""
    power = rows.mean(axis=1) + 1e-30
    return float(np.mean(np.sqrt(power[power > 0.03 * power.max()])) ** 2)


class Pooling:
    def __init__(self, settings: FeatureSettings) -> None:
        position = np.linspace(0, BANDS + 1, settings.filters + 2)[1:-1]
        self._matrix = np.maximum(0, 1 - np.abs(position[:, None] - np.arange(1, BANDS + 1))).astype(np.float32)

    def pooled(self, bands: Floats) -> Floats:
        return np.asarray(bands[..., : len(self._matrix)] @ self._matrix)

    def rows(self, bands: Floats) -> Floats:
        frames = self.pooled(bands[: len(bands) // FRAMES_PER_ROW * FRAMES_PER_ROW])
        return np.asarray(frames.reshape(-1, FRAMES_PER_ROW, BANDS).mean(axis=1))

    def take(self, utterance: Utterance) -> Floats:
        """What is stored of a take: log powers over its speech level, less the noise and the silence around it."""
        rows, noise = self.rows(utterance.bands), self.pooled(utterance.noise.power)
        level = speech_level(np.maximum(rows - noise, 0))
        clean = np.maximum(rows - noise, 0.05 * rows) / level + 1e-9
        power = np.maximum(rows - 2 * noise, 0).mean(axis=1)
        (spoken,) = (power >= TRIM_SHARE * power.max()).nonzero()
        return np.asarray(np.log(clean[spoken[0] : spoken[-1] + 1]), np.float16)
