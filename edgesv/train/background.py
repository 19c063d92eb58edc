"""Train a background model, and find the scores that strangers reach with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgesv.augment.augmenter import Augmenter
from edgesv.augment.noises import filtered, random_equaliser
from edgesv.augment.scenes import in_room, random_room
from edgesv.decision.calibration import Calibration
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.parallel import Progress, no_progress
from edgesv.speaker.cosine import Cohort, VectorScorer, confirm_cohort, mixture_cohort
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.speaker.mixture import Mixture
from edgesv.speaker.scorer import Scorer
from edgesv.speaker.supervector import SupervectorModel
from edgesv.store.background import Background, ConfirmFit
from edgesv.store.profile import Profile
from edgesv.train.detector import train_detector
from edgesv.train.mixtures import train_cohort, train_mixture
from edgesv.train.sampling import seeded
from edgesv.train.speakers import Speakers
from edgesv.units import Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.utterance import Utterance

DOOR_SPEAKERS, MOST_DOORS = 90, 4
ENROL_PIECES, COHORT_PIECES = 8, 4
TRY_SNRS_DB = (30, 20, 10, 5, 0)
RAREST_RATE, FEWEST_RARE_SCORES = 1e-3, 30


@dataclass(frozen=True)
class Trainer:
    speakers: Speakers
    augmenter: Augmenter
    mixture: Mixture
    confirm: EmbeddingModel | None

    def stranger_scores(self, voices: Floats | None) -> dict[str, Floats]:
        """By stage. At each simulated door everyone enrols and tries through one room and microphone."""
        names = self.speakers.sample(DOOR_SPEAKERS * MOST_DOORS, "doors")
        doors = max(2, len(names) // DOOR_SPEAKERS)
        found = [self._door(door, names[door::doors], voices) for door in range(doors)]
        return {stage: np.concatenate([scores[stage] for scores in found]) for stage in found[0]}

    def _door(self, door: int, names: list[str], voices: Floats | None) -> dict[str, Floats]:
        door_rng = seeded(self.speakers.seed, "door", door)
        taps, gains = random_room(door_rng), random_equaliser(2, door_rng)

        def placed(pieces: list[Floats]) -> list[Floats]:
            return [filtered(in_room(piece, taps), gains) for piece in pieces[:ENROL_PIECES]]

        def enrol(_: str, pieces: list[Floats], __: np.random.Generator) -> dict[str, Floats]:
            return make_voiceprint(self.augmenter, self.mixture, self.confirm, placed(pieces))

        prints = list(self.speakers.map_named(enrol, f"Enrolling at door {door + 1}", names))
        scorers = {"mixture": self._mixture_scorer([[found["mixture"]] for found in prints])}
        if self.confirm and voices is not None:
            people = [[found["confirm"]] for found in prints]
            scorers["confirm"] = _without_themselves(self.confirm.embed, people, confirm_cohort(voices))

        def attempt(name: str, pieces: list[Floats], rng: np.random.Generator) -> dict[str, list[float]]:
            said = (placed(pieces) * len(TRY_SNRS_DB))[: len(TRY_SNRS_DB)]
            tries = self.augmenter.in_random_noise(said, TRY_SNRS_DB, rng, self.speakers.babble_voices)
            return {
                stage: [score for one in tries for score in np.delete(scorer.scores(one), names.index(name)).tolist()]
                for stage, scorer in scorers.items()
            }

        rows = list(self.speakers.map_named(attempt, f"Trying door {door + 1}", names))
        return {stage: np.concatenate([row[stage] for row in rows]) for stage in scorers}

    def _mixture_scorer(self, people: list[list[Floats]]) -> Scorer:
        if isinstance(self.mixture, SupervectorModel):
            return _without_themselves(self.mixture.embed, people, mixture_cohort(self.mixture.cohort))
        return self.mixture.scorer(people)


def _without_themselves(embed: Callable[[Utterance], Floats], people: list[list[Floats]], cohort: Cohort) -> Scorer:
    """Real visitors are not in the cohort, so each person's own entry, the nearest, is left out."""
    own = (np.array([sessions[0][1] for sessions in people], np.float32) @ cohort.vectors.T).argmax(axis=1)
    return VectorScorer(embed, people, replace(cohort, vectors=np.delete(cohort.vectors, own, axis=0)))


def train_background(
    folder: Path,
    profile: Profile,
    confirm: EmbeddingModel | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Background:
    speakers, frame_processor = Speakers(folder, seed, progress), FrameProcessor(profile.features)
    augmenter = Augmenter(frame_processor, train_detector(frame_processor, speakers))
    trainer = Trainer(speakers, augmenter, train_mixture(augmenter, profile.mixture, speakers), confirm)
    cohort = train_cohort(augmenter, confirm.embed, speakers, COHORT_PIECES) if confirm else None
    scores = trainer.stranger_scores(cohort)
    rarest_rate = min(max(RAREST_RATE, FEWEST_RARE_SCORES / len(scores["mixture"])), 0.05)
    calibration = Calibration.fit(scores["mixture"], rarest_rate)
    background = Background(
        profile.features, profile.mixture, frame_processor, augmenter.detector, trainer.mixture, calibration
    )
    if not confirm or cohort is None:
        return background
    fit = ConfirmFit(confirm.fingerprint, cohort, Calibration.fit(scores["confirm"], rarest_rate))
    return replace(background, confirm=fit)
