"""How often strangers get in: with long speech, with many people enrolled, and among accented adults and children.

    python tools/bench_strangers.py [--profile paper]

The scenes are like those of the yardstick's `door`, from the other half of each clip. All go through the real verifier.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from corpus import CAMPPLUS, CORPUS, share, yardstick

from edgesv import Bundle, read_audio
from edgesv.augment.augmenter import Augmenter
from edgesv.cli.progress import progress
from edgesv.decision.backend import Backend
from edgesv.decision.voice_rule import VoiceRule
from edgesv.enrolment.speech import find_speech, speech_pieces
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.parallel import in_parallel
from edgesv.speaker.supervector import SupervectorModel
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.store.voices import Voice
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

scenes = yardstick("scenes")
NOISES = list(scenes.sounds(CORPUS / "noise").values())
ROOMS = [list(scenes.sounds(room).values()) for room in sorted((CORPUS / "rooms").iterdir())]
HISS = scenes.hiss(np.random.default_rng(0))
HOUSEHOLDS = 16
Tries = list[tuple[str, Floats]]


def enrolled(
    bundle: Bundle, speech: dict[str, list[Floats]], room_of: dict[str, list[int]]
) -> dict[tuple[str, int], Voice]:
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)

    def voice(job: tuple[str, int]) -> Voice:
        rng = np.random.default_rng(0)
        heard = [scenes.in_noise(scenes.in_room(wave, ROOMS[job[1]][0]), HISS, 45, rng) for wave in speech[job[0]]]
        pieces = speech_pieces(find_speech(bundle, [wave.astype(np.float32) for wave in heard]))
        arrays = make_voiceprint(augmenter, bundle.background.mixture, bundle.confirm_model, pieces)
        return Voice([arrays["mixture"]], [arrays["confirm"]] if "confirm" in arrays else [])

    jobs = [(name, room) for name in speech for room in room_of[name]]
    return dict(zip(jobs, in_parallel(voice, jobs, "Enrolling", progress), strict=True))


class Remembered:
    """Every household hears the same scene, so each look is embedded once."""

    def __init__(self) -> None:
        self.vectors: dict[object, Floats] = {}

    def around(self, embed: Callable[[Utterance], Floats], stage: str) -> Callable[[Utterance], Floats]:
        def remembered(utterance: Utterance) -> Floats:
            key = stage, utterance.start_s, utterance.end_s, utterance.duration_s
            if key not in self.vectors:
                self.vectors[key] = embed(utterance)
            return self.vectors[key]

        return remembered


def measure(
    label: str, bundle: Bundle, voices: dict, tries: Tries, size: int, snrs_db: tuple[int, ...], modes: list[str]
) -> None:
    rng, memory = np.random.default_rng(1), Remembered()
    doors: list[tuple[int, str, Backend]] = []
    for number in range(HOUSEHOLDS):
        room = number % len(ROOMS)
        names = rng.choice([name for name, where in voices if where == room], size, replace=False).tolist()
        backend = replace(bundle, voices={name: voices[name, room] for name in names}).backend
        for stage, scorer in (("mixture", backend.mixture), ("confirm", backend.confirm)):
            if hasattr(scorer, "embed"):
                scorer.embed = memory.around(scorer.embed, stage)
        alone = replace(backend, confirm=None, calibration=backend.mixture_calibration)
        doors += [(room, mode, backend if mode == "confirm" else alone) for mode in modes]

    def attempt(index: int) -> list[tuple[str, bool, bool, float]]:
        """At each door: the mode, whether a member tried, whether it opened, and the wait."""
        (who, speech), rng, room = tries[index // len(ROOMS)], np.random.default_rng(index), index % len(ROOMS)
        placed = scenes.in_room(speech, ROOMS[room][rng.integers(3)])
        scene = scenes.in_noise(placed, NOISES[rng.integers(len(NOISES))], rng.choice(snrs_db), rng).astype(np.float32)
        memory.vectors.clear()
        rules = [(mode, backend, VoiceRule(backend), []) for where, mode, backend in doors if where == room]
        endpointer = bundle.fresh_endpointer()
        for steps in (endpointer.process(scene), endpointer.flush()):
            for utterance in filter(None, steps):
                for _, backend, rule, accepts in rules:
                    decision = rule.consider(utterance)
                    if decision and decision.speaker and (decision.speaker == who or who not in backend.names):
                        accepts.append(decision.end_s - scenes.LEAD_S)
        return [
            (mode, who in backend.names, bool(found), min(found, default=np.nan)) for mode, backend, _, found in rules
        ]

    rows = [row for found in in_parallel(attempt, range(len(tries) * len(ROOMS)), label, progress) for row in found]
    for mode in modes:
        members, strangers = ([row for row in rows if row[:2] == (mode, kind)] for kind in (True, False))
        print(
            f"{label} | {mode} | {share(sum(row[2] for row in strangers), len(strangers))} strangers let in"
            f" | {share(sum(not row[2] for row in members), len(members))} members refused"
            f" | wait {np.nanmedian([row[3] for row in members]):.2f} s",
            flush=True,
        )


def without(bundle: Bundle, voices: dict) -> Bundle:
    """The accented speakers are in the shipped cohorts, as real visitors would not be, so they are taken out."""

    def others(cohort: Floats, prints: list[Floats]) -> Floats:
        return np.delete(cohort, (np.array(prints, np.float32)[:, 0, 1] @ cohort.T).argmax(axis=1), axis=0)

    mixture, fit = bundle.background.mixture, bundle.site.confirm
    mixture = replace(mixture, cohort=others(mixture.cohort, [voice.mixture for voice in voices.values()]))
    fit = replace(fit, cohort=others(fit.cohort, [voice.confirm for voice in voices.values()]))
    return replace(
        bundle, background=replace(bundle.background, mixture=mixture), site=replace(bundle.site, confirm=fit)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="default")
    profile = parser.parse_args().profile
    modes = ["mixtures", "confirm"] if profile == "default" else ["mixtures"]
    _, bundle = choose_models(load_profile(profile), CAMPPLUS if "confirm" in modes else None, None)
    people = sorted((CORPUS / "eval").iterdir())
    speech = {one.name: [read_audio(file) for file in sorted((one / "enroll").iterdir())] for one in people}
    both = {name: [0, 1] for name in speech}
    voices, clips = enrolled(bundle, speech, both), scenes.clips(CORPUS / "eval", "cross")
    short, door_db = [(who, clip[3 * RATE_HZ :]) for who, clip in clips], scenes.DOOR_SNRS_DB
    measure("3 s, 5 people", bundle, voices, short, 5, door_db, modes)
    measure("3 s, 5 people, quiet", bundle, voices, short, 5, (30,), modes)
    if not isinstance(bundle.background.mixture, SupervectorModel):
        return
    measure("3 s, 40 people", bundle, voices, short, 40, door_db, modes)
    by_person = {who: [clip for name, clip in clips if name == who] for who, _ in clips}
    long = [(who, np.concatenate(own[at : at + 5])) for who, own in by_person.items() for at in (0, 5) if own[at + 4 :]]
    measure("30 s, 5 people", bundle, voices, long, 5, (30, 20, 10), modes)

    later = [(who, clip[3 * RATE_HZ :]) for who, own in by_person.items() for clip in own[2:]]
    added = enrolled(bundle, {who: own[:2] for who, own in by_person.items()}, both)
    one_day = {key: voices[key] for key in added}
    two_days = {
        key: Voice(voices[key].mixture + more.mixture, voices[key].confirm + more.confirm)
        for key, more in added.items()
    }
    measure("enrolled on one day", bundle, one_day, later, 5, door_db, modes)
    measure("12 s added from another", bundle, two_days, later, 5, door_db, modes)

    accented = {one.name: read_audio(one / "00.opus") for one in sorted((CORPUS / "background").glob("so*"))[::3]}
    voices = enrolled(
        bundle, {name: [wave[: 17 * RATE_HZ]] for name, wave in accented.items()}, dict.fromkeys(accented, (0, 1))
    )
    tries = [(name, wave[at * RATE_HZ :][: 3 * RATE_HZ]) for name, wave in accented.items() for at in (17, 20, 23, 26)]
    measure("3 s, 5 people, accented", without(bundle, voices), voices, tries, 5, door_db, modes)


if __name__ == "__main__":
    main()
