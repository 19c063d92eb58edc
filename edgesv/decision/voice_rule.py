"""Decide on voice alone, as early as is safe."""

from dataclasses import replace

from edgesv.decision.accumulator import Accumulator
from edgesv.decision.backend import STRAY_SPEECH_S, Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.vad.utterance import Utterance

EARLY_LOOK_S = 1.6  # the other look is when the utterance ends, after five seconds at most
EARLY_MARGIN = 0.7  # in nats; the calibration is fitted with it
# The confirm model is worth its cost only if the mixtures give these odds. A look that can be made up for later, and
# talk that runs on, need better ones.
GATE_LLR, STRICT_GATE_LLR = -5.0, -2.0
RUNNING_TALK_GAP_S = 0.5


def is_due_an_early_look(utterance: Utterance) -> bool:
    return utterance.duration_s >= EARLY_LOOK_S and enough_speech(utterance) and utterance.is_clear


def look_terms(utterance: Utterance, running_talk: bool = False) -> tuple[float, float]:
    """The margin and the gate of a look at this utterance."""
    return 0 if utterance.ended else EARLY_MARGIN, GATE_LLR if utterance.ended and not running_talk else STRICT_GATE_LLR


class VoiceRule:
    """Gives at most one decision an utterance."""

    def __init__(self, backend: Backend, claim: str | None = None, accumulator: Accumulator | None = None) -> None:
        self._accumulator, self._names = accumulator or Accumulator(backend), None if claim is None else [claim]
        self._start_s = self._refused_s = -1.0
        self._accepted = self._running_talk = self._looked = False

    def consider(self, utterance: Utterance) -> Decision | None:
        if utterance.start_s != self._start_s:
            self._looked = self._running_talk = utterance.start_s - self._refused_s < RUNNING_TALK_GAP_S
            self._start_s, self._accepted = utterance.start_s, False
        if self._accepted:
            return None
        if utterance.ended:
            return self._last_look(utterance) if utterance.speech_s >= STRAY_SPEECH_S else None
        if self._looked or not is_due_an_early_look(utterance):
            return None
        decision = self._accumulator.weigh(utterance, *look_terms(utterance), self._names)
        self._looked, self._accepted = True, decision.outcome == "accept"
        return replace(decision, reason="the voice matches, while still talking") if self._accepted else None

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        return None

    def _last_look(self, utterance: Utterance) -> Decision:
        decision = self._accumulator.weigh(utterance, *look_terms(utterance, self._running_talk), self._names)
        if decision.outcome == "reject":
            self._refused_s = utterance.start_s + utterance.duration_s
        return decision
