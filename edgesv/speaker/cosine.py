"""Compare voice vectors by their normalised cosine."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from edgesv.speaker.normalisation import Normaliser, unit
from edgesv.speaker.scorer import Session
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

NOISY_DB, QUIET_DB = 0.0, 20.0
SPEECH_S_PER_PIECE = 2.6


class Extractor(Protocol):
    def statistics(self, utterance: Utterance) -> Floats: ...
    def vector(self, statistics: Floats) -> Floats:
        """Of unit length."""


def _coherence(sessions: Sequence[Session]) -> float:
    """The mean cosine between the pieces of a session, from the length of their mean. A strong channel raises it."""
    pieces = np.array([max(2, session.speech_s / SPEECH_S_PER_PIECE) for session in sessions])
    squares = np.array([np.square(session.voiceprint[0], dtype=np.float32).sum() for session in sessions])
    return float(np.average((pieces * squares - 1) / (pieces - 1), weights=pieces))


def _summed(people: Sequence[Sequence[Session]]) -> Floats:
    return unit(np.concatenate([np.array([one.voiceprint for one in own], np.float32).sum(axis=0) for own in people]))


class CosineScorer:
    """A voiceprint is two vectors, the voice in quiet and in noise. An utterance's SNR sets their shares."""

    def __init__(self, extractor: Extractor, normaliser: Normaliser, people: Sequence[Sequence[Session]]) -> None:
        self.extractor, self.normaliser = extractor, normaliser
        self._enrolled = [[one for one in sessions if not one.is_learnt] for sessions in people]
        self.prints = normaliser.projected(_summed(people))  # quiet and noisy in turn
        self.cohort_offsets = normaliser.cohort_offsets(self.prints)

    def statistics(self, utterance: Utterance) -> Floats:
        return self.extractor.statistics(utterance)

    def placed(self, statistics: Floats) -> tuple[Floats, Floats]:
        """The voice's vector and its cohort offset, which are the same whoever is enrolled."""
        vector = self.normaliser.projected(self.extractor.vector(statistics))
        return vector, self.normaliser.cohort_offsets(vector)

    def scores(self, statistics: Floats, snr_db: float) -> Floats:
        vector, offset = self.placed(statistics)
        quiet = min(max((snr_db - NOISY_DB) / (QUIET_DB - NOISY_DB), 0), 1)
        both = self.prints @ vector - (self.cohort_offsets + offset) / 2
        return np.asarray(quiet * both[0::2] + (1 - quiet) * both[1::2])

    def likeness(self, statistics: Floats, others: Floats) -> Floats:
        (vector, offset), (other, other_offset) = self.placed(statistics), self.placed(others)
        return np.asarray(vector @ other - (offset + other_offset) / 2)

    def cues(self) -> Floats:
        novelty = self.normaliser.novelty(_summed(self._enrolled)[0::2])
        return np.column_stack([[_coherence(sessions) for sessions in self._enrolled], *novelty])

    def pair_scores(self) -> Floats:
        quiet = self.normaliser.projected(_summed(self._enrolled)[0::2])
        offsets = self.normaliser.cohort_offsets(quiet)
        return np.asarray(quiet @ quiet.T - (offsets + offsets[:, None]) / 2)
