"""Add up one visitor's evidence, and hold it against the threshold."""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from edgesv.decision.backend import Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.decision.evidence import Evidence
from edgesv.units import Floats, Ints
from edgesv.vad.utterance import Utterance

logger = logging.getLogger(__name__)
NEAR_RATE = 0.1  # a refusal is a near miss if no more strangers than this come as close
POOLED_GAP_S, REMEMBERED_S = 12.0, 60.0
MOST_POOLED = 5
FOLLOWER_RATIO = 10  # of the rate at which new speech joins earlier speech, to the rate at which it passes alone
NAMING_LEAD = math.log(20)  # odds of 20 to 1 against the next member
NO_MATCH = "the voice matches nobody closely enough"
TOO_ALIKE = "the voice could be another member's"
UNCLEAR = "too little speech stands out of the noise"


class NearMiss(NamedTuple):
    start_s: float
    end_s: float
    person: int
    evidence: Evidence


def naming_margin(excesses: Floats, among: Ints, best: int) -> float:
    """Without a clear lead over the others, `best` must clear their threshold by as much, as twins still can.

    `excesses` are over each person's threshold. Those not `among` the candidates count only if they lead clearly.
    """
    leads = np.full(len(excesses), -NAMING_LEAD)
    leads[among], leads[best] = NAMING_LEAD, 0
    return NAMING_LEAD if (excesses + leads > excesses[best]).any() else 0


class Accumulator:
    """Near misses are kept. After k, speech passes alone only if (k + 1)² times rarer, as each try is a new chance.

    Pooled with them it need be only k + 1 times rarer, since pooling averages a stranger's luck away.
    """

    def __init__(self, backend: Backend, fewest_shares: int = 1) -> None:
        """The false-accept rate is shared among the people, or as if there were `fewest_shares`."""
        self.backend = backend
        self.accepted: Evidence | None = None  # the speech that last passed, without any that was pooled with it
        self._pair_rate = min(backend.pair_rate, backend.false_accept_rate / fewest_shares)
        self._near_misses: deque[NearMiss] = deque(maxlen=100)

    def weigh(
        self,
        utterance: Utterance,
        margin: float = 0,
        gate_llr: float = -np.inf,
        names: Sequence[str] | None = None,
        embedded: list[Floats] | None = None,
    ) -> Decision:
        """`margin` raises the threshold. Under `gate_llr`, the mixtures refuse and spare the confirm model.

        Only `names` can be accepted, if given. That never lowers the threshold, since a recording can claim a name.
        `embedded` are the confirm model's statistics, if they were taken beforehand.
        """
        backend, people = self.backend, len(self.backend.names)
        among = np.arange(people) if names is None else np.array([backend.names.index(name) for name in names])
        if not enough_speech(utterance):
            return Decision.on(utterance, "too_short", "too little speech", "noise")
        if not backend.is_calibrated:
            return Decision.on(
                utterance, "reject", "no threshold fits this confirm model; run `edgesv-train calibrate`", "voice"
            )
        refusal = Decision.on(utterance, "reject", NO_MATCH, "voice")
        if not utterance.is_clear:
            refusal = Decision.on(utterance, "too_short", UNCLEAR, "noise")
        evidence = backend.mixture_evidence(utterance)
        scores = backend.scores(evidence)
        if backend.confirm and not backend.fused(scores, evidence.quality)[among].max() >= gate_llr:
            return refusal
        evidence = evidence.joined_by(embedded or backend.confirm_statistics(utterance))
        while self._near_misses and self._near_misses[0].end_s < utterance.end_s - REMEMBERED_S:
            self._near_misses.popleft()
        llrs, tries = backend.fused(backend.scores(evidence, scores), evidence.quality), len(self._near_misses) + 1
        thresholds = backend.thresholds(self._pair_rate / tries**2) + margin
        for person, pooled in self._pooled_llrs(evidence, llrs - margin, utterance.start_s).items():
            pooled_threshold = backend.thresholds(self._pair_rate / tries)[person] + margin
            if pooled - pooled_threshold > llrs[person] - thresholds[person]:
                llrs[person], thresholds[person] = pooled, pooled_threshold
        best = int(among[(llrs - thresholds)[among].argmax()])
        name, llr = backend.names[best], float(llrs[best])
        threshold = float(thresholds[best]) + naming_margin(llrs - thresholds, among, best)
        if not np.isfinite(llrs).all():
            return Decision.on(utterance, "reject", "the score is not a number", "voice")
        logger.debug("at %.1f s: LLR %.2f, threshold %.2f", utterance.end_s, llr, threshold)
        close = bool(llr >= backend.thresholds(NEAR_RATE / people)[best])
        decision = replace(refusal, nearest=name, score=llr, threshold=threshold, close=close)
        if llr >= threshold:
            self.accepted = evidence
            self._near_misses = deque((miss for miss in self._near_misses if miss.person != best), 100)
            return replace(decision, outcome="accept", speaker=name, reason="the voice matches", close=True, cause=None)
        if llr >= thresholds[best]:
            decision = replace(decision, reason=TOO_ALIKE)
        if close and utterance.ended:
            self._near_misses.append(NearMiss(utterance.start_s, utterance.end_s, best, evidence))
        return decision

    def _pooled_llrs(self, evidence: Evidence, llrs: Floats, start_s: float) -> dict[int, float]:
        """By person, with the near misses of this visit that are in the same voice."""
        backend, pools = self.backend, dict[int, Evidence]()
        for miss in islice(reversed(self._near_misses), MOST_POOLED):
            if miss.end_s < start_s - POOLED_GAP_S:
                break
            start_s = miss.start_s
            # The earlier speech may be the member's and this a stranger's. Then both of these are a stranger's LLRs.
            own_merit = (llrs + backend.likeness(evidence, miss.evidence)) / 2
            if (own_merit >= backend.thresholds(FOLLOWER_RATIO * self._pair_rate))[miss.person]:
                pools[miss.person] = pools.get(miss.person, evidence) + miss.evidence
        return {person: backend.llrs(pool)[person] for person, pool in pools.items()}
