"""Train the background side of either mixture stage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import blas, eigh

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.scenes import at_speed, narrowband, random_channel
from edgesv.enrolment.voiceprints import clean_copies, coloured_frames, fit_pooled
from edgesv.features.voice import VoiceFeatures
from edgesv.gmm.em import fit_gmm
from edgesv.settings import MixtureSettings
from edgesv.speaker.cosine import unit
from edgesv.speaker.gmm_ubm import CepstralFeatures, LikelihoodModel
from edgesv.speaker.mixture import Mixture
from edgesv.speaker.supervector import Adapter, SupervectorModel
from edgesv.train.sampling import Reservoir, seeded
from edgesv.train.speakers import PIECES_PER_SPEAKER, Speakers
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

PAPER_UBM_SPEAKERS = 10
UBM_FRAMES, UBM_ITERATIONS, UBM_PIECES = 400_000, 20, 3
SPEEDS = (1.0, 0.9, 1.1)  # each makes another speaker
SNR_RANGES_DB = ((15, 40), (5, 18), (-2, 10))
NAP_DIRECTIONS = 280
COHORT_SPEAKERS = 400


def varied_copies(
    augmenter: Augmenter, pieces: Sequence[Floats], voices: Sequence[Floats], rng: np.random.Generator
) -> list[Utterance]:
    """Each piece clean, and in three random rooms and noises."""
    copies = [copy for copy in clean_copies(augmenter, pieces, rng) if copy.counted.any()]
    for low_db, high_db in SNR_RANGES_DB:
        placed = [random_channel(piece, rng) for piece in pieces]
        copies += augmenter.in_random_noise(placed, rng.uniform(low_db, high_db, len(pieces)).tolist(), rng, voices)
    return copies


def train_cohort(
    augmenter: Augmenter, embed: Callable[[Utterance], Floats], speakers: Speakers, most_pieces: int
) -> Floats:
    """A vector for each speaker, and for some again at 8 kHz: or else narrowband voices pass for each other."""

    def voice(pieces: list[Floats], rng: np.random.Generator, narrow: bool = False) -> Floats:
        heard = [narrowband(piece) if narrow else piece for piece in pieces[:most_pieces]]
        return unit(
            np.mean([embed(copy) for copy in varied_copies(augmenter, heard, speakers.babble_voices, rng)], axis=0)
        )

    wide = list(speakers.map(voice, "Learning the cohort", COHORT_SPEAKERS))
    narrow = speakers.map(partial(voice, narrow=True), "Learning the narrowband cohort", len(wide) // 4)
    return np.array([*wide, *narrow], np.float32)


def train_mixture(augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers) -> Mixture:
    if settings.method == "likelihood":
        return train_likelihood(augmenter, settings, speakers)
    return _train_supervector(augmenter, _train_adapter(augmenter, settings, speakers), speakers)


def train_likelihood(augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers) -> LikelihoodModel:
    features = CepstralFeatures(augmenter.frame_processor.front_end, settings)

    def frames_of(_: str, pieces: list[Floats], rng: np.random.Generator) -> list[list[Floats]]:
        return [coloured_frames(augmenter, features, settings, piece, rng) for piece in pieces]

    names = speakers.most_talkative(PAPER_UBM_SPEAKERS)
    frames = [sets for found in speakers.map_named(frames_of, "Training the UBM", names) for sets in found]
    by_colour = [np.concatenate(colour) for colour in zip(*frames, strict=True)]
    return LikelihoodModel(features, settings, fit_pooled(by_colour, settings, seeded(speakers.seed, "ubm")))


def _train_adapter(augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers) -> Adapter:
    features = VoiceFeatures(augmenter.frame_processor.front_end, settings.cepstra, settings.hurst)

    def frames_of(pieces: list[Floats], rng: np.random.Generator) -> list[Floats]:
        shifted = [at_speed(piece, rng.choice(SPEEDS)) for piece in pieces[:UBM_PIECES]]
        copies = varied_copies(augmenter, shifted, speakers.babble_voices, rng)
        return [features.of(copy.bands, copy.counted, copy.noise.power) for copy in copies]

    rng = seeded(speakers.seed, "ubm")
    sample = Reservoir(UBM_FRAMES, rng)
    for found in speakers.map(frames_of, "Training the UBM"):
        for frames in found:
            sample.add(frames)
    # EM at α above −1 merges components, so the softening is kept for scoring.
    ubm = fit_gmm(sample.rows, settings.components, min(settings.alpha, -1), UBM_ITERATIONS, rng)
    return Adapter(features, replace(ubm, alpha=settings.alpha))


def _train_supervector(augmenter: Augmenter, adapter: Adapter, speakers: Speakers) -> SupervectorModel:
    def shifts_of(pieces: list[Floats], rng: np.random.Generator) -> list[Floats]:
        voices = ([at_speed(piece, speed) for piece in pieces] for speed in SPEEDS)
        copies = (varied_copies(augmenter, voice, speakers.babble_voices, rng) for voice in voices)
        return [np.array([adapter.shifts(copy) for copy in voice], np.float32) for voice in copies if voice]

    size = adapter.ubm.means.size
    scatter, total, count = np.zeros((size, size), np.float32, order="F"), np.zeros(size), 0
    for voices in filter(None, speakers.map(shifts_of, "Learning how one voice varies")):
        total += sum(shifts.sum(axis=0) for shifts in voices)
        count += sum(map(len, voices))
        changes = np.concatenate([shifts - shifts.mean(axis=0) for shifts in voices])
        scatter = blas.ssyrk(1.0, changes.T, beta=1.0, c=scatter, lower=True, overwrite_c=True)
    kept = min(NAP_DIRECTIONS, size // 4, count // 4)
    variances, directions = eigh(scatter, subset_by_index=(size - kept, size - 1), overwrite_a=True)
    # Each direction is shrunk to the spread of the weakest, rather than removed.
    nap = (directions * np.sqrt(1 - np.sqrt(variances[0] / variances))).T[1:]
    model = SupervectorModel(
        adapter, (total / count).astype(np.float32), np.ascontiguousarray(nap), np.zeros((0, size))
    )
    return replace(model, cohort=train_cohort(augmenter, model.embed, speakers, PIECES_PER_SPEAKER))
