"""What the back end needs of any model that compares speech with the people enrolled."""

from typing import NamedTuple, Protocol

from edgesv.units import Floats
from edgesv.vad.utterance import Utterance


class Session(NamedTuple):
    """What one model kept of one sitting in which a person enrolled speech."""

    voiceprint: Floats
    speech_s: float
    is_learnt: bool = False  # from their answers at the door. It moves the print, and tells the threshold nothing
    is_digits: bool = False  # from the taught digits


class Scorer(Protocol):
    def statistics(self, utterance: Utterance) -> Floats:
        """All that the model needs of an utterance. Those of several utterances add up."""

    def scores(self, statistics: Floats, snr_db: float) -> Floats:
        """One a person, normalised against the cohort. Higher is a better match."""

    def likeness(self, statistics: Floats, others: Floats) -> Floats:
        """As `scores`, against the speech of `others` in place of a voiceprint: one number, or one a person."""

    def cues(self) -> Floats:
        """A row a person, of the signs in a voiceprint that other voices at its door will score high."""

    def pair_scores(self) -> Floats:
        """Each person's voiceprint against each one's."""
