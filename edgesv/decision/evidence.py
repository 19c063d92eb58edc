"""What has been heard of a voice, in a form that adds up."""

from dataclasses import dataclass, replace

from edgesv.decision.calibration import quality
from edgesv.units import Floats


@dataclass(frozen=True)
class Evidence:
    statistics: list[Floats]  # of each scorer
    counted_s: float
    snr_db: float

    @property
    def quality(self) -> list[float]:
        return quality(self.snr_db, self.counted_s)

    def joined_by(self, statistics: list[Floats]) -> "Evidence":
        """With those of further scorers."""
        return replace(self, statistics=[*self.statistics, *statistics])

    def __add__(self, other: "Evidence") -> "Evidence":
        counted_s = self.counted_s + other.counted_s
        snr_db = (self.counted_s * self.snr_db + other.counted_s * other.snr_db) / counted_s
        return Evidence(
            [one + more for one, more in zip(self.statistics, other.statistics, strict=True)], counted_s, snr_db
        )
