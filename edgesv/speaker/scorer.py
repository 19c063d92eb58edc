"""What the backend needs of any model that compares an utterance with the people enrolled."""

from collections.abc import Sequence
from typing import Protocol

from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

# One array for each session in which a person enrolled speech.
Sessions = Sequence[Floats]


class Scorer(Protocol):
    def scores(self, utterance: Utterance) -> Floats:
        """One score a person; higher is a better match. The utterance must have counted frames."""
