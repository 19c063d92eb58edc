"""Compare voice vectors by cosine, allowing for noise and for how common a voice is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edgesv.speaker.scorer import Sessions
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

NOISY_DB, QUIET_DB = 0.0, 20.0


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-20))


@dataclass(frozen=True)
class Cohort:
    """Other people's voices. The `share` of them nearest to a vector says how common a voice it is."""

    vectors: Floats
    share: float
    spreads: float

    @property
    def neighbours(self) -> int:
        return max(2, round(self.share * len(self.vectors)))

    def cohort_offset(self, voices: Floats) -> Floats:
        """The cosine that the most similar of strangers reach against each voice.

        Voices that a model knows poorly, such as children's, all look alike to it, and would pass for each other.
        """
        if not len(self.vectors):
            return np.zeros(voices.shape[:-1], np.float32)
        nearest = np.sort(voices @ self.vectors.T)[..., -self.neighbours :]
        return np.asarray(nearest.mean(axis=-1) + self.spreads * nearest.std(axis=-1))


def mixture_cohort(vectors: Floats) -> Cohort:
    return Cohort(vectors, share=0.12, spreads=3)


def confirm_cohort(vectors: Floats) -> Cohort:
    return Cohort(vectors, share=0.04, spreads=2)


class VectorScorer:
    """A voiceprint is two vectors, the voice in quiet and in noise. An utterance's SNR sets their shares."""

    def __init__(self, embed: Callable[[Utterance], Floats], people: Sequence[Sessions], cohort: Cohort) -> None:
        self.embed, self.cohort = embed, cohort
        self.prints = unit(np.array([np.sum(sessions, axis=0, dtype=np.float32) for sessions in people]))
        self.cohort_offset = cohort.cohort_offset(self.prints.reshape(-1, self.prints.shape[-1])).reshape(-1, 2)

    def compare(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """Each person's cosine, and the cohort_offset of the two voices."""
        vector = self.embed(utterance)
        quiet = min(max((utterance.snr_db - NOISY_DB) / (QUIET_DB - NOISY_DB), 0), 1)
        shares = np.array([quiet, 1 - quiet], np.float32)
        cosines = (self.prints.reshape(-1, len(vector)) @ vector).reshape(-1, 2)
        return cosines @ shares, (self.cohort_offset @ shares + self.cohort.cohort_offset(vector)) / 2

    def scores(self, utterance: Utterance) -> Floats:
        cosines, crowded = self.compare(utterance)
        return cosines - crowded
