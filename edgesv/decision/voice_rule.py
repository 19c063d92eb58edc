"""Decide on voice alone, as early as is safe."""

from collections import deque
from dataclasses import replace

from edgesv.decision.backend import GATE_RATE, STRAY_SPEECH_S, Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.vad.utterance import Utterance

EARLY_LOOK_S = 1.6  # the other look is when the utterance ends, after five seconds at most
EARLY_CHANCES = 2.0  # a stranger's pass must be this many times rarer at the early look
# A look that can be made up for later, and talk that runs on, are worth the confirm model only for a likely voice.
STRICT_GATE_RATE = 0.1
RUNNING_TALK_GAP_S = 0.5
# With k near misses in this time, a pass must be (k + 1)² times rarer, so a stranger's chances sum to few.
MEMORY_S = 60.0


class VoiceRule:
    """Gives at most one decision an utterance."""

    def __init__(self, backend: Backend, claim: str | None = None) -> None:
        self._judge, self._claim = backend, claim
        self._near_misses_s: deque[float] = deque()
        self._start_s = self._refused_s = -1.0
        self._accepted = self._running_talk = self._looked = False

    def consider(self, utterance: Utterance) -> Decision | None:
        if utterance.start_s != self._start_s:
            self._begin(utterance.start_s)
        if self._accepted:
            return None
        if utterance.ended:
            return self._last_look(utterance) if utterance.speech_s >= STRAY_SPEECH_S else None
        if self._looked or utterance.duration_s < EARLY_LOOK_S or not enough_speech(utterance):
            return None
        decision = self._weigh(utterance, EARLY_CHANCES, STRICT_GATE_RATE)
        self._looked = True
        self._accepted = decision.outcome == "accept"
        return replace(decision, reason="the voice matches, while still talking") if self._accepted else None

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        return None

    def _begin(self, start_s: float) -> None:
        while self._near_misses_s and self._near_misses_s[0] < start_s - MEMORY_S:
            self._near_misses_s.popleft()
        self._running_talk = start_s - self._refused_s < RUNNING_TALK_GAP_S
        self._looked = self._running_talk
        self._start_s, self._accepted = start_s, False

    def _weigh(self, utterance: Utterance, chances: float, gate_rate: float) -> Decision:
        return self._judge.weigh(utterance, chances * (len(self._near_misses_s) + 1) ** 2, self._claim, gate_rate)

    def _last_look(self, utterance: Utterance) -> Decision:
        decision = self._weigh(utterance, 1, STRICT_GATE_RATE if self._running_talk else GATE_RATE)
        if decision.outcome == "reject":
            self._refused_s = utterance.start_s + utterance.duration_s
        if decision.close and decision.outcome != "accept":
            self._near_misses_s.append(utterance.end_s)
        return decision
