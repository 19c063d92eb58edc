"""Accept only a member's voice saying the digits that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from edgesv.decision.accumulator import Accumulator
from edgesv.decision.backend import Backend
from edgesv.decision.decision import Decision
from edgesv.errors import ConfigError
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.matcher import WordMatcher

WRONG_WORDS = "those were not the digits asked for"
MOST_DIGITS = 10
STRAY_SPEECH_S = 0.1
GIVE_UP_PAUSE_S = 1.5  # after the pause that ended the last utterance
LONGEST_S_PER_DIGIT = 2.0
MOST_SHORTFALL = 1.8


class AnswerRule:
    """Hears one answer, which may have pauses in it, and gives one verdict. A challenge is used once."""

    def __init__(
        self,
        backend: Backend,
        matcher: WordMatcher,
        words: Mapping[str, Sequence[tuple[int, Floats]]],
        digits: Sequence[int],
        claim: str | None = None,
    ) -> None:
        if not 0 < len(digits) <= MOST_DIGITS or not set(digits) <= set(range(10)):
            raise ConfigError(f"expected 1 to {MOST_DIGITS} digits, each from 0 to 9")
        self._backend, self._matcher, self._words, self._digits, self._claim = backend, matcher, words, digits, claim
        self._parts: list[Utterance] = []
        self._refusal: Decision | None = None
        self._done = False

    def consider(self, utterance: Utterance) -> Decision | None:
        if self._done or not utterance.ended or utterance.speech_s < STRAY_SPEECH_S:
            return None
        self._parts.append(utterance)
        answer = Utterance.joined(self._parts)
        decision = self._weigh(answer)
        too_long = answer.duration_s > LONGEST_S_PER_DIGIT * len(self._digits)
        self._done = decision.outcome == "accept" or too_long
        self._refusal = None if self._done else decision
        return decision if self._done else None

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        if not self._refusal or not (stream_ended or heard_s - self._refusal.end_s >= GIVE_UP_PAUSE_S):
            return None
        refusal, self._refusal, self._parts = replace(self._refusal, end_s=heard_s), None, []
        self._done = refusal.outcome == "reject"
        return refusal

    def _weigh(self, answer: Utterance) -> Decision:
        voice = Accumulator(self._backend, self._claim).weigh(answer)
        if (name := voice.nearest) is None:
            return voice
        refusal = replace(voice, outcome="reject", speaker=None)
        if name not in self._words:
            return replace(refusal, reason="no digits are taught for the nearest voice; run `edgesv-train words`")
        if not self._matcher.digit_shortfall(answer, self._words[name], self._digits) <= MOST_SHORTFALL:
            return replace(refusal, reason=WRONG_WORDS)
        return replace(voice, reason="the voice and the digits match") if voice.outcome == "accept" else voice
