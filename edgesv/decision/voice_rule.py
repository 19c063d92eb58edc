"""Decide on voice alone, as early as is safe."""

from dataclasses import replace

from edgesv.decision.accumulator import UNCLEAR, Accumulator
from edgesv.decision.backend import STRAY_SPEECH_S, Backend, enough_speech
from edgesv.decision.decision import Decision
from edgesv.units import FRAMES_PER_S
from edgesv.vad.endpointer import LOOK_FRAMES
from edgesv.vad.utterance import Utterance

EARLY_LOOK_S = LOOK_FRAMES / FRAMES_PER_S  # the other look is when the utterance ends, after five seconds at most
EARLY_MARGIN = 0.7  # in nats; the calibration is fitted with it
# The confirm model is worth its cost only if the mixtures give these odds. A look that can be made up for later, and
# talk that runs on, need better ones. A voice that was like nobody's at the early look needs even odds.
GATE_LLR, STRICT_GATE_LLR, EVEN_LLR = -5.0, -2.0, 0.0
RUNNING_TALK_GAP_S = 0.5


def is_due_an_early_look(utterance: Utterance) -> bool:
    return utterance.duration_s >= EARLY_LOOK_S and enough_speech(utterance) and utterance.is_clear


class VoiceRule:
    """Gives at most one decision an utterance."""

    def __init__(self, backend: Backend, claim: str | None = None, accumulator: Accumulator | None = None) -> None:
        self._accumulator, self._names = accumulator or Accumulator(backend), None if claim is None else [claim]
        self._start_s = self._refused_s = -1.0
        self._running_talk = False
        self._early: Decision | None = None

    def consider(self, utterance: Utterance) -> Decision | None:
        if utterance.start_s != self._start_s:
            self._running_talk = utterance.start_s - self._refused_s < RUNNING_TALK_GAP_S
            self._start_s, self._early = utterance.start_s, None
        if self._early and self._early.speaker:
            return None
        if utterance.ended:
            return self._last_look(utterance) if utterance.speech_s >= STRAY_SPEECH_S else None
        if self._early or self._running_talk or not is_due_an_early_look(utterance):
            return None
        self._early = early = self._accumulator.weigh(utterance, EARLY_MARGIN, STRICT_GATE_LLR, self._names)
        return replace(early, reason="the voice matches, while still talking") if early.speaker else None

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        return None

    def _last_look(self, utterance: Utterance) -> Decision:
        if utterance.is_murmur:
            return Decision.on(utterance, "too_short", UNCLEAR, "noise")
        early, gate_llr = self._early, STRICT_GATE_LLR if self._running_talk else GATE_LLR
        if early and early.score is not None and early.score < EVEN_LLR:
            gate_llr = EVEN_LLR
        decision = self._accumulator.weigh(utterance, 0, gate_llr, self._names)
        if early and decision.score is None:
            decision = replace(decision, nearest=early.nearest, score=early.score, threshold=early.threshold)
        if decision.outcome == "reject":
            self._refused_s = utterance.start_s + utterance.duration_s
        return decision
