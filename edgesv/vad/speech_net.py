"""A small causal network that tells a near voice from other sounds. It hears only what the max rule lets through."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edgesv.features.tdnn import Tdnn
from edgesv.settings import FeatureSettings
from edgesv.units import Floats

FEATURES = FeatureSettings(window_ms=30, pre_emphasis=0.97, filters=96, low_hz=40, high_hz=7800, hurst_window="shared")
FRAMES_PER_ROW = 2
MEAN_ROWS = 75
RESIDUAL_LAYERS = 4
CONTEXT_ROWS = 2 ** (RESIDUAL_LAYERS + 1)
DELAY_FRAMES = 10  # it hears this much past the frame that it speaks of
MEAN_FRAMES, CONTEXT_FRAMES = FRAMES_PER_ROW * MEAN_ROWS, FRAMES_PER_ROW * CONTEXT_ROWS

_band_numbers = np.arange(FEATURES.filters)
_nearness = np.exp(-0.5 * ((_band_numbers[:, None] - _band_numbers) / 3) ** 2)
_ACROSS_BANDS = (_nearness / _nearness.sum(axis=0)).astype(np.float32)


@lru_cache(32)
def _recent_mean(skipped_rows: int, rows: int) -> Floats:
    lags = np.arange(skipped_rows, rows)[:, None] - np.arange(rows)
    recent = ((lags >= 0) & (lags < MEAN_ROWS)).astype(np.float32)
    return np.asarray(recent / recent.sum(axis=1, keepdims=True))


def net_inputs(bands: Floats, skipped_rows: int = 0) -> Floats:
    """A row every 20 ms: the mel bands over their recent mean, which takes out the gain and the microphone.

    The mean is smoothed across bands, so that a voice's harmonics still show.
    """
    rows = bands[:-1:FRAMES_PER_ROW, : FEATURES.filters] + bands[1::FRAMES_PER_ROW, : FEATURES.filters]
    means = _recent_mean(skipped_rows, len(rows)) @ rows @ _ACROSS_BANDS
    means += 1e-5 * means.mean(axis=1, keepdims=True)
    return np.asarray(0.4 * np.log(rows[skipped_rows:] / means + 1e-4) + 0.5)


@dataclass(frozen=True)
class SpeechNet:
    network: Tdnn

    def logits(self, bands: Floats, frames: int, past: list[Floats]) -> Floats:
        """The log odds of speech for `frames` frames that end DELAY_FRAMES before `bands` do. Both counts are even.

        `past` is the network's state after the frames before those. If it is empty, it is worked out from `bands`.
        """
        wanted_rows = frames // FRAMES_PER_ROW
        inputs = net_inputs(bands, max(0, len(bands) // FRAMES_PER_ROW - wanted_rows - (0 if past else CONTEXT_ROWS)))
        past[:] = past or self.network.no_past()
        return self.network(inputs, past)[-wanted_rows:].repeat(FRAMES_PER_ROW)
