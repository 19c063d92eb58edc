"""Weigh one utterance against the people enrolled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgesv.decision.calibration import Calibration
from edgesv.decision.decision import Decision
from edgesv.speaker.cosine import VectorScorer
from edgesv.speaker.scorer import Scorer
from edgesv.units import FRAMES_PER_S, Floats
from edgesv.vad.utterance import Utterance

SHORTEST_SPEECH_S = 0.6
STRAY_SPEECH_S = 0.25
LONGEST_JOINED_S = 15.0
GATE_RATE, CLOSE_RATE = 0.5, 0.1
# The less a sound is like speech, the more like a member it must be to be worth the confirm model.
GATE_CLARITIES, GATE_RATES = (0.0, 1.7, 3.5, 5.0), (0.03, 0.1, 0.25, 0.5)
# To the mixtures, a stranger in the same room sounds more like a member when no noise hides the room.
QUIET_RANGE_DB, QUIET_CHANCES = (17.0, 28.0), 12.0
# Where voices are densest, as children's are, strangers overshoot the cohort by more.
DENSE_FROM, DENSE_SHARE = 0.5, 0.3
LOWEST_SNR_DB = -8.0  # below this, the noise has merely changed


def enough_speech(utterance: Utterance) -> bool:
    return utterance.speech_s >= SHORTEST_SPEECH_S and utterance.snr_db > LOWEST_SNR_DB


def joined_runs(utterances: Iterable[Utterance]) -> Iterator[Utterance]:
    """A recording's speech in runs of bounded length, less stray sounds."""
    run: list[Utterance] = []
    for utterance in utterances:
        if utterance.speech_s >= STRAY_SPEECH_S:
            run.append(utterance)
        if sum(len(part.bands) for part in run) >= LONGEST_JOINED_S * FRAMES_PER_S:
            yield Utterance.joined(run)
            run = []
    if run:
        yield Utterance.joined(run)


@dataclass(frozen=True)
class Backend:
    """With a confirm stage, the mixtures only turn away what is clearly nobody, and the embedding decides."""

    names: Sequence[str]
    mixture: Scorer
    mixture_calibration: Calibration
    confirm: VectorScorer | None
    calibration: Calibration | None  # of whichever stage decides
    false_accept_rate: float

    def compare(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """Each person's score, and what is added to their threshold because the two voices are common ones."""
        if self.confirm:
            cosines, cohort_offset = self.confirm.compare(utterance)
            return cosines, cohort_offset + DENSE_SHARE * np.maximum(cohort_offset - DENSE_FROM, 0)
        return self.mixture.scores(utterance), np.zeros(len(self.names), np.float32)

    def score_all(self, utterances: Iterable[Utterance]) -> dict[str, float] | None:
        """Over all the speech of a recording; None if there is too little."""
        total, speech_s = np.zeros(len(self.names)), 0.0
        for run in filter(enough_speech, joined_runs(utterances)):
            total += run.speech_s * self.compare(run)[0]
            speech_s += run.speech_s
        return dict(zip(self.names, (total / speech_s).tolist(), strict=True)) if speech_s else None

    def weigh(
        self, utterance: Utterance, chances: float = 1, claim: str | None = None, gate_rate: float = GATE_RATE
    ) -> Decision:
        """A stranger has `chances` tries at each person considered, and the threshold rises to match.

        The confirm model is not asked unless the mixtures put someone in the best `gate_rate` of strangers.
        """
        if not enough_speech(utterance):
            return Decision.on(utterance, "too_short", "too little speech")
        if not self.calibration:
            return Decision.on(
                utterance, "reject", "no threshold fits this confirm model; run `edgesv-train calibrate`"
            )
        among = np.arange(len(self.names)) if claim is None else np.array([self.names.index(claim)])
        unmatched = Decision.on(utterance, "reject", "the voice matches nobody closely enough")
        if not utterance.is_clear:
            unmatched = Decision.on(utterance, "too_short", "too little speech stands out of the noise")
        if self.confirm and gate_rate < 1:
            gate = self.mixture_calibration.score_at(
                min(gate_rate, float(np.interp(utterance.peak_speech_llr, GATE_CLARITIES, GATE_RATES)))
            )
            if not self.mixture.scores(utterance)[among].max() >= gate:
                return unmatched
        scores, cohort_offset = self.compare(utterance)
        best = among[(scores - cohort_offset)[among].argmax()]
        name, score, crowded = self.names[best], float(scores[best]), float(cohort_offset[best])
        if not np.isfinite(score - crowded):
            return Decision.on(utterance, "reject", "the score is not a number")
        if not self.confirm:
            chances *= float(np.interp(utterance.snr_db, QUIET_RANGE_DB, (1, QUIET_CHANCES)))
        threshold = crowded + self.calibration.score_at(self.false_accept_rate / (chances * len(among)))
        close = score >= crowded + self.calibration.score_at(CLOSE_RATE / len(among))
        decision = replace(unmatched, nearest=name, score=score, threshold=threshold, close=close)
        if score >= threshold:
            return replace(decision, outcome="accept", speaker=name, reason="the voice matches", close=True)
        return decision
