"""Whole visits by a corpus's speakers, from their takes of the digits and of a passphrase."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from edgesv.audio.files import audio_files_in
from edgesv.augment.doors import QUIET_SNR_DB
from edgesv.augment.scenes import scaled_noise
from edgesv.dialogue.events import Event
from edgesv.enrolment import teaching
from edgesv.errors import EnrolmentError
from edgesv.evaluate.doors import households
from edgesv.evaluate.porch import visit
from edgesv.evaluate.protocol import Condition
from edgesv.parallel import Progress, in_parallel
from edgesv.store.bundle import Bundle
from edgesv.store.config import Config
from edgesv.store.prompts import stored_prompts
from edgesv.store.voices import Voice, learn
from edgesv.train.sampling import seeded
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

TAUGHT_TAKES, VISITS, SPEECH_RMS, GAP_SAMPLES = 3, 5, 0.05, 1600


@dataclass(frozen=True)
class Visitor:
    name: str
    voice: Voice
    digits: list[list[Floats]]  # the takes that were not taught
    phrases: list[Floats]

    def say(self, digits: Sequence[int], rng: np.random.Generator) -> Floats:
        takes = [self.digits[digit][rng.integers(len(self.digits[digit]))] for digit in digits]
        return np.concatenate([np.pad(take, (0, GAP_SAMPLES)) for take in takes])


def _visitor(bundle: Bundle, folder: Path, name: str) -> Visitor:
    def split(
        files: Sequence[Path], limits_s: tuple[float, float], fewest: int
    ) -> tuple[list[Utterance], list[Floats]]:
        if len(files) <= fewest:
            raise EnrolmentError(f"{folder / name}: visits need 2 takes of each digit in digits/, and 3 in passphrase/")
        takes, taught = (
            [teaching.take_from_file(bundle, file, limits_s) for file in files],
            min(TAUGHT_TAKES, len(files) - 1),
        )
        return takes[:taught], [SPEECH_RMS / take.samples.std() * take.samples for take in takes[taught:]]

    files = teaching.digit_files(folder / name / "digits")
    digits = [split([file for one, file in files if one == digit], teaching.DIGIT_S, 1) for digit in range(10)]
    phrases = split(audio_files_in(folder / name / "passphrase"), teaching.PHRASE_S, teaching.FEWEST_TAKES)
    alone = replace(bundle, voices={name: bundle.voices[name]})
    words = teaching.words_model(alone, name, [(digit, take) for digit, (own, _) in enumerate(digits) for take in own])
    voice = Voice({key: [*sessions] for key, sessions in bundle.voices[name].sessions.items()})
    for model in (words, teaching.passphrase_model(alone, name, phrases[0])):
        learn(model, voice, bundle.site)
    return Visitor(name, voice, [tried for _, tried in digits], phrases[1])


def _noise(condition: Condition, speech: Floats, rng: np.random.Generator) -> Floats:
    if condition.snr_db is None:
        return scaled_noise(rng.standard_normal(10 * RATE_HZ, np.float32), speech, QUIET_SNR_DB)
    noise = condition.noises[int(rng.integers(len(condition.noises)))]
    return scaled_noise(np.roll(noise, rng.integers(len(noise))), speech, condition.snr_db)


def measure_visits(
    bundle: Bundle, folder: Path, conditions: Sequence[Condition], size: int, seed: int, progress: Progress
) -> list[dict[str, object]]:
    """One attempt each: a member's passphrase, and then their answer, an old answer or a stranger's."""
    everyone = list(in_parallel(partial(_visitor, bundle, folder), list(bundle.voices), "Teaching", progress))

    def run(job: tuple[Condition, Sequence[Visitor]]) -> list[list[list[tuple[float, Event]]]]:
        condition, members = job
        door = replace(bundle, voices={one.name: one.voice for one in members}).dialogue(Config(), stored_prompts())
        rng = seeded(seed, condition.label, members[0].name)
        door.chance = random.Random(seed)
        strangers, found = [one for one in everyone if one.name not in {member.name for member in members}], []
        for member in [*members] * VISITS:
            phrase, stranger = (
                member.phrases[rng.integers(len(member.phrases))],
                strangers[rng.integers(len(strangers))],
            )
            old = member.say(rng.permutation(10)[:4].tolist(), rng)
            answers = partial(member.say, rng=rng), lambda _, old=old: old, partial(stranger.say, rng=rng)
            found.append([list(visit(door, phrase, answer, _noise(condition, phrase, rng))) for answer in answers])
        return found

    rows: list[dict[str, object]] = []
    for condition in conditions:
        jobs = [(condition, members) for members in households(everyone, size)]
        visits = [one for found in in_parallel(run, jobs, f"Visiting, {condition.label}", progress) for one in found]
        own, replayed, strangers = (
            [log for log in logs if log and log[-1][1].speaker] for logs in zip(*visits, strict=True)
        )
        rows.append(
            {
                "condition": condition.label,
                "visits": len(visits),
                "first_go_percent": 100
                * sum(sum(event.kind == "challenge" for _, event in log) == 1 for log in own)
                / len(visits),
                "opened_percent": 100 * len(own) / len(visits),
                "median_wait_s": float(np.median([log[-1][0] for log in own])) if own else None,
                "opened_by_recordings": len(replayed),
                "opened_by_strangers": len(strangers),
            }
        )
    return rows
