"""What the door hears when nobody speaks."""

from dataclasses import dataclass

import numpy as np

from edgesv.features.listening import DB_PER_NAT
from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.units import Arrays, Floats

COMPONENTS = 4


@dataclass(frozen=True)
class NoiseModel:
    """A mixture over listening features less their `centre`, and the mean `power` of each band."""

    centre: Floats
    gmm: AlphaGmm
    power: Floats

    @classmethod
    def fit(cls, features: Floats, bands: Floats, variance_floor: Floats) -> "NoiseModel":
        """One component for each quarter of the frames by level: no seed, and no iteration to pay for all day."""
        count = len(features)
        evenly = np.full(count, 1 / count, np.float32)
        centre = evenly @ features
        by_level = moments(features[features[:, 0].argsort()] - centre)
        sums = np.add.reduceat(by_level, np.arange(COMPONENTS) * count // COMPONENTS)
        return cls(centre, AlphaGmm.from_statistics(sums, variance_floor, alpha=-1), evenly @ bands)

    @property
    def swing_db(self) -> float:
        """How far its loudest quarter lies above its quietest: about 2 for rain, and 7 for babble."""
        return float(self.gmm.means[-1, 0] - self.gmm.means[0, 0]) * DB_PER_NAT

    def to_arrays(self) -> Arrays:
        return {"centre": self.centre, "power": self.power, **self.gmm.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "NoiseModel":
        return cls(arrays["centre"], AlphaGmm.from_arrays(arrays), arrays["power"])
