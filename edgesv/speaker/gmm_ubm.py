"""The papers' mixture stage: an α-GMM a person, against the UBM, over the frames that the max rule lets count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgesv.features.frontend import FrontEnd
from edgesv.gmm.alpha_gmm import AlphaGmm, moments, soften
from edgesv.settings import MixtureSettings
from edgesv.speaker.scorer import Session
from edgesv.units import Arrays, Flags, Floats
from edgesv.vad.noise_model import NoiseModel
from edgesv.vad.utterance import Utterance

FEWEST_FRAMES = 20  # a person with fewer counted frames gets NO_MATCH, not the mean of a lucky few
NO_MATCH = -20.0
ABSENT_LOGIT = -1e30
CHUNK_PEOPLE = 16


class CepstralFeatures:
    """MFCC and, if chosen, pH − ½. They are listening features too, so the noise model covers them."""

    def __init__(self, front_end: FrontEnd, settings: MixtureSettings) -> None:
        size = settings.cepstra + settings.hurst * front_end.hurst_count
        self.projection = front_end.projection(settings.cepstra)[:, :size].copy()
        self.projection[: front_end.filters] /= front_end.filters
        self.listening_columns = slice(1, 1 + size)

    def of(self, bands: Floats) -> Floats:
        return np.asarray(np.log(bands) @ self.projection)


def packed(model: AlphaGmm) -> Floats:
    """A person's model as one array: a row a component, of its weight, means and variances."""
    return np.column_stack([model.weights, model.means, model.variances]).astype(np.float32)


@dataclass(frozen=True)
class LikelihoodModel:
    features: CepstralFeatures
    settings: MixtureSettings
    ubm: AlphaGmm

    def scorer(self, people: Sequence[Sequence[Session]]) -> "LikelihoodScorer":
        return LikelihoodScorer(
            self, [AlphaGmm.pooled([self._unpacked(rows) for rows, *_ in person]) for person in people]
        )

    def noise_gmm(self, noise: NoiseModel) -> AlphaGmm:
        columns = self.features.listening_columns
        means = (noise.gmm.means + noise.centre)[:, columns]
        return replace(noise.gmm, means=means, variances=noise.gmm.variances[:, columns], alpha=self.ubm.alpha)

    def _unpacked(self, rows: Floats) -> AlphaGmm:
        means, variances = np.hsplit(rows[:, 1:], 2)
        return AlphaGmm(rows[:, 0], means, variances, self.ubm.alpha)

    def to_arrays(self) -> Arrays:
        return self.ubm.to_arrays()


class LikelihoodScorer:
    """The UBM and every person are compiled into `matrix`: model × component × [x, x², 1]."""

    def __init__(self, model: LikelihoodModel, people: Sequence[AlphaGmm]) -> None:
        self.model = model
        matrices = [gmm.matrix for gmm in (model.ubm, *people)]
        self.matrix = np.zeros((len(matrices), max(map(len, matrices)), matrices[0].shape[1]), np.float32)
        self.matrix[..., -1] = ABSENT_LOGIT
        for rows, matrix in zip(self.matrix, matrices, strict=True):
            rows[: len(matrix)] = matrix

    def frame_ratios(self, utterance: Utterance) -> tuple[Floats, Flags]:
        """Person × frame: log p(x | person) − log p(x | UBM), and whether the person's model beats the noise's."""
        expanded = moments(self.model.features.of(utterance.bands[utterance.audible]))
        chunks = (self.matrix[at : at + CHUNK_PEOPLE] for at in range(0, len(self.matrix), CHUNK_PEOPLE))
        totals = np.concatenate([soften(chunk @ expanded.T)[1] for chunk in chunks]) / self.model.ubm.power
        return totals[1:] - totals[0], totals[1:] > self.model.noise_gmm(utterance.noise).explain(expanded)[1]

    def statistics(self, utterance: Utterance) -> Floats:
        ratios, beats_noise = self.frame_ratios(utterance)
        return ratio_sums(ratios, beats_noise | (not self.model.settings.max_rule))

    def scores(self, statistics: Floats, snr_db: float) -> Floats:
        return mean_ratios(statistics)

    def likeness(self, statistics: Floats, others: Floats) -> Floats:
        """A few seconds make no model of a voice, so the speech has to match the person by itself."""
        return mean_ratios(statistics)

    def cues(self) -> Floats:
        return np.zeros((len(self.matrix) - 1, 0))

    def pair_scores(self) -> Floats:
        return np.zeros((len(self.matrix) - 1,) * 2)


def ratio_sums(ratios: Floats, counts: Flags) -> Floats:
    """Each person's sum of ratios over the frames that count, and their number."""
    return np.stack([(ratios * counts).sum(axis=1), counts.sum(axis=1)])


def mean_ratios(sums: Floats) -> Floats:
    return np.where(sums[1] >= FEWEST_FRAMES, sums[0] / np.maximum(sums[1], 1), NO_MATCH)
