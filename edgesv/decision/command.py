"""Who spoke a voice command, and which parts of it are theirs. It is judged in each pause, so the end costs little."""

from dataclasses import dataclass

import numpy as np

from edgesv.decision.accumulator import Accumulator
from edgesv.decision.backend import STRAY_SPEECH_S, Backend
from edgesv.decision.decision import Decision
from edgesv.decision.evidence import Evidence
from edgesv.decision.voice_rule import EARLY_MARGIN
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, Floats, runs_of
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance

PAUSE_FRAMES, BLIP_FRAMES, PAD_FRAMES, EDGE_FRAMES = 20, 12, 5, 30
SETTLED_FRAMES = 30  # of quiet, after which the command may be over
MOST_JUDGED_S = 8
# A phrase stays if it is more like the speaker than all but this share of strangers are. Too short a one cannot tell.
KEPT_RATE, TELLING_S = 0.05, 0.5
KEPT_SHARE = 0.25  # of the best phrase's lead over that: the surer the speaker, the more is asked of the rest
Span = tuple[int, int]


@dataclass(frozen=True)
class Verdict:
    decision: Decision | None  # None if nobody spoke
    spans: tuple[Span, ...] = ()  # in frames: the speaker's phrases

    @property
    def speaker(self) -> str | None:
        return self.decision.speaker if self.decision else None


def _phrases(speech: Utterance) -> list[Span]:
    spans: list[Span] = []
    for start, stop in runs_of(speech.logits > 0):
        if spans and start - spans[-1][1] < PAUSE_FRAMES:
            start = spans.pop()[0]
        spans.append((start, stop))
    return [span for span in spans if span[1] - span[0] >= BLIP_FRAMES]


class CommandJudge:
    """One command is one try. `endpointer` must keep all of it."""

    def __init__(self, endpointer: Endpointer, backend: Backend) -> None:
        self._endpointer, self._backend = endpointer, backend
        self._heard: dict[Span, Evidence | None] = {}
        self._latest: tuple[list[Span], Verdict] = [], Verdict(None)

    def hear(self, samples: Floats) -> None:
        if any(list(self._endpointer.process(samples))):
            speech = self._endpointer.stretch(0)
            phrases = _phrases(speech)
            if phrases and len(speech.logits) - phrases[-1][1] >= SETTLED_FRAMES:
                self._judged(speech, phrases)

    def finish(self) -> Verdict:
        list(self._endpointer.flush())
        if not self._endpointer.noise:
            return Verdict(None)
        return self._judged(speech := self._endpointer.stretch(0), _phrases(speech))

    def samples_in(self, spans: tuple[Span, ...]) -> Floats:
        """Those phrases, each with its edges as far as the middle of the pause to any other."""
        samples, phrases = self._endpointer.samples_since(0), self._latest[0]
        kept = np.zeros(len(samples), bool)
        for at, (start, stop) in enumerate(phrases):
            if (start, stop) in spans:
                low = (phrases[at - 1][1] + start) // 2 if at else 0
                high = (stop + phrases[at + 1][0]) // 2 if phrases[at + 1 :] else len(samples)
                kept[max(low, start - EDGE_FRAMES) * HOP_SAMPLES : min(high, stop + EDGE_FRAMES) * HOP_SAMPLES] = True
        return samples[kept]

    def _part(self, speech: Utterance, span: Span) -> Utterance:
        return speech.part(max(0, span[0] - PAD_FRAMES), min(len(speech.logits), span[1] + PAD_FRAMES))

    def _evidence(self, speech: Utterance, span: Span) -> Evidence | None:
        if span not in self._heard:
            part = self._part(speech, span)
            self._heard[span] = self._backend.evidence(part) if part.speech_s >= STRAY_SPEECH_S else None
        return self._heard[span]

    def _theirs(self, speech: Utterance, phrases: list[Span]) -> list[Span]:
        """The phrases of whoever fits any phrase best."""
        heard = {span: one for span in phrases if len(phrases) > 1 and (one := self._evidence(speech, span))}
        if not heard:
            return phrases
        excess = {span: self._backend.llrs(one) - self._backend.thresholds(KEPT_RATE) for span, one in heard.items()}
        best = max(excess, key=lambda span: excess[span].max())
        person = int(excess[best].argmax())
        sure = {span for span in heard if excess[span][person] >= max(0, KEPT_SHARE * excess[best][person])} | {best}
        others = {span for span in heard if span not in sure and heard[span].counted_s >= TELLING_S}

        def is_theirs(span: Span) -> bool:
            """A phrase that cannot tell goes with the nearest that can."""
            return min(sure | others, key=lambda one: max(one[0] - span[1], span[0] - one[1])) in sure

        return list(filter(is_theirs, phrases))

    def _judged(self, speech: Utterance, phrases: list[Span]) -> Verdict:
        if phrases != self._latest[0]:
            theirs = self._theirs(speech, phrases)
            ends_s = np.cumsum([0, *((stop - start) / FRAMES_PER_S for start, stop in theirs)])
            judged = [
                self._part(speech, span)
                for span, before_s in zip(theirs, ends_s, strict=False)
                if before_s < MOST_JUDGED_S
            ]
            margin = EARLY_MARGIN * (theirs != phrases)  # choosing the best parts is a second look
            decision = Accumulator(self._backend).weigh(Utterance.joined(judged), margin) if judged else None
            self._latest = phrases, Verdict(decision, tuple(theirs))
        return self._latest[1]
