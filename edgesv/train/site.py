"""Fit a home's threshold to recordings of strangers at its own door."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby
from pathlib import Path
from typing import TypeVar

import numpy as np

from edgesv.audio.files import stream_audio
from edgesv.decision.accumulator import Accumulator
from edgesv.decision.backend import Backend
from edgesv.decision.calibration import StrangerTail, calibration_from_tail
from edgesv.decision.door_offset import SiteOffset
from edgesv.decision.evidence import Evidence
from edgesv.decision.voice_rule import EARLY_MARGIN
from edgesv.errors import AudioError, EnrolmentError
from edgesv.parallel import Progress, in_parallel
from edgesv.store.bundle import Bundle
from edgesv.store.site import Site
from edgesv.train.door_trials import looks_at
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

R = TypeVar("R")
EXPECTED_PASSES = 3  # with fewer expected, seeing none says nothing at 95% confidence
SAMPLED_TRIES = 80
# Among n voices, one pair of tries in n is the same person's, and most of those are found alike at this rate.
ALIKE_RATE, MOST_ALIKE_SHARE = 0.02, 0.05


@dataclass(frozen=True)
class SiteFit:
    site: Site
    tries: int
    too_few_voices: bool  # they scored low, but may not lower the threshold


class Strangers:
    """Recordings in which each utterance is one try."""

    def __init__(self, bundle: Bundle, files: Sequence[Path], progress: Progress) -> None:
        self._bundle, self._progress = bundle, progress
        found = list(in_parallel(self._count, files, "Reading", progress))
        self.problems = [one for one in found if isinstance(one, str)]
        self._tries = [
            (file, at) for file, one in zip(files, found, strict=True) if isinstance(one, int) for at in range(one)
        ]

    def __len__(self) -> int:
        return len(self._tries)

    def _tries_in(self, file: Path) -> Iterator[Iterator[Utterance]]:
        looks = looks_at(self._bundle.fresh_endpointer(), stream_audio(file))
        return (own for _, own in groupby(looks, lambda look: look.start_s))

    def _count(self, file: Path) -> int | str:
        try:
            return sum(1 for _ in self._tries_in(file))
        except AudioError as error:
            return str(error)

    def each(self, measure: Callable[[Iterator[Utterance]], R], most: int | None = None) -> list[R]:
        """`measure` of the looks at each try, or at a random few."""
        chosen = {self._tries[at] for at in np.random.default_rng(0).permutation(len(self))[:most]}

        def in_file(file: Path) -> list[R]:
            return [measure(looks) for at, looks in enumerate(self._tries_in(file)) if (file, at) in chosen]

        found = in_parallel(in_file, sorted({file for file, _ in chosen}), "Scoring", self._progress)
        return [one for own in found for one in own]


def _last_evidence(backend: Backend, looks: Iterator[Utterance]) -> Evidence:
    return [backend.evidence(look) for look in looks][-1]


def _are_many_voices(backend: Backend, strangers: Strangers) -> bool:
    heard = strangers.each(partial(_last_evidence, backend), SAMPLED_TRIES)
    threshold = backend.thresholds(ALIKE_RATE).min()
    alike = [backend.likeness(*pair).max() >= threshold for pair in combinations(heard, 2)]
    return bool(np.mean(alike) <= MOST_ALIKE_SHARE)


def _excess(backend: Backend, looks: Iterator[Utterance]) -> float:
    """How far over the threshold the door's own rule finds a try."""
    decisions = [Accumulator(backend).weigh(look, 0 if look.ended else EARLY_MARGIN) for look in looks]
    return max(
        (one.score - one.threshold for one in decisions if one.score is not None and one.threshold is not None),
        default=-math.inf,
    )


def _with_confirm_calibrated(bundle: Bundle, strangers: Strangers) -> Bundle:
    """Until it is calibrated, a confirm model's LLRs are its raw scores."""
    backend, fit = bundle.backend, bundle.site.confirm
    if not fit or fit.calibration:
        return bundle
    if not _are_many_voices(replace(backend, confirm=None), strangers):
        raise EnrolmentError("these sound like a handful of people; a threshold needs the voices of 30 or more")
    scores: Floats = np.ravel(strangers.each(lambda looks: backend.llrs(_last_evidence(backend, looks))))
    tail = StrangerTail.fit(scores, min(EXPECTED_PASSES / len(scores), 0.02))
    return replace(
        bundle, site=replace(bundle.site, confirm=replace(fit, calibration=calibration_from_tail(tail, "confirm")))
    )


def fit_site(bundle: Bundle, strangers: Strangers, false_accept_rate: float) -> SiteFit:
    if len(strangers) < (needed := math.ceil(round(EXPECTED_PASSES / false_accept_rate, 6))):
        raise EnrolmentError(
            f"{len(strangers)} tries cannot support a false-accept rate of {100 * false_accept_rate:g}%, which needs"
            f" {needed}; record more people, or choose a higher --false-accept-percent"
        )
    earlier = bundle.site.offset
    bundle = replace(bundle, false_accept_rate=false_accept_rate, site=replace(bundle.site, offset=None))
    bundle = _with_confirm_calibrated(bundle, strangers)
    backend = bundle.backend
    excess = np.sort(strangers.each(partial(_excess, backend)))[::-1]
    passes = math.floor(round(false_accept_rate * len(excess), 6))
    # Just under the last try that may pass. Where the gate stops more than that, just under the last that it let by.
    shift = float(excess[:passes][np.isfinite(excess[:passes])].min(initial=np.inf)) - 1e-3
    shift = shift if math.isfinite(shift) else 0.0
    if shift >= 0:
        offset = SiteOffset(float(backend.door_offsets.max()) + shift)
    else:
        offset = SiteOffset(float(backend.door_offsets.min()) + shift, lowered=-shift)
    loosens = (offset.applied(backend.door_offsets) < replace(backend, site_offset=earlier).door_offsets).any()
    too_few_voices = bool(loosens) and not _are_many_voices(backend, strangers)
    return SiteFit(replace(bundle.site, offset=earlier if too_few_voices else offset), len(excess), too_few_voices)
