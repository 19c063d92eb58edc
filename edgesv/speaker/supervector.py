"""The default mixture stage: how speech moves a UBM's means, less the ways in which one voice varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgesv.features.voice import VoiceFeatures
from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.speaker.byte_matrix import Matrix
from edgesv.speaker.cosine import CosineScorer
from edgesv.speaker.normalisation import Normaliser, unit
from edgesv.speaker.scorer import Session
from edgesv.units import Arrays, Floats
from edgesv.vad.utterance import Utterance

RELEVANCE_FRAMES = 4.0


def voice_frames(features: VoiceFeatures, utterance: Utterance) -> Floats:
    counted = utterance.counted if features.max_rule else utterance.audible
    return features.of(utterance.bands, counted, utterance.noise.power)


@dataclass(frozen=True)
class Adapter:
    """MAP adaptation of a UBM's means."""

    features: VoiceFeatures
    ubm: AlphaGmm

    @cached_property
    def scales(self) -> Floats:
        return np.sqrt(self.ubm.weights[:, None] / self.ubm.variances).astype(np.float32)

    def statistics(self, utterance: Utterance) -> Floats:
        """Baum-Welch statistics: each component's sum of [x, 1] over the frames that the max rule lets count."""
        frames = voice_frames(self.features, utterance)
        shares = self.ubm.explain(moments(frames))[0]
        return np.column_stack([shares @ frames, shares.sum(axis=1)])

    def shifts(self, statistics: Floats) -> Floats:
        firsts, counts = statistics[:, :-1], statistics[:, -1:]
        shifts = ((firsts - counts * self.ubm.means) / (counts + RELEVANCE_FRAMES) * self.scales).ravel()
        return unit(np.copysign(np.abs(shifts) ** self.features.stream.shift_power, shifts, dtype=np.float32))


@dataclass(frozen=True)
class SupervectorExtractor:
    """`nap` rows are directions of change within one voice, each scaled by how much of it is taken out.

    `emphasis` then favour the dimensions that tell speakers apart.
    """

    adapter: Adapter
    mean: Floats
    nap: Matrix
    emphasis: Floats

    def statistics(self, utterance: Utterance) -> Floats:
        return self.adapter.statistics(utterance)

    def vector(self, statistics: Floats) -> Floats:
        return self.cleaned(self.adapter.shifts(statistics))

    def cleaned(self, shifts: Floats) -> Floats:
        centred = shifts - self.mean
        return unit((centred - centred @ self.nap.T @ self.nap) * self.emphasis)

    def to_arrays(self) -> Arrays:
        own = {"mean": self.mean, "nap": np.asarray(self.nap), "emphasis": self.emphasis}
        return self.adapter.ubm.to_arrays() | own

    @classmethod
    def from_arrays(cls, features: VoiceFeatures, arrays: Arrays) -> "SupervectorExtractor":
        return cls(Adapter(features, AlphaGmm.from_arrays(arrays)), arrays["mean"], arrays["nap"], arrays["emphasis"])


@dataclass(frozen=True)
class SupervectorModel:
    extractor: SupervectorExtractor
    normaliser: Normaliser

    def scorer(self, people: Sequence[Sequence[Session]]) -> CosineScorer:
        return CosineScorer(self.extractor, self.normaliser, people)

    def to_arrays(self) -> Arrays:
        return self.extractor.to_arrays() | self.normaliser.to_arrays()
