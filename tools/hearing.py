"""Hear a scene once, and then let any number of households decide on it through the door's own rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from door_scenes import Scene

from edgesv import Bundle, Decision
from edgesv.augment.augmenter import Augmenter
from edgesv.cli.progress import progress
from edgesv.decision.backend import Backend, Stage
from edgesv.decision.voice_rule import VoiceRule
from edgesv.enrolment.speech import find_speech, speech_pieces, spoken_s
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.parallel import in_parallel
from edgesv.speaker.cosine import CosineScorer
from edgesv.store.voices import Voice
from edgesv.train.door_trials import looks_at
from edgesv.units import Floats


@dataclass(frozen=True)
class Look:
    """All that the rule asks of an utterance."""

    start_s: float
    end_s: float
    duration_s: float
    speech_s: float
    counted_s: float
    snr_db: float
    level_dbfs: float
    is_clear: bool
    is_murmur: bool
    ended: bool
    statistics: list[Floats]

    def after(self, seconds: float) -> "Look":
        return replace(self, start_s=self.start_s + seconds, end_s=self.end_s + seconds)


@dataclass(frozen=True)
class Heard:
    voices: dict[str, Voice]
    tries: list[tuple[str, list[Look]]]


def hear(bundle: Bundle, scene: Scene) -> Heard:
    people, background = scene.people(), bundle.background
    augmenter = Augmenter(background.frame_processor, background.detector)

    def voice(name: str) -> Voice:
        found = find_speech(bundle, ((name, scene.enrolment(speech)) for speech in people[name][0]))
        found = [one for _, one in found if one.is_clear]
        return Voice().add(
            make_voiceprint(augmenter, background.mixtures, bundle.confirm_model, speech_pieces(found)), spoken_s(found)
        )

    voices = dict(zip(people, in_parallel(voice, list(people), "Enrolling", progress), strict=True))
    backend = replace(bundle, voices=voices).backend
    tries = [(name, speech) for name, (_, own) in people.items() for speech in own]

    def looks(at: int) -> tuple[str, list[Look]]:
        found = looks_at(bundle.fresh_endpointer(), [scene.attempt(tries[at][1], np.random.default_rng(at))])
        names = list(Look.__annotations__)[:-1]
        return tries[at][0], [
            Look(*(getattr(one, name) for name in names), backend.evidence(one).statistics) for one in found
        ]

    return Heard(voices, list(in_parallel(looks, range(len(tries)), "Trying", progress)))


class _Remembering(CosineScorer):
    """Takes a look's statistics as they were heard, and places each voice once for all households."""

    def __init__(self, scorer: CosineScorer, number: int, memory: dict) -> None:
        vars(self).update(vars(scorer), number=number, memory=memory)

    def statistics(self, look: Look) -> Floats:
        return look.statistics[self.number]

    def placed(self, statistics: Floats) -> tuple[Floats, Floats]:
        if (key := hash(statistics.tobytes())) not in self.memory:
            self.memory[key] = super().placed(statistics)
        return self.memory[key]


def households(bundle: Bundle, heard: Heard, size: int, rounds: int, memory: dict) -> Iterator[Backend]:
    """Everyone lives in `rounds` of them, less a few who are left over."""
    rng = np.random.default_rng(size)
    for _ in range(rounds):
        names = rng.permutation(list(heard.voices)).tolist()
        for at in range(0, len(names) - size + 1, size):
            backend = replace(bundle, voices={name: heard.voices[name] for name in names[at : at + size]}).backend
            scorers = [_Remembering(scorer, number, memory) for number, scorer in enumerate(backend.scorers)]
            count = len(backend.mixture.scorers)
            confirm = backend.confirm and Stage(scorers[count:], backend.confirm.calibration)
            yield replace(backend, mixture=Stage(scorers[:count], backend.mixture.calibration), confirm=confirm)


def accepts(backend: Backend, looks: Sequence[Look]) -> list[Decision]:
    return [decision for decision in map(VoiceRule(backend).consider, looks) if decision and decision.speaker]
