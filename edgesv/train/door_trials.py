"""Enrol people at a simulated door and let everyone try it, through the door's own pipeline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from edgesv.augment.doors import Door, scene_samples
from edgesv.augment.noises import random_noise
from edgesv.decision.backend import STRAY_SPEECH_S, enough_speech
from edgesv.decision.calibration import quality
from edgesv.decision.voice_rule import is_due_an_early_look
from edgesv.enrolment.speech import speech_pieces, spoken_s
from edgesv.speaker.scorer import Scorer
from edgesv.store.voices import Voice
from edgesv.units import RATE_HZ, Arrays, Flags, Floats, Ints
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance

TRY_SNRS_DB = (45, 30, 20, 10, 5, 0)
SHORTEST_TRY_S, FEWEST_ENROLLED_S = 1.2, 1.0


@dataclass(frozen=True)
class Visitor:
    """`fresh` says which of the `tries` are speech that the person did not enrol with."""

    enrolment: Sequence[Floats]
    tries: Sequence[Floats]
    fresh: Sequence[bool]


@dataclass(frozen=True)
class DoorTrials:
    """A row for each look that the door took at a try."""

    scores: Floats  # scorer × look × person
    quality: Floats  # measure × look
    early: Flags
    tries: Ints
    speakers: Ints  # of each try
    fresh: Flags  # of each try
    cues: list[Floats]  # of each scorer
    pair_scores: Floats  # scorer × person × person

    @property
    def is_stranger(self) -> Flags:
        """Try × person."""
        return np.asarray(self.speakers[:, None] != np.arange(self.scores.shape[2]))

    def best(self, llrs: Floats) -> Floats:
        """From look × person to try × person."""
        best = np.full(self.is_stranger.shape, -np.inf)
        np.maximum.at(best, self.tries, llrs)
        return best


def looks_at(endpointer: Endpointer, blocks: Iterable[Floats]) -> Iterator[Utterance]:
    """Each utterance at the moments when the door may decide on it."""
    looked_s = -1.0
    for block in chain(blocks, [None]):
        for utterance in filter(None, endpointer.flush() if block is None else endpointer.process(block)):
            if utterance.ended and enough_speech(utterance):
                yield utterance
            elif utterance.start_s != looked_s and is_due_an_early_look(utterance):
                looked_s = utterance.start_s
                yield utterance


@dataclass(frozen=True)
class Simulator:
    endpointer: Callable[[], Endpointer]
    voiceprint: Callable[[list[Floats]], Arrays]
    babble_voices: Sequence[Floats]

    def enrolled(self, door: Door, speech: Sequence[Floats], rng: np.random.Generator) -> Voice | None:
        found = self.endpointer().utterances([door.quiet_scene(np.concatenate(speech), rng)])
        utterances = [one for one in found if one.speech_s >= STRAY_SPEECH_S]
        if (speech_s := spoken_s(utterances)) < FEWEST_ENROLLED_S:
            return None
        return Voice().add(self.voiceprint(speech_pieces(utterances)), speech_s)

    def scene(self, door: Door, speech: Floats, number: int, rng: np.random.Generator) -> Floats:
        speech = speech[: round(RATE_HZ * max(SHORTEST_TRY_S, rng.uniform(0, 9)))]
        if (snr_db := TRY_SNRS_DB[number % len(TRY_SNRS_DB)]) == TRY_SNRS_DB[0]:
            return door.quiet_scene(speech, rng, position=None)
        return door.scene(speech, random_noise(2 * scene_samples(speech), rng, self.babble_voices), snr_db, rng)

    def trials(
        self,
        door: Door,
        visitors: Sequence[Visitor],
        scorers_of: Callable[[list[Voice]], Sequence[Scorer]],
        rng: np.random.Generator,
    ) -> DoorTrials | None:
        """None if the door is so poor that hardly anyone can enrol."""
        people = [(one, voice) for one in visitors if (voice := self.enrolled(door, one.enrolment, rng))]
        if len(people) < max(2, len(visitors) // 2):
            return None
        scorers = scorers_of([voice for _, voice in people])
        tries = [(who, *pair) for who, (one, _) in enumerate(people) for pair in zip(one.tries, one.fresh, strict=True)]
        rows = [
            (
                [scorer.scores(scorer.statistics(look), look.snr_db) for scorer in scorers],
                quality(look.snr_db, look.counted_s),
                not look.ended,
                number,
            )
            for number, (_, speech, _) in enumerate(tries)
            for look in looks_at(self.endpointer(), [self.scene(door, speech, number + tries[number][0], rng)])
        ]
        if not rows:
            return None
        scores, qualities, early, numbers = map(np.array, zip(*rows, strict=True))
        speakers, fresh = np.array([who for who, _, _ in tries]), np.array([is_fresh for _, _, is_fresh in tries])
        cues, pair_scores = [one.cues() for one in scorers], np.array([one.pair_scores() for one in scorers])
        return DoorTrials(scores.transpose(1, 0, 2), qualities.T, early, numbers, speakers, fresh, cues, pair_scores)
