"""Gather the cohorts: other people's voices, each as it is and at some simulated doors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.doors import LEAD_S, TAIL_S, Door, random_door, scene_samples
from edgesv.augment.noises import random_noise
from edgesv.augment.scenes import LEAD_SAMPLES
from edgesv.speaker.cosine import Extractor
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.speaker.normalisation import Normaliser, Whitener, unit
from edgesv.train.speakers import Speakers
from edgesv.units import RATE_HZ, Flags, Floats

MOST_SPEAKERS = 400
SNRS_DB = (40, 20, 12, 5)
SUPERVECTOR_DOORS, EMBEDDING_DOORS = 2, 5
CHANNEL_DIRECTIONS = 12


def _whitener(centre: Floats, changes: Floats, softness: float) -> Whitener:
    """`softness` times the mean variance is added to each, since a few hundred voices show the small ones poorly."""
    variances, directions = np.linalg.eigh(changes.T @ changes / len(changes))
    return Whitener(centre, directions / np.sqrt(variances + softness * variances.mean()))


@dataclass(frozen=True)
class Cohorts:
    """For each extractor: speaker × door × vector. The first door changes nothing."""

    names: list[str]
    vectors: list[Floats]

    def without(self, names: Sequence[str]) -> "Cohorts":
        """Real visitors are not in the cohort."""
        kept: Flags = ~np.isin(self.names, names)
        return Cohorts([name for name in self.names if name not in names], [one[kept] for one in self.vectors])


def supervector_normaliser(vectors: Floats) -> Normaliser:
    """Supervectors are long, so to save memory each speaker has one: every other one's is from a simulated door."""
    speakers = np.arange(len(vectors))
    cohort = vectors[speakers, speakers % 2]
    changes = vectors[:, 1] - vectors[:, 0]
    directions = unit(np.linalg.eigh(changes @ changes.T)[1][:, -CHANNEL_DIRECTIONS:].T @ changes)
    channels = Whitener(np.zeros_like(changes[0]), directions.T)
    return Normaliser(cohort, max(2, round(0.13 * len(cohort))), 3, probes=(channels,))


def embedding_normaliser(vectors: Floats) -> Normaliser:
    plain, everything = vectors[:, 0], vectors.reshape(-1, vectors.shape[-1])
    changes = (vectors - vectors.mean(axis=1, keepdims=True)).reshape(everything.shape)
    wccn = _whitener(everything.mean(axis=0), changes, softness=3)
    channels = Whitener(plain.mean(axis=0), np.linalg.eigh(changes.T @ changes)[1][:, -CHANNEL_DIRECTIONS:])
    probes = (_whitener(part.mean(axis=0), part - part.mean(axis=0), softness=0.2) for part in (plain, everything))
    return Normaliser(unit(wccn(everything)), max(2, round(0.05 * len(everything))), 1, wccn, (channels, *probes))


def gather_cohorts(augmenter: Augmenter, extractors: Sequence[Extractor], speakers: Speakers) -> Cohorts:
    def voice(door: Door, pieces: list[Floats], rng: np.random.Generator) -> list[Floats]:
        copies = []
        for at, snr_db in zip(np.resize(rng.permutation(len(pieces)), len(SNRS_DB)), SNRS_DB, strict=True):
            noise = random_noise(2 * scene_samples(pieces[at]), rng, speakers.babble_voices)
            scene = door.scene(pieces[at], noise, snr_db, rng)
            copies.append(augmenter.heard(scene[LEAD_S * RATE_HZ - LEAD_SAMPLES : -TAIL_S * RATE_HZ]))
        heard = [copy for copy in copies if copy.counted.any()]
        return [unit(np.sum([one.vector(one.statistics(copy)) for copy in heard], axis=0)) for one in extractors]

    def voices(pieces: list[Floats], rng: np.random.Generator) -> list[list[Floats]]:
        return [voice(random_door(rng) if number else Door(), pieces, rng) for number in range(doors)]

    doors = EMBEDDING_DOORS if isinstance(extractors[-1], EmbeddingModel) else SUPERVECTOR_DOORS
    names = speakers.sample(MOST_SPEAKERS, "cohort")
    found = list(speakers.map(voices, "cohort", "Gathering the cohort", names))
    return Cohorts(
        names, [np.array([[door[at] for door in own] for own in found], np.float32) for at in range(len(extractors))]
    )
