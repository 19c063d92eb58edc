"""The stages that every decision goes through: scores, normalisation, calibration and the threshold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice
from operator import add

import numpy as np

from edgesv.decision.calibration import PAIR_QUALITY, UNCALIBRATED, Calibration
from edgesv.decision.door_offset import SiteOffset, door_offsets
from edgesv.decision.evidence import Evidence
from edgesv.speaker.scorer import Scorer
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

SHORTEST_SPEECH_S = 0.6
STRAY_SPEECH_S = 0.25
LONGEST_RUN_S = 15.0
LIKELIEST_PEOPLE = 6


def enough_speech(utterance: Utterance) -> bool:
    return utterance.speech_s >= SHORTEST_SPEECH_S


@dataclass(frozen=True)
class Stage:
    """Scorers, and the calibration that fuses them."""

    scorers: Sequence[Scorer]
    calibration: Calibration


@dataclass(frozen=True)
class Backend:
    """The mixtures' LLR decides, or is fused with the confirm model's score if there is one."""

    names: Sequence[str]
    mixture: Stage
    confirm: Stage | None
    false_accept_rate: float
    site_offset: SiteOffset | None = None
    margins: Floats | float = 0  # each person's, for what their print has learnt

    @property
    def calibration(self) -> Calibration:
        return (self.confirm or self.mixture).calibration

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not UNCALIBRATED

    @property
    def pair_rate(self) -> float:
        """Each person's share of the false-accept rate."""
        return self.false_accept_rate / len(self.names)

    def mixture_evidence(self, utterance: Utterance) -> Evidence:
        statistics = [scorer.statistics(utterance) for scorer in self.mixture.scorers]
        return Evidence(statistics, utterance.counted_s, utterance.snr_db)

    def confirm_statistics(self, utterance: Utterance) -> list[Floats]:
        """The confirm model's part of the evidence, which costs far more than the mixtures'."""
        return [scorer.statistics(utterance) for scorer in self.confirm.scorers] if self.confirm else []

    def evidence(self, utterance: Utterance) -> Evidence:
        return self.mixture_evidence(utterance).joined_by(self.confirm_statistics(utterance))

    @cached_property
    def scorers(self) -> list[Scorer]:
        return [*self.mixture.scorers, *(self.confirm.scorers if self.confirm else [])]

    def llrs(self, evidence: Evidence) -> Floats:
        """Each person's, from as many stages as the evidence has. None depends on who else is enrolled."""
        return self.fused(self.scores(evidence), evidence.quality)

    def scores(self, evidence: Evidence, known: Sequence[Floats] = ()) -> list[Floats]:
        """Of each scorer that the evidence has a part for. The first few may be `known` already."""
        pairs = islice(zip(self.scorers, evidence.statistics, strict=False), len(known), None)
        return [*known, *(scorer.scores(statistics, evidence.snr_db) for scorer, statistics in pairs)]

    def likeness(self, evidence: Evidence, other: Evidence) -> Floats:
        """The LLR that one person spoke both."""
        triples = zip(self.scorers, evidence.statistics, other.statistics, strict=False)
        return self.fused([scorer.likeness(own, others) for scorer, own, others in triples], evidence.quality)

    def fused(self, scores: list[Floats], measures: Sequence[float]) -> Floats:
        count = len(self.mixture.scorers)
        llrs = self.mixture.calibration.llrs([*scores[:count], *measures])
        return self.calibration.llrs([*scores[count:], llrs]) if scores[count:] else llrs

    @cached_property
    def door_offsets(self) -> Floats:
        cues = np.hstack([scorer.cues() for scorer in (self.confirm or self.mixture).scorers])
        pair_llrs = self.fused([scorer.pair_scores() for scorer in self.scorers], PAIR_QUALITY)
        offsets = door_offsets(self.calibration.doors, cues, pair_llrs)
        return self.site_offset.applied(offsets) if self.site_offset else offsets

    def thresholds(self, pair_rate: float) -> Floats:
        """For each person, the LLR that this share of strangers' tries reach at this door."""
        return self.door_offsets + self.margins + self.calibration.tail.score_at(pair_rate)

    def likeliest(self, utterance: Utterance, names: Sequence[str]) -> list[str]:
        """A few of `names`, by the mixtures, so that matching words does not cost more in a larger household."""
        if len(names) <= LIKELIEST_PEOPLE or not utterance.counted_s:
            return list(names[:LIKELIEST_PEOPLE])
        llrs = dict(zip(self.names, self.llrs(self.mixture_evidence(utterance)).tolist(), strict=True))
        return sorted(names, key=llrs.__getitem__)[-LIKELIEST_PEOPLE:]

    def score_all(self, utterances: Iterable[Utterance]) -> dict[str, float] | None:
        """Over all the speech of a recording; None if there is too little."""
        found = map(self.evidence, filter(enough_speech, _joined_runs(utterances)))
        if (first := next(found, None)) is None:
            return None
        return dict(zip(self.names, self.llrs(reduce(add, found, first)).tolist(), strict=True))


def _joined_runs(utterances: Iterable[Utterance]) -> Iterator[Utterance]:
    """A recording's speech in runs of bounded length, less stray sounds."""
    run: list[Utterance] = []
    for utterance in utterances:
        if utterance.speech_s >= STRAY_SPEECH_S:
            run.append(utterance)
        if sum(part.duration_s for part in run) >= LONGEST_RUN_S:
            yield Utterance.joined(run)
            run = []
    if run:
        yield Utterance.joined(run)
