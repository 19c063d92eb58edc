"""Samples in, decisions out. There is no clock, file, thread or print behind it."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from edgesv.decision.decision import Decision
from edgesv.errors import AudioError
from edgesv.units import Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance


class DecisionRule(Protocol):
    def consider(self, utterance: Utterance) -> Decision | None:
        """Called as each utterance grows, and when it ends."""

    def conclude(self, heard_s: float, stream_ended: bool) -> Decision | None:
        """Called after each step in which nobody speaks."""


def mono_samples(block: ArrayLike) -> Floats:
    samples = np.asarray(block, np.float32)
    if samples.ndim != 1:
        raise AudioError(f"a block must be one channel of samples, not an array of shape {samples.shape}")
    return samples


class Verifier:
    """Verifies one stream of mono 16 kHz samples. Any cutting into blocks gives the same decisions."""

    def __init__(self, endpointer: Endpointer, rule: DecisionRule | None) -> None:
        self.endpointer = endpointer
        self.rule = rule  # with none, it only listens
        self.utterances: list[Utterance] = []  # those that ended in the last call
        self.growing: Utterance | None = None  # a view, which holds until the next call

    def process(self, block: ArrayLike) -> list[Decision]:
        samples = mono_samples(block)
        self.utterances = []
        return [decision for step in self.endpointer.process(samples) if (decision := self._examine(step))]

    def flush(self) -> list[Decision]:
        """The stream has ended: decide on what is left."""
        self.utterances = []
        decisions = [self._examine(utterance) for utterance in self.endpointer.flush()]
        decisions.append(self.rule.conclude(self.endpointer.heard_s, True) if self.rule else None)
        return [decision for decision in decisions if decision]

    def decisions(self, blocks: Iterable[ArrayLike]) -> Iterator[Decision]:
        """The decisions of a whole stream, each as soon as it is made."""
        for block in blocks:
            yield from self.process(block)
        yield from self.flush()

    def restart(self, rule: DecisionRule | None) -> None:
        """Forget all speech so far, as after lost samples, and go on with `rule`. The noise model is kept."""
        self.endpointer.drop_evidence()
        self.rule, self.growing = rule, None

    def _examine(self, utterance: Utterance | None) -> Decision | None:
        self.growing = None if utterance is None or utterance.ended else utterance
        if utterance and utterance.ended:
            self.utterances.append(utterance)
        if not self.rule:
            return None
        if utterance is None:
            return self.rule.conclude(self.endpointer.heard_s, False)
        return self.rule.consider(utterance)
