"""Samples in, decisions out. There is no clock, file, thread or print behind it."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from edgesv.audio.intake import Audio, Block, Intake, blocks_of
from edgesv.blas import on_one_thread
from edgesv.decision.decision import Decision
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance


class DecisionRule(Protocol):
    def consider(self, utterance: Utterance) -> Decision | None:
        """Called as each utterance grows, and when it ends."""

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        """Called after each step in which nobody speaks."""


class Verifier:
    """Verifies one stream, on one thread. Any cutting into blocks gives the same decisions."""

    def __init__(self, endpointer: Endpointer, rule: DecisionRule | None, sample_rate: int = RATE_HZ) -> None:
        self._intake, self._sample_rate = Intake(sample_rate), sample_rate
        self.endpointer = endpointer
        self.rule = rule  # with none, it only listens
        self.utterances: list[Utterance] = []  # those that ended in the last call
        self.growing: Utterance | None = None  # a view, which holds until the next call

    def process(self, block: Block) -> list[Decision]:
        """Hear the next `block`: mono samples at the verifier's rate, as an array or 16-bit PCM bytes, of any size."""
        return self._process(self._intake(block))

    def _process(self, samples: Floats) -> list[Decision]:
        self.utterances = []
        return [decision for step in self.endpointer.process(samples) if (decision := self._examine(step))]

    def flush(self) -> list[Decision]:
        """The stream has ended: decide on what is left."""
        decisions: list[Decision | None] = [*self._process(self._intake.rest())]
        self._intake = Intake(self._sample_rate)
        decisions += [self._examine(utterance) for utterance in self.endpointer.flush()]
        decisions.append(self.rule.conclude(self.endpointer.heard_s, True) if self.rule else None)
        return [decision for decision in decisions if decision]

    def decisions(self, blocks: Audio | Iterable[Block]) -> Iterator[Decision]:
        """The decisions of a whole stream, each as soon as it is made. `blocks` may also be a path or one recording."""
        for samples in blocks_of(blocks, self._sample_rate):
            yield from self._process(samples)
        yield from self.flush()

    def restart(self, rule: DecisionRule | None) -> None:
        """Forget all speech so far, as after lost samples, and go on with `rule`. The noise model is kept."""
        self.endpointer.drop_evidence()
        self.rule, self.growing = rule, None

    @on_one_thread
    def _examine(self, utterance: Utterance | None) -> Decision | None:
        self.growing = None if utterance is None or utterance.ended else utterance
        if utterance and utterance.ended:
            self.utterances.append(utterance)
        if not self.rule:
            return None
        if utterance is None:
            return self.rule.conclude(self.endpointer.heard_s, False)
        return self.rule.consider(utterance)
