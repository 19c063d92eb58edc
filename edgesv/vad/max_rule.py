"""The per-frame max rule: speech and the present noise, compiled into one matrix."""

from dataclasses import dataclass

import numpy as np

from edgesv.features.listening import audible
from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.units import Arrays, Floats
from edgesv.vad.noise_model import NoiseModel

LLR_LIMIT = 6.0  # no single frame may outvote its neighbours
SILENCE_LLR = -LLR_LIMIT - 1


@dataclass(frozen=True)
class SpeechDetector:
    """`speech` describes frames less the noise's centre, so gain and microphone cancel."""

    speech: AlphaGmm
    noise_variance_floor: Floats

    def learn_noise(self, features: Floats, bands: Floats) -> NoiseModel:
        return NoiseModel.fit(features, bands, self.noise_variance_floor)

    def compile(self, noise: NoiseModel) -> "MaxRule":
        return MaxRule(noise, np.concatenate([self.speech.matrix, noise.gmm.matrix]), len(self.speech.matrix))

    def to_arrays(self) -> Arrays:
        return {**self.speech.to_arrays(), "noise_variance_floor": self.noise_variance_floor}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "SpeechDetector":
        return cls(AlphaGmm.from_arrays(arrays), arrays["noise_variance_floor"])


@dataclass(frozen=True)
class MaxRule:
    noise: NoiseModel
    matrix: Floats
    first_noise_row: int

    def llrs(self, features: Floats) -> Floats:
        """Each frame's log-likelihood ratio of speech to the noise. The frame *counts* if that is positive."""
        scores = self.matrix @ moments(features - self.noise.centre).T
        llrs = scores[: self.first_noise_row].max(axis=0) - scores[self.first_noise_row :].max(axis=0)
        return np.where(audible(features), np.minimum(np.maximum(llrs, -LLR_LIMIT), LLR_LIMIT), SILENCE_LLR)
