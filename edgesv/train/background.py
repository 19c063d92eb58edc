"""Train a background model, and calibrate it at simulated doors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.doors import random_door
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.parallel import Progress, in_parallel, no_progress
from edgesv.speaker.cosine import CosineScorer, Extractor
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.speaker.gmm_ubm import LikelihoodModel
from edgesv.speaker.scorer import Scorer
from edgesv.speaker.supervector import SupervectorExtractor, SupervectorModel
from edgesv.store.background import Background, Mixture
from edgesv.store.confirm_fit import ConfirmFit
from edgesv.store.profile import Profile
from edgesv.store.shipped import speech_net
from edgesv.store.voices import Voice, mixture_name
from edgesv.train.calibration import fit_calibrations
from edgesv.train.cohorts import Cohorts, embedding_normaliser, gather_cohorts, supervector_normaliser
from edgesv.train.detector import train_detector
from edgesv.train.door_trials import TRY_SNRS_DB, DoorTrials, Simulator, Visitor
from edgesv.train.mixtures import train_likelihood, train_supervectors
from edgesv.train.sampling import seeded
from edgesv.train.speakers import Speakers
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.frame_processor import FrameProcessor

DOOR_SPEAKERS, FEWEST_DOORS, MOST_DOORS = 24, 12, 120
NEIGHBOURS = 5 * DOOR_SPEAKERS
MOST_ENROLLED_PIECES = 10


@dataclass(frozen=True)
class Trainer:
    speakers: Speakers
    augmenter: Augmenter
    models: Sequence[SupervectorExtractor | LikelihoodModel]
    confirm: EmbeddingModel | None
    cohorts: Cohorts

    def mixtures(self, cohorts: Cohorts) -> list[Mixture]:
        return [
            model
            if isinstance(model, LikelihoodModel)
            else SupervectorModel(model, supervector_normaliser(cohorts.vectors[at]))
            for at, model in enumerate(self.models)
        ]

    def scorers(self, names: Sequence[str], voices: list[Voice]) -> list[Scorer]:
        cohorts = self.cohorts.without(names)
        scorers: list[Scorer] = [
            mixture.scorer([voice.sessions[mixture_name(at)] for voice in voices])
            for at, mixture in enumerate(self.mixtures(cohorts))
        ]
        if self.confirm:
            people = [voice.sessions["confirm"] for voice in voices]
            scorers.append(CosineScorer(self.confirm, embedding_normaliser(cohorts.vectors[-1]), people))
        return scorers

    @property
    def simulator(self) -> Simulator:
        augmenter = self.augmenter
        endpointer = partial(Endpointer, augmenter.frame_processor, augmenter.detector, speech_net())
        voiceprint = partial(make_voiceprint, augmenter, self.mixtures(self.cohorts), self.confirm)
        return Simulator(endpointer, voiceprint, self.speakers.babble_voices)

    def door_trials(self, speakers: Speakers, count: int, purpose: str) -> list[DoorTrials]:
        simulator = self.simulator

        def at_door(number: int) -> DoorTrials | None:
            rng = seeded(speakers.seed, purpose, number)
            # Neighbouring folders tend to come from one source, as a door's visitors share a language and an accent.
            first = rng.integers(max(1, len(speakers.names) - NEIGHBOURS + 1))
            near = speakers.names[first : first + NEIGHBOURS]
            most = len(near) // 2 if speakers is self.speakers else len(near)  # some must be left for the cohort
            names = [near[at] for at in rng.permutation(len(near))[: min(DOOR_SPEAKERS, most)]]
            visitors = [_visitor(speakers, name, rng) for name in names]
            return simulator.trials(random_door(rng), visitors, partial(self.scorers, names), rng)

        return list(filter(None, in_parallel(at_door, range(count), "Trying simulated doors", speakers.progress)))


def _visitor(speakers: Speakers, name: str, rng: np.random.Generator) -> Visitor:
    """Their enrolment folder if they have one. Speech that was enrolled still serves as a stranger's try."""
    enrolment, rest = speakers.split_pieces(name, rng)
    enrolment = enrolment[: rng.integers(min(3, len(enrolment)), MOST_ENROLLED_PIECES + 4)][:MOST_ENROLLED_PIECES]
    pool = [*rest, *enrolment][: len(TRY_SNRS_DB)]
    picks = np.resize(np.arange(len(pool)), len(TRY_SNRS_DB))
    return Visitor(enrolment, [pool[at] for at in picks], (picks < len(rest)).tolist())


def prepare(folder: Path, profile: Profile, confirm: EmbeddingModel | None, seed: int, progress: Progress) -> Trainer:
    speakers, processor = Speakers(folder, seed, progress), FrameProcessor(profile.features)
    augmenter = Augmenter(processor, train_detector(processor, speakers))
    supervectors = (
        train_supervectors(augmenter, profile.mixture, speakers) if profile.mixture.method == "supervector" else []
    )
    models: list[SupervectorExtractor | LikelihoodModel] = [*supervectors] or [
        train_likelihood(augmenter, profile.mixture, speakers)
    ]
    extractors: list[Extractor] = [*supervectors, *([confirm] if confirm else [])]
    cohorts = gather_cohorts(augmenter, extractors, speakers) if extractors else Cohorts([], [])
    return Trainer(speakers, augmenter, models, confirm, cohorts)


def train_background(
    folder: Path,
    profile: Profile,
    confirm: EmbeddingModel | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    sessions_folder: Path | None = None,
) -> Background:
    """`sessions_folder` holds other people, recorded on more than one day, to calibrate the mixtures on."""
    returning = Speakers(sessions_folder, seed, progress) if sessions_folder else None
    trainer = prepare(folder, profile, confirm, seed, progress)
    count = min(max(len(trainer.speakers.names) // 2, FEWEST_DOORS), MOST_DOORS)
    doors = trainer.door_trials(trainer.speakers, count, "doors")
    new_doors = trainer.door_trials(returning, max(FEWEST_DOORS, count // 2), "sessions") if returning else doors
    calibration, confirm_calibration = fit_calibrations(doors, new_doors, len(trainer.models))
    fit = (
        ConfirmFit(confirm.fingerprint, embedding_normaliser(trainer.cohorts.vectors[-1]), confirm_calibration)
        if confirm
        else None
    )
    augmenter = trainer.augmenter
    return Background(
        profile.mixture,
        augmenter.frame_processor,
        augmenter.detector,
        trainer.mixtures(trainer.cohorts),
        calibration,
        fit,
    )
