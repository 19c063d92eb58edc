"""Error rates of a set of trials."""

from dataclasses import dataclass

import numpy as np

from edgesv.units import Flags, Floats, Ints

TARGET_PRIOR = 0.01
BOOTSTRAP_ROUNDS = 200


@dataclass(frozen=True)
class Trials:
    """`speakers` numbers the speaker of each test recording. A recording with too little speech scores −∞."""

    scores: Floats
    is_target: Flags
    speakers: Ints


def cllr(trials: Trials) -> float:
    """The cost of the scores as log-likelihood ratios, in bits. A recording with no score costs 1."""
    llrs = np.nan_to_num(trials.scores, neginf=0)
    costs = np.logaddexp(0, -llrs[trials.is_target]).mean() + np.logaddexp(0, llrs[~trials.is_target]).mean()
    return float(costs / (2 * np.log(2)))


class ErrorCurve:
    """Misses and false accepts at every threshold. Trials can be weighted, so a bootstrap sorts only once."""

    def __init__(self, trials: Trials) -> None:
        order = trials.scores.argsort()
        self._scores, self._is_target, self._speakers = (
            trials.scores[order],
            trials.is_target[order],
            trials.speakers[order],
        )
        # Ties move together, and a trial with no score is refused at every threshold.
        self._cuts = np.append(np.flatnonzero(self._scores > np.append(-np.inf, self._scores[:-1])), len(order))

    def rates(self, speaker_weights: Ints | None = None) -> tuple[Floats, Floats]:
        weights = 1 if speaker_weights is None else speaker_weights[self._speakers]
        targets, strangers = (np.append(0, np.cumsum(kind * weights)) for kind in (self._is_target, ~self._is_target))
        return targets[self._cuts] / max(targets[-1], 1), 1 - strangers[self._cuts] / max(strangers[-1], 1)

    def threshold(self, false_accept_rate: float) -> float:
        cut = self._cuts[np.argmax(self.rates()[1] <= false_accept_rate)]
        return float(np.append(self._scores, np.inf)[cut])

    def figures(self, false_accept_rate: float, speaker_weights: Ints | None = None) -> dict[str, float]:
        missed, let_in = self.rates(speaker_weights)
        crossing = np.abs(missed - let_in).argmin()
        return {
            "eer_percent": float(50 * (missed[crossing] + let_in[crossing])),
            "min_dcf": float((missed + let_in * (1 - TARGET_PRIOR) / TARGET_PRIOR).min()),
            "refused_percent": float(100 * missed[np.argmax(let_in <= false_accept_rate)]),
        }

    def bounds(self, false_accept_rate: float, rng: np.random.Generator) -> dict[str, list[float]]:
        """95% bounds, from resampling speakers: one speaker's trials are far from independent."""
        count = int(self._speakers.max()) + 1
        draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(BOOTSTRAP_ROUNDS))
        rounds = [self.figures(false_accept_rate, weights) for weights in draws]
        return {name: np.quantile([one[name] for one in rounds], [0.025, 0.975]).tolist() for name in rounds[0]}
