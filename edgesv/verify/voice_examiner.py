"""Decide on voice alone, as early as is safe."""

from collections import deque
from dataclasses import replace

from edgesv.models.utterance import Utterance
from edgesv.verify.decision import Decision
from edgesv.verify.judge import GATE_RATE, STRAY_SPEECH_S, Judge, enough_speech

# While the person talks: (seconds heard, how many times rarer a stranger's pass must be than at the end).
EARLY_LOOKS = ((1.7, 4.0), (3.6, 2.0))
HOPELESS_SHORTFALL = 0.2
# Refusals are remembered this long. With k of them, a pass must be (k + 1)² times rarer, so the chances sum to few.
MEMORY_S = 60.0
RUNNING_TALK_GAP_S = 2.0
RUNNING_TALK_GATE_RATE = 0.1


class VoiceExaminer:
    """Gives at most one decision an utterance."""

    def __init__(self, judge: Judge, claim: str | None = None) -> None:
        self._judge, self._claim = judge, claim
        self._refusals_s: deque[float] = deque()
        self._start_s = -1.0
        self._looks: list[tuple[float, float]] = []
        self._accepted = self._running_talk = False

    def consider(self, utterance: Utterance) -> Decision | None:
        if utterance.start_s != self._start_s:
            self._begin(utterance.start_s)
        if self._accepted:
            return None
        if utterance.ended:
            return self._conclude(utterance)
        if not self._looks or utterance.duration_s < self._looks[0][0] or not enough_speech(utterance):
            return None
        decision = self._weigh(utterance, self._looks.pop(0)[1])
        if (
            decision.score is None
            or decision.threshold is None
            or decision.threshold - decision.score > HOPELESS_SHORTFALL
        ):
            self._looks.clear()
        self._accepted = decision.outcome == "accept"
        return replace(decision, reason="the voice matches, while still talking") if self._accepted else None

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        return None

    def _begin(self, start_s: float) -> None:
        while self._refusals_s and self._refusals_s[0] < start_s - MEMORY_S:
            self._refusals_s.popleft()
        # Talk that goes on after a refusal is most likely chatter: it gets one look, behind a stricter gate.
        self._running_talk = bool(self._refusals_s) and start_s - self._refusals_s[-1] < RUNNING_TALK_GAP_S
        self._looks = [] if self._running_talk else list(EARLY_LOOKS)
        self._start_s, self._accepted = start_s, False

    def _weigh(self, utterance: Utterance, strictness: float) -> Decision:
        chances = strictness * (len(self._refusals_s) + 1) ** 2
        gate_rate = RUNNING_TALK_GATE_RATE if self._running_talk else GATE_RATE
        return self._judge.weigh(utterance, chances, self._claim, gate_rate)

    def _conclude(self, utterance: Utterance) -> Decision | None:
        if utterance.speech_s < STRAY_SPEECH_S:
            return None
        decision = self._weigh(utterance, 1)
        if decision.outcome == "reject":
            self._refusals_s.append(utterance.end_s)
        return decision
