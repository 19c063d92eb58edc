"""Add up one visitor's evidence, and hold it against the threshold."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from edgesv.decision.backend import Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.decision.evidence import Evidence
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

logger = logging.getLogger(__name__)
NEAR_RATE = 0.1  # a refusal is a near miss if no more strangers than this come as close
POOLED_S, REMEMBERED_S = 12.0, 60.0
MOST_POOLED = 3
NO_MATCH = "the voice matches nobody closely enough"


class NearMiss(NamedTuple):
    end_s: float
    person: int
    evidence: Evidence


class Accumulator:
    """Near misses are kept. Later speech is pooled with them, and pays for each: after k, a pass must be (k + 1)² times
    rarer. A stranger who could pass by chance mostly comes near first, so gains little by going on.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.accepted: Evidence | None = None  # the speech that last passed, without any that was pooled with it
        self._near_misses: deque[NearMiss] = deque(maxlen=100)

    def weigh(
        self, utterance: Utterance, margin: float = 0, gate_llr: float = -np.inf, names: Sequence[str] | None = None
    ) -> Decision:
        """`margin` raises the threshold. Under `gate_llr`, the mixtures refuse and spare the confirm model.

        Only `names` can be accepted, if given. That never lowers the threshold, since a recording can claim a name.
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
            refusal = Decision.on(utterance, "too_short", "too little speech stands out of the noise", "noise")
        evidence = backend.mixture_evidence(utterance)
        if backend.confirm and not backend.llrs(evidence)[among].max() >= gate_llr:
            return refusal
        evidence = backend.confirmed(evidence, utterance)
        while self._near_misses and self._near_misses[0].end_s < utterance.end_s - REMEMBERED_S:
            self._near_misses.popleft()
        llrs = self._with_earlier_speech(backend.llrs(evidence), evidence, utterance.start_s)
        pair_rate = backend.false_accept_rate / (people * (len(self._near_misses) + 1) ** 2)
        thresholds = backend.thresholds(pair_rate) + margin
        best = int(among[(llrs - thresholds)[among].argmax()])
        name, llr, threshold = backend.names[best], float(llrs[best]), float(thresholds[best])
        if not np.isfinite(llr):
            return Decision.on(utterance, "reject", "the score is not a number", "voice")
        logger.debug("at %.1f s: LLR %.2f, threshold %.2f", utterance.end_s, llr, threshold)
        close = bool(llr >= backend.thresholds(NEAR_RATE / people)[best])
        decision = replace(refusal, nearest=name, score=llr, threshold=threshold, close=close)
        if llr >= threshold:
            self.accepted = evidence
            self._near_misses = deque((miss for miss in self._near_misses if miss.person != best), 100)
            return replace(decision, outcome="accept", speaker=name, reason="the voice matches", close=True, cause=None)
        if close and utterance.ended:
            self._near_misses.append(NearMiss(utterance.end_s, best, evidence))
        return decision

    def _with_earlier_speech(self, llrs: Floats, evidence: Evidence, start_s: float) -> Floats:
        recent = [miss for miss in self._near_misses if miss.end_s >= start_s - POOLED_S][-MOST_POOLED:]
        for person in {miss.person for miss in recent}:
            earlier = reduce(add, (miss.evidence for miss in recent if miss.person == person))
            pooled = self.backend.llrs(earlier + evidence)[person]
            # The earlier speech may be the member's and this a stranger's. Then both of these are a stranger's LLRs.
            own_merit = np.broadcast_to((llrs + self.backend.likeness(evidence, earlier)) / 2, llrs.shape)[person]
            llrs[person] = max(llrs[person], min(pooled, own_merit))
        return llrs
