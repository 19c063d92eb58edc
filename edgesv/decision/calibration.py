"""From a false-accept rate to a score."""

import math

import numpy as np
from msgspec import Struct

from edgesv.units import Floats


class Calibration(Struct, frozen=True):
    """The scores that one stranger reaches against one person, at falling rates.

    Below the last rate the line through the last two goes on. Real tails fall faster, so that errs on the safe side.
    """

    rates: list[float]
    scores: list[float]

    @classmethod
    def fit(cls, stranger_scores: Floats, rarest_rate: float) -> "Calibration":
        rates = [rate for rate in (0.5, 0.1) if rate > 11 * rarest_rate] + [10 * rarest_rate, rarest_rate]
        return cls(rates, np.quantile(stranger_scores, 1 - np.array(rates), method="higher").tolist())

    def shifted(self, by: float) -> "Calibration":
        return Calibration(self.rates, [score + by for score in self.scores])

    def score_at(self, rate: float) -> float:
        if rate >= self.rates[-1]:
            return float(np.interp(-math.log(rate), -np.log(self.rates), self.scores))
        slope = (self.scores[-1] - self.scores[-2]) / math.log(self.rates[-2] / self.rates[-1])
        return self.scores[-1] + slope * math.log(self.rates[-1] / rate)
