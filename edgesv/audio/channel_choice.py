"""Choose the channel that holds the speech. A mix would cancel an inverted one, and add a noisy one's hiss."""

import numpy as np

from edgesv.units import Floats

FRAME_S = 0.02
CLEAR_LEAD_DB = 1.0
FLOOR_POWER = 1e-10


class ChannelChoice:
    """The one whose level has varied most so far: speech rises and falls, while hiss and hum are steady."""

    def __init__(self, channels: int, rate_hz: int) -> None:
        self._frame_samples, self._chosen = round(FRAME_S * rate_hz), 0
        self._sums = np.zeros((3, channels))  # of the frames' levels to the power of 0, 1 and 2

    def __call__(self, chunk: Floats) -> Floats:
        if chunk.shape[1] > 1 and (count := len(chunk) // self._frame_samples):
            frames = np.ascontiguousarray(chunk[: count * self._frame_samples].T).reshape(chunk.shape[1], count, -1)
            power = frames.var(axis=2)
            levels_db, sounding = 10 * np.log10(power + FLOOR_POWER), power > FLOOR_POWER
            self._sums += [(sounding * levels_db**exponent).sum(axis=1) for exponent in range(3)]
            _, mean, square = self._sums / np.maximum(self._sums[0], 1)
            spread_db = np.sqrt(np.maximum(square - mean**2, 0))
            if spread_db.max() > spread_db[self._chosen] + CLEAR_LEAD_DB or not self._sums[0, self._chosen]:
                self._chosen = int(spread_db.argmax())
        return chunk[:, self._chosen]
