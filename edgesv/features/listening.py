"""What the max rule looks at: a frame's level, 12 MFCC and pH, and how the first few of them change."""

import numpy as np

from edgesv.features.frontend import FrontEnd
from edgesv.units import Flags, Floats

CEPSTRA = 12
CHANGING = 8
LAG_FRAMES = 4
DB_PER_NAT = float(10 / np.log(10))
SILENT_LEVEL = -35.0  # far below the rounding noise of 24-bit audio


class ListeningFeatures:
    """Columns: mean log mel energy, c_1 … c_12 (divided by the number of filters), pH − ½, changes."""

    def __init__(self, front_end: FrontEnd) -> None:
        level = np.arange(front_end.band_count) < front_end.filters
        self.projection = np.column_stack([level, front_end.projection(CEPSTRA)]).astype(np.float32)
        self.projection[: front_end.filters] /= front_end.filters
        self.static_count = self.projection.shape[1]
        self.count = self.static_count + CHANGING

    def of(self, bands: Floats, before: Floats | None = None) -> Floats:
        """`before` holds the features of the last LAG_FRAMES frames, if the stream has any."""
        static = np.log(bands) @ self.projection
        earlier = static[:1].repeat(LAG_FRAMES, axis=0) if before is None else before
        lagged = np.concatenate([earlier[:, :CHANGING], static[:, :CHANGING]])[: len(static)]
        return np.concatenate([static, static[:, :CHANGING] - lagged], axis=1)


def audible(features: Floats) -> Flags:
    """False for digital silence and the frames just after it, which are neither speech nor noise."""
    level = features[:, 0]
    return np.asarray(np.minimum(level, level - features[:, -CHANGING]) > SILENT_LEVEL)
