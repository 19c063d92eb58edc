"""The per-frame max rule: speech, the present noise and other sounds, compiled into one matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgesv.features.listening import audible
from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.units import Floats
from edgesv.vad.noise_model import NoiseModel

LLR_LIMIT = 6.0  # no single frame may outvote its neighbours
OTHER_HANDICAP = 2.0
SILENCE_LLR = -LLR_LIMIT - 1


@dataclass(frozen=True)
class SpeechDetector:
    """Both mixtures describe frames less the noise's centre, so gain and microphone cancel.

    `other` covers what the noise model has not learnt yet: a new engine, a knock, music.
    """

    speech: AlphaGmm
    other: AlphaGmm

    @cached_property
    def noise_variance_floor(self) -> Floats:
        return np.asarray(self.other.variances.min(axis=0))

    @cached_property
    def other_matrix(self) -> Floats:
        """A sound that the noise model has not learnt is rare, so it starts with a handicap."""
        matrix = self.other.matrix.copy()
        matrix[:, -1] -= OTHER_HANDICAP
        return matrix

    def learn_noise(self, features: Floats, bands: Floats) -> NoiseModel:
        return NoiseModel.fit(features, bands, self.noise_variance_floor)

    def compile(self, noise: NoiseModel) -> "MaxRule":
        matrices = [self.speech.matrix, noise.gmm.matrix, self.other_matrix]
        return MaxRule(noise, np.concatenate(matrices), len(matrices[0]), len(matrices[0]) + len(matrices[1]))


@dataclass(frozen=True)
class MaxRule:
    noise: NoiseModel
    matrix: Floats
    first_noise_row: int
    first_other_row: int

    def llrs(self, features: Floats) -> Floats:
        """For each frame, how far speech beats the noise (the frame *counts* if positive), and how far it beats all."""
        scores = self.matrix @ moments(features - self.noise.centre).T
        llrs = np.empty((2, len(features)), np.float32)
        speech = scores[: self.first_noise_row].max(axis=0)
        np.subtract(speech, scores[self.first_noise_row : self.first_other_row].max(axis=0), out=llrs[0])
        np.subtract(speech, scores[self.first_noise_row :].max(axis=0), out=llrs[1])
        limited = np.minimum(np.maximum(llrs, -LLR_LIMIT), LLR_LIMIT)
        return np.where(audible(features), limited, SILENCE_LLR).T
