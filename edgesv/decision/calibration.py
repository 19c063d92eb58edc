"""From normalised scores to a log-likelihood ratio (LLR), and from a false-accept rate to a threshold on it."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from edgesv.decision.door_offset import DoorModel
from edgesv.units import Floats

SNR_RANGE_DB, SPEECH_RANGE_S = (-5.0, 25.0), (0.5, 6.0)  # what simulated doors cover
TAIL_HEAD_START = 2.5  # a true LLR of t is reached by about e^−(t + this) of strangers
BLIND_MARGIN, EASY_COHERENCE_PER_SPREAD = 3.0, 1.2


def quality(snr_db: float, counted_s: float) -> list[float]:
    return [
        min(max(snr_db, SNR_RANGE_DB[0]), SNR_RANGE_DB[1]),
        math.log(min(max(counted_s, SPEECH_RANGE_S[0]), SPEECH_RANGE_S[1])),
    ]


PAIR_QUALITY = quality(math.inf, math.inf)  # of one voiceprint against another


class StrangerTail(Struct, frozen=True):
    """The scores that one stranger reaches against one person, at falling rates.

    Below the last rate the line through the last two goes on. Real tails fall faster, so that errs on the safe side.
    """

    rates: list[float]
    scores: list[float]

    @classmethod
    def fit(cls, stranger_scores: Floats, rarest_rate: float) -> "StrangerTail":
        rates = [0.5, *(rate for rate in (0.1, 0.01) if rate > 11 * rarest_rate), 10 * rarest_rate, rarest_rate]
        return cls(rates, np.quantile(stranger_scores, 1 - np.array(rates), method="higher").tolist())

    def score_at(self, rate: float) -> float:
        if rate >= self.rates[-1]:
            return float(np.interp(-math.log(rate), -np.log(self.rates), self.scores))
        slope = (self.scores[-1] - self.scores[-2]) / math.log(self.rates[-2] / self.rates[-1])
        return self.scores[-1] + slope * math.log(self.rates[-1] / rate)


class Calibration(Struct, frozen=True):
    """Every number that one stage's decision rests on. `edgesv-train background` fits them all at simulated doors."""

    weights: list[float]
    bias: float
    doors: list[DoorModel]  # for ever larger households
    tail: StrangerTail  # of the LLR less the door's offset

    def llrs(self, inputs: Sequence[Floats | float]) -> Floats:
        return np.asarray(sum((weight * one for weight, one in zip(self.weights, inputs, strict=True)), self.bias))


# The raw score, and a threshold that nothing reaches.
UNCALIBRATED = Calibration([1, 0], 0, [DoorModel(1, [0], 0, 0, 0, 0, 0)], StrangerTail([1, 0.5], [100, 100]))


def calibration_from_tail(tail: StrangerTail, kind: Literal["supervector", "likelihood", "confirm"]) -> Calibration:
    """For a model that was never tried at simulated doors: all that is known is how high its strangers score.

    The scale makes each further nat a stranger e times rarer. What a door adds to every voice, it adds to the scores
    between members, and to a supervector's coherence, so those raise the threshold one for one.
    """
    median, rare, rarer = map(tail.score_at, (0.5, 0.01, 0.001))
    weight = math.log(10) / max(rarer - rare, 1e-3)
    bias = -math.log(0.01) - TAIL_HEAD_START - weight * rare
    cue_weights = {"supervector": [weight], "likelihood": [], "confirm": [0.0]}[kind]
    easy = sum(cue_weights) * EASY_COHERENCE_PER_SPREAD * (rare - median)
    pair_weight, pair_llr = (kind != "likelihood") / 2, weight * median + bias
    halved, ceiling = [one / 2 for one in cue_weights], weight * (rarer + rare - median) + bias
    doors = [
        DoorModel(1, cue_weights, 0, BLIND_MARGIN - easy, BLIND_MARGIN, 0, 0),
        DoorModel(
            2,
            halved,
            pair_weight,
            (BLIND_MARGIN - easy) / 2 - pair_weight * pair_llr,
            BLIND_MARGIN / 2,
            ceiling,
            BLIND_MARGIN,
        ),
    ]
    others = [0.0] if kind == "confirm" else [0.0, 0.0]  # the mixtures' LLR, or the quality measures
    return Calibration(
        [weight, *others], bias, doors, StrangerTail(tail.rates, [weight * score + bias for score in tail.scores])
    )
