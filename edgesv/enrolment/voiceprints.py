"""Turn a person's speech into what each stage compares against, by way of noisy and reverberant copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.noises import coloured_noise
from edgesv.augment.scenes import random_channel
from edgesv.enrolment.acoustics import microphone_gains
from edgesv.gmm.alpha_gmm import AlphaGmm
from edgesv.gmm.em import fit_gmm
from edgesv.settings import MixtureSettings
from edgesv.speaker.cosine import Extractor
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.speaker.gmm_ubm import CepstralFeatures, LikelihoodModel, packed
from edgesv.speaker.supervector import SupervectorModel
from edgesv.store.background import Mixture
from edgesv.store.bundle import Bundle
from edgesv.store.voices import mixture_name
from edgesv.units import Arrays, Floats
from edgesv.vad.utterance import Utterance

NOISY_SNRS_DB = (15, 7, 0)
# Rows: the print for quiet and for noise. Columns: the clean copies, then each noisy set.
MIXTURE_WEIGHTS = np.array([[1, 0, 0, 0], [2, 2, 1, 1]])
CONFIRM_WEIGHTS = np.array([[4, 1, 1, 0], [3, 2, 2, 2]])
COLOURS_BETA, COLOURED_SNR_DB = (0, 1, 2), 15
EM_ITERATIONS = 12


def coloured_frames(
    augmenter: Augmenter, features: CepstralFeatures, settings: MixtureSettings, piece: Floats, rng: np.random.Generator
) -> list[Floats]:
    """The papers' training frames: one set for each colour of noise, or the clean set alone."""
    # The SNR is over the whole band. Brown noise is then nearly all rumble, so one set stays close to clean speech.
    level = float(piece.std()) * 10 ** (-COLOURED_SNR_DB / 20)
    noises = (coloured_noise(beta, len(piece), rng) for beta in COLOURS_BETA)
    waves = [piece + noise * (level / noise.std()) for noise in noises] if settings.coloured_noise else [piece]
    sets = [augmenter.frame_processor.measure(wave)[0] for wave in (piece, *waves)]
    power = sets[0][:, : augmenter.frame_processor.front_end.filters].sum(axis=1)
    spoken = power > 1e-4 * np.quantile(power, 0.9)
    return [features.of(bands[spoken]) for bands in sets[1:]]


def fit_pooled(sets: Sequence[Floats], settings: MixtureSettings, rng: np.random.Generator) -> AlphaGmm:
    return AlphaGmm.pooled(
        [fit_gmm(frames, settings.components, settings.alpha, EM_ITERATIONS, rng) for frames in sets]
    )


def _vector_print(extractor: Extractor, sets: Sequence[Sequence[Utterance]], weights: Floats) -> Floats:
    present = [index for index, copies in enumerate(sets) if copies]
    means = np.array(
        [np.mean([extractor.vector(extractor.statistics(one)) for one in sets[index]], axis=0) for index in present]
    )
    return np.asarray(weights[:, present] / weights.sum(axis=1, keepdims=True) @ means, np.float16)


def _likelihood_print(augmenter: Augmenter, model: LikelihoodModel, pieces: Sequence[Floats]) -> Floats:
    rng = np.random.default_rng(0)
    frames = [coloured_frames(augmenter, model.features, model.settings, piece, rng) for piece in pieces]
    return packed(fit_pooled([np.concatenate(colour) for colour in zip(*frames, strict=True)], model.settings, rng))


def make_voiceprint(
    augmenter: Augmenter, mixtures: Sequence[Mixture], confirm: EmbeddingModel | None, pieces: Sequence[Floats]
) -> Arrays:
    """One session's arrays, by model. The same pieces always give the same arrays."""
    rng, augmenter = np.random.default_rng(0), replace(augmenter, gains=microphone_gains(pieces))
    sets = [[copy for copy in augmenter.in_quiet(pieces, rng) if copy.counted.any()]]
    if confirm or isinstance(mixtures[0], SupervectorModel):
        for snr_db in NOISY_SNRS_DB:
            placed = [random_channel(piece, rng, room_share=0.6, spread_db=1) for piece in pieces]
            sets.append(augmenter.in_random_noise(placed, [snr_db] * len(pieces), rng))
    prints: Arrays = {"confirm": _vector_print(confirm, sets, CONFIRM_WEIGHTS)} if confirm else {}
    for number, mixture in enumerate(mixtures):
        prints[mixture_name(number)] = (
            _likelihood_print(augmenter, mixture, pieces)
            if isinstance(mixture, LikelihoodModel)
            else _vector_print(mixture.extractor, sets, MIXTURE_WEIGHTS)
        )
    return prints


def voiceprint_for(bundle: Bundle, pieces: Sequence[Floats]) -> Arrays:
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)
    return make_voiceprint(augmenter, bundle.background.mixtures, bundle.confirm_model, pieces)
