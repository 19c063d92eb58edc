"""The default mixture stage: how an utterance moves the UBM's means, less the ways in which one voice varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgesv.features.voice import VoiceFeatures
from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.speaker.cosine import VectorScorer, mixture_cohort, unit
from edgesv.speaker.scorer import Sessions
from edgesv.units import Arrays, Floats
from edgesv.vad.utterance import Utterance

RELEVANCE_FRAMES = 4.0


@dataclass(frozen=True)
class Adapter:
    """Turns an utterance into the shifts of a UBM's means."""

    features: VoiceFeatures
    ubm: AlphaGmm

    @cached_property
    def scales(self) -> Floats:
        return np.sqrt(self.ubm.weights[:, None] / self.ubm.variances).astype(np.float32)

    def shifts(self, utterance: Utterance) -> Floats:
        expanded = moments(self.features.of(utterance.bands, utterance.counted, utterance.noise.power))
        sums = self.ubm.explain(expanded)[0] @ expanded
        counts, firsts = sums[:, -1:], sums[:, : self.ubm.means.shape[1]]
        return unit(((firsts - counts * self.ubm.means) / (counts + RELEVANCE_FRAMES) * self.scales).ravel())


@dataclass(frozen=True)
class SupervectorModel:
    """`nap` rows are directions of change within one voice, each scaled by how much of it is taken out."""

    adapter: Adapter
    mean: Floats
    nap: Floats
    cohort: Floats

    def cleaned(self, shifts: Floats) -> Floats:
        centred = shifts - self.mean
        return unit(centred - centred @ self.nap.T @ self.nap)

    def embed(self, utterance: Utterance) -> Floats:
        return self.cleaned(self.adapter.shifts(utterance))

    def scorer(self, people: Sequence[Sessions]) -> VectorScorer:
        return VectorScorer(self.embed, people, mixture_cohort(self.cohort))

    def to_arrays(self) -> Arrays:
        return {**self.adapter.ubm.to_arrays(), "mean": self.mean, "nuisance": self.nap, "cohort": self.cohort}

    @classmethod
    def from_arrays(cls, features: VoiceFeatures, arrays: Arrays) -> "SupervectorModel":
        return cls(
            Adapter(features, AlphaGmm.from_arrays(arrays)), arrays["mean"], arrays["nuisance"], arrays["cohort"]
        )
