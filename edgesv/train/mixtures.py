"""Train the background side of either mixture stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import blas, eigh

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.scenes import at_speed, random_channel
from edgesv.enrolment.voiceprints import coloured_frames, fit_pooled
from edgesv.features.voice import Stream, VoiceFeatures
from edgesv.gmm.em import fit_gmm
from edgesv.settings import MixtureSettings
from edgesv.speaker.gmm_ubm import CepstralFeatures, LikelihoodModel
from edgesv.speaker.supervector import Adapter, SupervectorExtractor, voice_frames
from edgesv.train.sampling import Reservoir, seeded
from edgesv.train.speakers import Speakers
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

PAPER_UBM_SPEAKERS = 10
UBM_FRAMES, UBM_ITERATIONS, UBM_PIECES = 400_000, 20, 3
SPEEDS = (1.0, 0.9, 1.1)  # each makes another speaker
SNR_RANGES_DB = ((15, 40), (5, 18), (-2, 10))
NAP_DIRECTIONS_PER_COMPONENT = 4.5
EMPHASIS_POWER = 0.4
# One stream keeps half of the voice's timbre. The other, with half the components, has only its movement.
STREAMS = (
    Stream(lowest_gain=0.3, flattened=False, compression=0.13, mean_share=0.5, reach_frames=2, shift_power=0.5),
    Stream(lowest_gain=0.2, flattened=True, compression=0.13, mean_share=0, reach_frames=4, shift_power=0.5),
)


def varied_copies(
    augmenter: Augmenter, pieces: Sequence[Floats], voices: Sequence[Floats], rng: np.random.Generator
) -> list[Utterance]:
    """Each piece clean, and in three random rooms and noises."""
    copies = [copy for copy in augmenter.in_quiet(pieces, rng) if copy.counted.any()]
    for low_db, high_db in SNR_RANGES_DB:
        placed = [random_channel(piece, rng) for piece in pieces]
        copies += augmenter.in_random_noise(placed, rng.uniform(low_db, high_db, len(pieces)).tolist(), rng, voices)
    return copies


def train_likelihood(augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers) -> LikelihoodModel:
    features = CepstralFeatures(augmenter.frame_processor.front_end, settings)

    def frames_of(pieces: list[Floats], rng: np.random.Generator) -> list[list[Floats]]:
        return [coloured_frames(augmenter, features, settings, piece, rng) for piece in pieces]

    names = speakers.most_talkative(PAPER_UBM_SPEAKERS)
    frames = [sets for found in speakers.map(frames_of, "ubm", "Training the UBM", names) for sets in found]
    by_colour = [np.concatenate(colour) for colour in zip(*frames, strict=True)]
    return LikelihoodModel(features, settings, fit_pooled(by_colour, settings, seeded(speakers.seed, "ubm")))


def _train_adapters(augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers) -> list[Adapter]:
    streams = [VoiceFeatures(augmenter.frame_processor.front_end, stream, settings) for stream in STREAMS]

    def frames_of(pieces: list[Floats], rng: np.random.Generator) -> list[Floats]:
        shifted = [at_speed(piece, rng.choice(SPEEDS)) for piece in pieces[:UBM_PIECES]]
        copies = varied_copies(augmenter, shifted, speakers.babble_voices, rng)
        return [np.concatenate([voice_frames(features, copy) for copy in copies]) for features in streams]

    rng = seeded(speakers.seed, "ubm")
    samples = [Reservoir(UBM_FRAMES, rng) for _ in streams]
    for found in speakers.map(frames_of, "ubm", "Training the UBM"):
        for sample, frames in zip(samples, found, strict=True):
            sample.add(frames)
    adapters = []
    for number, (features, sample) in enumerate(zip(streams, samples, strict=True)):
        # EM at α above −1 merges components, so the softening is kept for scoring.
        ubm = fit_gmm(sample.rows, max(1, settings.components >> number), min(settings.alpha, -1), UBM_ITERATIONS, rng)
        adapters.append(Adapter(features, replace(ubm, alpha=settings.alpha)))
    return adapters


class _Scatter:
    """How supervectors vary within one voice, and between voices."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter, size = adapter, adapter.ubm.means.size
        self._within, self._count = np.zeros((size, size), np.float32, order="F"), 0
        self._means = Reservoir(4000, np.random.default_rng(0))

    def add(self, voices: Sequence[Floats]) -> None:
        self._means.add(np.array([shifts.mean(axis=0) for shifts in voices]))
        changes = np.concatenate([shifts - shifts.mean(axis=0) for shifts in voices])
        self._within = blas.ssyrk(1.0, changes.T, beta=1.0, c=self._within, lower=True, overwrite_c=True)
        self._count += len(changes)

    def extractor(self) -> SupervectorExtractor:
        size, within = len(self._within), self._within.diagonal().copy()
        wanted = round(NAP_DIRECTIONS_PER_COMPONENT * len(self._adapter.ubm.weights))
        kept = max(2, min(wanted, size // 4, self._count // 4))
        variances, directions = eigh(self._within, subset_by_index=(size - kept, size - 1), overwrite_a=True)
        # Each direction is shrunk to the spread of the weakest, rather than removed.
        nap = np.ascontiguousarray((directions * np.sqrt(1 - np.sqrt(variances[0] / variances))).T[1:])
        within -= np.square(directions) @ (variances - variances[0])
        plain = SupervectorExtractor(self._adapter, self._means.rows.mean(axis=0), nap, np.ones(size, np.float32))
        emphasis = (plain.cleaned(self._means.rows).var(axis=0) / (within + 1e-3 * within.mean())) ** EMPHASIS_POWER
        return replace(plain, emphasis=emphasis / emphasis.mean())


def train_supervectors(
    augmenter: Augmenter, settings: MixtureSettings, speakers: Speakers
) -> list[SupervectorExtractor]:
    adapters = _train_adapters(augmenter, settings, speakers)

    def shifts_of(pieces: list[Floats], rng: np.random.Generator) -> list[list[Floats]]:
        voices = ([at_speed(piece, speed) for piece in pieces] for speed in SPEEDS)
        copies = [varied_copies(augmenter, voice, speakers.babble_voices, rng) for voice in voices]
        return [
            [np.array([one.shifts(one.statistics(copy)) for copy in voice]) for voice in copies if voice]
            for one in adapters
        ]

    scatters = [_Scatter(adapter) for adapter in adapters]
    for found in speakers.map(shifts_of, "nap", "Learning how one voice varies"):
        for scatter, voices in zip(scatters, found, strict=True):
            scatter.add(voices)
    return [scatter.extractor() for scatter in scatters]
