"""Compare voice vectors by cosine, allowing for noise and for how common a voice is."""

from collections.abc import Callable, Sequence

import numpy as np

from edgesv.models.scorer import Sittings
from edgesv.models.utterance import Utterance
from edgesv.units import Floats

NOISY_DB, QUIET_DB = 0.0, 20.0
NEIGHBOUR_SHARE = 0.15
NEIGHBOUR_SPREADS = 3.0


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-20))


def neighbour_count(cohort: Floats) -> int:
    return max(2, round(NEIGHBOUR_SHARE * len(cohort)))


def crowding(vectors: Floats, cohort: Floats) -> Floats:
    """The cosine that the most similar of strangers reach against each vector.

    Voices that a model knows poorly, such as children's, all look alike to it. Without this they pass for each other.
    """
    if not len(cohort):
        return np.zeros(vectors.shape[:-1], np.float32)
    nearest = np.sort(vectors @ cohort.T)[..., -neighbour_count(cohort) :]
    return np.asarray(nearest.mean(axis=-1) + NEIGHBOUR_SPREADS * nearest.std(axis=-1))


class VectorScorer:
    """A voiceprint is two vectors, the voice in quiet and in noise. An utterance's SNR sets their shares."""

    def __init__(self, embed: Callable[[Utterance], Floats], people: Sequence[Sittings], cohort: Floats) -> None:
        self.embed, self.cohort = embed, cohort
        self.prints = unit(np.array([np.sum(sittings, axis=0, dtype=np.float32) for sittings in people]))
        self.crowding = crowding(self.prints.reshape(-1, self.prints.shape[-1]), cohort).reshape(-1, 2)

    def compare(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """Each person's cosine, and the crowding of the two voices."""
        vector = self.embed(utterance)
        quiet = min(max((utterance.snr_db - NOISY_DB) / (QUIET_DB - NOISY_DB), 0), 1)
        shares = np.array([quiet, 1 - quiet], np.float32)
        cosines = (self.prints.reshape(-1, len(vector)) @ vector).reshape(-1, 2)
        return cosines @ shares, (self.crowding @ shares + crowding(vector, self.cohort)) / 2

    def scores(self, utterance: Utterance) -> Floats:
        cosines, crowded = self.compare(utterance)
        return cosines - crowded
