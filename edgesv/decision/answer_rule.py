"""Accept only a member's voice saying the digits that were asked for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edgesv.audio.echo import echo_end_sample
from edgesv.decision.accumulator import NO_MATCH, Accumulator
from edgesv.decision.backend import enough_speech
from edgesv.decision.decision import Decision
from edgesv.decision.voice_rule import EARLY_MARGIN
from edgesv.errors import ConfigError
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, Floats, runs_of
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance
from edgesv.words.digits import NEARBY_ROWS, DigitDecoder, Spotted, answer_among, surely_heard
from edgesv.words.rows import FRAMES_PER_ROW, ROWS_PER_S
from edgesv.words.transcript import Transcript
from edgesv.words.vocabulary import Vocabulary

MOST_DIGITS = 10
LONGEST_ANSWER_S = 14
# Everyone answers in the same ten words. Only in a household of this size do the voiceprints show how much that adds
# to a stranger's score, so a smaller one is held to the same bar.
FEWEST_SHARES = 5
LEAD_FRAMES, PAD_FRAMES, ECHO_FRAMES, ECHO_HOP_FRAMES = 40, 12, 300, 150
# A visitor has finished after a long pause, after enough digits, or when only other talk goes on.
PAUSE_S, AFTER_ALL_DIGITS_S, AFTER_SOME_DIGITS_S = 2.4, 1.0, 3.5
NOISY_SNR_DB, TELLING_SNR_DB = 0, 5
FEWEST_HEAD_DIGITS = 3


class _Head(NamedTuple):
    """All but the last digit, embedded while that is being said."""

    digits: list[Spotted]
    embedded: list[Floats]

    def begins(self, answer: Sequence[Spotted]) -> bool:
        pairs = zip(self.digits, answer, strict=False)
        return all(abs(a.start_row - b.start_row) + abs(a.end_row - b.end_row) <= NEARBY_ROWS for a, b in pairs)


def _sound_of(digits: Sequence[Spotted], speech: Utterance) -> Utterance:
    spoken = np.zeros(len(speech.bands), bool)
    for one in digits:
        start, stop = one.start_row * FRAMES_PER_ROW - PAD_FRAMES, one.end_row * FRAMES_PER_ROW + PAD_FRAMES
        spoken[max(0, start) : stop] = True
    sound = Utterance.joined([speech.part(*span) for span in runs_of(spoken)])
    return replace(sound, logits=np.ones_like(sound.logits))  # what fits a digit is speech


def _best(readings: Iterable[list[Spotted]]) -> list[Spotted]:
    return max(readings, key=lambda digits: sum(one.llr for one in digits), default=[])


class AnswerRule:
    """Hears one answer and gives one verdict, as soon as the last digit is in. The voice is judged on the digits alone.

    `prompt` is the sound that asked. However late it reaches the microphone, it is no part of the answer.
    A visitor who `has_stumbled` gets no benefit of the doubt, or a wrong recording would get it twice.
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
        has_stumbled: bool = False,
    ) -> None:
        if not 0 < len(digits) <= MOST_DIGITS or not set(digits) <= set(range(10)):
            raise ConfigError(f"expected 1 to {MOST_DIGITS} digits, each from 0 to 9")
        self._endpointer, self._accumulator, self._vocabulary = endpointer, accumulator, vocabulary
        self._asked, self._claim, self._prompt, self._patience = digits, claim, prompt, patience
        self._expected = () if has_stumbled else digits
        self._free_frame = math.ceil(endpointer.heard_s * FRAMES_PER_S)
        self._transcript: Transcript | None = None
        self._head: _Head | None = None
        self._spoke_s, self._done = 0.0, False

    @property
    def is_hearing(self) -> bool:
        """An answer has begun."""
        return self._transcript is not None

    def consider(self, utterance: Utterance) -> Decision | None:
        if not (self._transcript or self._done):
            self._listen_from(round(utterance.start_s * FRAMES_PER_S) - LEAD_FRAMES)
        self._spoke_s = utterance.start_s + utterance.duration_s
        return self.conclude(utterance.end_s, stream_ended=False)

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        if not (transcript := self._transcript) or self._endpointer.frames - transcript.start_frame < LEAD_FRAMES:
            return None
        speech = self._endpointer.stretch(transcript.start_frame)
        decoders = transcript.advance(self._candidates(speech), LEAD_FRAMES * stream_ended)
        answers = {name: answer for name, one in decoders.items() if (answer := self._answer_in(one))}
        digits = _best(surely_heard(one.words) for one in decoders.values())
        is_over = stream_ended or self._has_finished(speech, digits, transcript.rows, heard_s)
        if not (is_over or (answers and all(decoders[name].is_settled(one[-1]) for name, one in answers.items()))):
            if not answers:
                self._embed_the_head(speech, decoders.values())
            return None
        if self._passed_over_the_prompt(transcript.start_frame):
            return self.conclude(heard_s, stream_ended)
        return self._verdict(self._on_the_voice(speech, answers) if answers else self._on_other_words(speech, digits))

    def _listen_from(self, frame: int) -> None:
        self._transcript = Transcript(self._endpointer, self._vocabulary, max(frame, self._free_frame), self._expected)
        self._head = None

    def _embed_the_head(self, speech: Utterance, decoders: Iterable[DigitDecoder]) -> None:
        backend, asked = self._accumulator.backend, self._asked[:-1]
        if self._head or not backend.confirm or len(asked) < FEWEST_HEAD_DIGITS:
            return
        heads = (head for one in decoders if (head := answer_among(one.words, asked)) and one.is_settled(head[-1]))
        if head := _best(heads):
            self._head = _Head(head, backend.confirm_statistics(_sound_of(head, speech)))

    def _answer_in(self, decoder: DigitDecoder) -> list[Spotted] | None:
        answer = answer_among(decoder.words, self._asked)
        return answer if answer and all(map(decoder.is_clear, answer)) else None

    def _has_finished(self, speech: Utterance, digits: Sequence[Spotted], rows: int, heard_s: float) -> bool:
        if (
            heard_s - self._spoke_s >= self._patience * PAUSE_S
            or speech.duration_s >= self._patience * LONGEST_ANSWER_S
        ):
            return True
        if len(digits) < 2:
            return False
        said_all = len(digits) >= len(self._asked) and [digits[-1].digit] != list(self._asked[-2:-1])
        wait_s = AFTER_ALL_DIGITS_S if said_all else self._patience * AFTER_SOME_DIGITS_S
        return (rows - digits[-1].end_row) / ROWS_PER_S >= wait_s

    def _passed_over_the_prompt(self, first: int) -> bool:
        """If it was heard since that frame, the answer starts anew after it."""
        if self._prompt is None:
            return False
        last = max(first, self._endpointer.frames - ECHO_FRAMES)
        for start in (*range(first, last, ECHO_HOP_FRAMES), last):
            heard = self._endpointer.samples_since(start)[: ECHO_FRAMES * HOP_SAMPLES]
            if (end_sample := echo_end_sample(heard, self._prompt)) is not None:
                self._free_frame = start + end_sample // HOP_SAMPLES
                self._listen_from(self._free_frame)
                return True
        return False

    def _candidates(self, speech: Utterance) -> list[str]:
        taught = [name for name in self._vocabulary.digits if self._claim in (None, name)]
        return self._accumulator.backend.likeliest(speech, taught)

    def _verdict(self, decision: Decision) -> Decision:
        """A challenge is used once, though not by a cough."""
        self._done, self._transcript, self._free_frame = decision.outcome != "too_short", None, self._endpointer.frames
        if decision.outcome == "reject" and decision.snr_db < NOISY_SNR_DB:
            return replace(decision, cause="noise", reason=f"{decision.reason}, in loud noise")
        return decision

    def _on_the_voice(self, speech: Utterance, answers: dict[str, list[Spotted]]) -> Decision:
        answer, decision = _best(answers.values()), None
        digits, weigh = _sound_of(answer, speech), partial(self._accumulator.weigh, names=list(answers))
        if self._head and self._head.begins(answer):  # an early look, which spares most members the wait for another
            decision = weigh(replace(digits, ended=False), EARLY_MARGIN, embedded=self._head.embedded)
        decision = decision if decision and decision.speaker else weigh(digits)
        decision = replace(decision, digits=tuple(self._asked), digits_match=True)
        if decision.nearest and decision.close and decision.snr_db >= TELLING_SNR_DB:
            decision = replace(decision, colour_db=self._vocabulary.colour_db(decision.nearest, digits, self._asked))
        if decision.outcome == "accept":
            return replace(decision, reason="the voice and the digits match")
        if decision.score is None or decision.outcome == "reject":
            return decision
        return replace(decision, outcome="reject", cause="voice", reason=NO_MATCH)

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
        is_unclear = refusal.digits == tuple(self._asked)
        reason = "a digit was not clear" if is_unclear else "those were not the digits asked for"
        return replace(refusal, cause="words", reason=reason)
