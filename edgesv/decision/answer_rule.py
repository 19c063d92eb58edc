"""Accept only a member's voice saying the digits that were asked for."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgesv.audio.echo import echo_end_sample
from edgesv.decision.accumulator import NO_MATCH, Accumulator
from edgesv.decision.backend import enough_speech
from edgesv.decision.decision import Decision
from edgesv.errors import ConfigError
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance
from edgesv.words.digits import Spotted, answer_among, surely_heard
from edgesv.words.rows import FRAMES_PER_ROW, ROWS_PER_S
from edgesv.words.vocabulary import Vocabulary

MOST_DIGITS = 10
LONGEST_ANSWER_S = 14
LEAD_FRAMES, PAD_FRAMES, ECHO_FRAMES = 40, 12, 300
SETTLED_ROWS = 2  # with no better end, after the last digit's
# A visitor has finished after a long pause, after enough digits, or when only other talk goes on.
PAUSE_S, AFTER_ALL_DIGITS_S, AFTER_SOME_DIGITS_S = 2.4, 1.0, 3.5
NOISY_SNR_DB, TELLING_SNR_DB = 0, 5


class AnswerRule:
    """Hears one answer and gives one verdict, as soon as the last digit is in. The voice is judged on the digits alone.

    `prompt` is the sound that asked. However late it reaches the microphone, it is no part of the answer.
    """

    def __init__(
        self,
        endpointer: Endpointer,
        accumulator: Accumulator,
        vocabulary: Vocabulary,
        digits: Sequence[int],
        claim: str | None = None,
        prompt: Floats | None = None,
        patience: int = 1,
    ) -> None:
        if not 0 < len(digits) <= MOST_DIGITS or not set(digits) <= set(range(10)):
            raise ConfigError(f"expected 1 to {MOST_DIGITS} digits, each from 0 to 9")
        self._endpointer, self._accumulator, self._vocabulary = endpointer, accumulator, vocabulary
        self._asked, self._claim, self._prompt, self._patience = digits, claim, prompt, patience
        self._free_frame = math.ceil(endpointer.heard_s * FRAMES_PER_S)
        self._start_frame: int | None = None
        self._spoke_s, self._done = 0.0, False

    @property
    def is_hearing(self) -> bool:
        """An answer has begun."""
        return self._start_frame is not None

    def consider(self, utterance: Utterance) -> Decision | None:
        if self._start_frame is None:
            self._start_frame = round(utterance.start_s * FRAMES_PER_S) - LEAD_FRAMES
        self._spoke_s = utterance.start_s + utterance.duration_s
        return self.conclude(utterance.end_s, stream_ended=False)

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        if self._done or self._start_frame is None:
            return None
        self._pass_over_the_prompt()
        if self._endpointer.frames - (start := max(self._start_frame, self._free_frame)) < LEAD_FRAMES:
            return None
        speech = self._endpointer.stretch(start)
        bands = self._endpointer.bands_since(start)
        if stream_ended:
            bands = np.concatenate([bands, np.tile(speech.noise.power, (LEAD_FRAMES, 1))])
        heard = self._vocabulary.matcher.heard(bands, speech.noise.power)
        found = {name: self._vocabulary.spot_digits(name, heard) for name in self._candidates(speech)}
        answers = {name: answer for name, own in found.items() if (answer := answer_among(own, self._asked))}
        if answers and all(answer[-1].end_row <= len(heard) - SETTLED_ROWS for answer in answers.values()):
            return self._verdict(self._on_the_voice(speech, answers))
        digits = max(map(surely_heard, found.values()), key=lambda own: sum(one.llr for one in own), default=[])
        since_digit_s = (len(heard) - digits[-1].end_row) / ROWS_PER_S if digits else 0
        said_all = len(digits) >= len(self._asked) and [digits[-1].digit] != list(self._asked[-2:-1])
        finished = (
            stream_ended
            or heard_s - self._spoke_s >= self._patience * PAUSE_S
            or speech.duration_s >= self._patience * LONGEST_ANSWER_S
            or (
                len(digits) > 1
                and since_digit_s >= (AFTER_ALL_DIGITS_S if said_all else self._patience * AFTER_SOME_DIGITS_S)
            )
        )
        return self._verdict(self._on_other_words(speech, digits)) if finished else None

    def _pass_over_the_prompt(self) -> None:
        start = max(self._free_frame, self._endpointer.frames - ECHO_FRAMES)
        if self._prompt is not None and self._endpointer.frames - start >= LEAD_FRAMES:
            end_sample = echo_end_sample(self._endpointer.samples_since(start), self._prompt)
            if end_sample is not None:
                self._free_frame = start + end_sample // HOP_SAMPLES

    def _candidates(self, speech: Utterance) -> list[str]:
        taught = [name for name in self._vocabulary.digits if self._claim in (None, name)]
        return self._accumulator.backend.likeliest(speech, taught)

    def _verdict(self, decision: Decision) -> Decision:
        """A challenge is used once, though not by a cough."""
        self._done, self._start_frame, self._free_frame = decision.outcome != "too_short", None, self._endpointer.frames
        if decision.outcome == "reject" and decision.snr_db < NOISY_SNR_DB:
            return replace(decision, cause="noise", reason=f"{decision.reason}, in loud noise")
        return decision

    def _on_the_voice(self, speech: Utterance, answers: dict[str, list[Spotted]]) -> Decision:
        spoken = np.zeros(len(speech.bands) + 2, bool)
        for one in max(answers.values(), key=lambda answer: sum(one.llr for one in answer)):
            spoken[1:-1][
                max(0, one.start_row * FRAMES_PER_ROW - PAD_FRAMES) : one.end_row * FRAMES_PER_ROW + PAD_FRAMES
            ] = True
        digits = Utterance.joined(
            [speech.part(*span) for span in np.flatnonzero(np.diff(spoken)).reshape(-1, 2).tolist()]
        )
        digits = replace(digits, logits=np.ones_like(digits.logits))  # what fits a digit is speech
        decision = replace(
            self._accumulator.weigh(digits, names=list(answers)), digits=tuple(self._asked), digits_match=True
        )
        if decision.nearest and decision.close and decision.snr_db >= TELLING_SNR_DB:
            decision = replace(decision, colour_db=self._vocabulary.colour_db(decision.nearest, digits, self._asked))
        if decision.outcome == "accept":
            return replace(decision, reason="the voice and the digits match")
        return (
            decision if decision.score is None else replace(decision, outcome="reject", cause="voice", reason=NO_MATCH)
        )

    def _on_other_words(self, speech: Utterance, digits: Sequence[Spotted]) -> Decision:
        if not enough_speech(speech):
            return Decision.on(speech, "too_short", "too little speech", "noise")
        # For the log alone: a recording must leave no evidence behind.
        voice = Accumulator(self._accumulator.backend).weigh(speech, names=[self._claim] if self._claim else None)
        refusal = replace(voice, outcome="reject", speaker=None, digits=tuple(one.digit for one in digits))
        if voice.nearest is None:
            return refusal
        if not voice.close and len(digits) < 2:
            return replace(refusal, cause="voice", reason=NO_MATCH)
        if voice.nearest not in self._vocabulary.digits:
            return replace(
                refusal, cause="voice", reason="the nearest voice has no usable digits; `edgesv doctor` says why"
            )
        return replace(refusal, cause="words", reason="those were not the digits asked for")
