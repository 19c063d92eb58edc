"""Fit each stage's calibration to what happened at simulated doors."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from edgesv.decision.calibration import PAIR_QUALITY, Calibration, StrangerTail
from edgesv.decision.voice_rule import EARLY_MARGIN
from edgesv.errors import AudioError
from edgesv.train.door_models import DoorVoices, fit_door_models, household_offsets
from edgesv.train.door_trials import DoorTrials
from edgesv.units import Flags, Floats

LEVEL_RATE = 0.005  # a door's level is what this share of its strangers reach
RAREST_RATE, FEWEST_PASSES = 1e-4, 30
SAME_PERSON_SPREADS = 5
RIDGE = 1e-3
Inputs = Callable[[Floats, Floats], Floats]  # from the scores and the quality measures, to input × look × person


class Caution(NamedTuple):
    evenness: float  # keeps a cue from being dropped for want of its kind of door in the fit
    worst_share: float  # of the doors, at which the rate is to hold


# The mixtures' cues tell less of a door than the confirm model's, and are fitted on fewer people.
MIXTURE_CAUTION, CONFIRM_CAUTION = Caution(evenness=5, worst_share=0.2), Caution(evenness=0, worst_share=1)


@dataclass(frozen=True)
class Fusion:
    inputs: Inputs
    weights: Floats
    bias: float

    def llrs(self, scores: Floats, quality: Floats) -> Floats:
        return np.asarray(np.tensordot(self.weights, self.inputs(scores, quality), 1) + self.bias)

    def best_llrs(self, door: DoorTrials) -> Floats:
        """Try × person, as the door's rule holds them against the threshold."""
        llrs = self.llrs(door.scores, door.quality) - EARLY_MARGIN * door.early[:, None]
        return np.asarray(np.maximum(door.best(llrs), llrs.min()))


def fit_fusion(doors: Sequence[DoorTrials], inputs: Inputs, n_scores: int) -> Fusion:
    """Logistic regression. Each door's level is first taken off the scores, which come first among the inputs."""
    members, strangers, levels = [], [], []
    for door in doors:
        values, is_stranger = inputs(door.scores, door.quality), door.is_stranger[door.tries]
        level = np.quantile(values[:, is_stranger], 0.9, axis=1) * (np.arange(len(values)) < n_scores)
        members.append(values[:, ~is_stranger & door.fresh[door.tries, None]].T - level)
        strangers.append(values[:, is_stranger].T - level)
        levels.append(level)
    member, stranger = np.concatenate(members), np.concatenate(strangers)
    centre, spread = stranger.mean(axis=0), stranger.std(axis=0) + 1e-9
    rows = np.concatenate([(member - centre) / spread, (stranger - centre) / spread])
    signs = np.repeat([1.0, -1.0], [len(member), len(stranger)])
    shares = np.where(signs > 0, 1 / len(member), 1 / len(stranger))
    rows = np.column_stack([rows, np.ones(len(rows))]) * signs[:, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins, penalised = rows @ weights, np.append(weights[:-1], 0)
        slope = -(shares * expit(-margins)) @ rows + RIDGE * penalised
        return float(shares @ np.logaddexp(0, -margins) + RIDGE / 2 * penalised @ penalised), slope

    bounds = [(0 if at < n_scores else None, None) for at in range(rows.shape[1])]
    fitted = minimize(loss, np.zeros(rows.shape[1]), jac=True, bounds=bounds).x
    weights = fitted[:-1] / spread
    return Fusion(inputs, weights, float(fitted[-1] - weights @ (centre + np.median(levels, axis=0))))


def _are_strangers(door: DoorTrials) -> Flags:
    """Try × person. Corpora hold a few people twice, under two names, and those are not strangers."""
    pairs = door.pair_scores[-1]
    others = pairs[np.triu_indices(len(pairs), 1)]
    low, middle, high = np.quantile(others, [0.16, 0.5, 0.84])
    return np.asarray(door.is_stranger & (pairs <= middle + SAME_PERSON_SPREADS * (high - low) / 2)[door.speakers])


def _level(strangers: Floats) -> float:
    return float(np.quantile(strangers, 1 - LEVEL_RATE))


def _calibration(fusion: Fusion, doors: Sequence[DoorTrials], scorers: slice, caution: Caution) -> Calibration:
    quality = np.array(PAIR_QUALITY)[:, None]
    voices = [DoorVoices(np.hstack(door.cues[scorers]), fusion.llrs(door.pair_scores, quality)) for door in doors]
    best, strangers = [fusion.best_llrs(door) for door in doors], [_are_strangers(door) for door in doors]
    levels = np.array([_level(llrs[kept]) for llrs, kept in zip(best, strangers, strict=True)])
    models = fit_door_models(voices, levels - np.median(levels), caution.evenness)
    offsets = (household_offsets(models, own) for own in voices)
    by_door = sorted(((llrs - own)[kept] for llrs, own, kept in zip(best, offsets, strangers, strict=True)), key=_level)
    excess = np.concatenate(by_door[-math.ceil(caution.worst_share * len(doors)) :])
    tail = StrangerTail.fit(excess, min(max(RAREST_RATE, FEWEST_PASSES / len(excess)), 0.02))
    return Calibration(fusion.weights.tolist(), fusion.bias, models, tail)


def fit_calibrations(
    doors: Sequence[DoorTrials], new_doors: Sequence[DoorTrials], n_mixtures: int
) -> tuple[Calibration, Calibration | None]:
    """Of the mixtures, and of the confirm model if the trials have one.

    The mixtures know the voices that they were trained on, so whatever rests on them is fitted at `new_doors`.
    """
    if min(len(doors), len(new_doors)) < 2:
        raise AudioError("too little clear speech to calibrate on; each speaker needs some 15 s of it")

    def mixture_inputs(scores: Floats, quality: Floats) -> Floats:
        return np.array(np.broadcast_arrays(*scores[:n_mixtures], *quality[:, :, None]))

    fusion = fit_fusion(new_doors, mixture_inputs, n_mixtures)
    mixture = _calibration(fusion, new_doors, slice(n_mixtures), MIXTURE_CAUTION)
    if len(doors[0].scores) == n_mixtures:
        return mixture, None
    fused = fit_fusion(new_doors, lambda scores, quality: np.array([scores[-1], fusion.llrs(scores, quality)]), 2)
    return mixture, _calibration(fused, doors, slice(n_mixtures, None), CONFIRM_CAUTION)
