"""What the judge needs of any model that compares an utterance with the people enrolled."""

from collections.abc import Sequence
from typing import Protocol

from edgesv.models.utterance import Utterance
from edgesv.units import Floats

# One array for each sitting in which a person enrolled speech.
Sittings = Sequence[Floats]


class Scorer(Protocol):
    def scores(self, utterance: Utterance) -> Floats:
        """One score a person; higher is a better match. The utterance must have counted frames."""
