"""How long guided enrolment takes, and the household's commands at 50 and 500 people. It needs GNU time.

python tools/bench_enrolment.py
"""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench_scale import PEOPLE, grown
from corpus import CAMPPLUS, CORPUS, timed
from door_scenes import HISS, ROOMS, scenes, visit
from rich.console import Console

from edgesv import create_home, enroll
from edgesv.cli import lessons
from edgesv.cli.guide import TALK_BEFORE_DIGITS_S, Guide
from edgesv.enrolment.sessions import prepare_session, store_session
from edgesv.enrolment.speech import Found
from edgesv.units import RATE_HZ, Floats

BLOCK_SAMPLES, READING_S, PROMPT_S, DIGIT_PAUSE_S = 1280, 1.0, 2.0, (0.25, 0.5)


class Visitor:
    """Does what the screen says, after a second to read it."""

    def __init__(self, folder: Path) -> None:
        self.screen, self.heard_s = io.StringIO(), 0.0
        self._speaker, self._rng, self._is_trying = visit.Speaker(folder), np.random.default_rng(0), False

    def _said(self, line: str) -> Floats | None:
        speaker, rng = self._speaker, self._rng
        self._is_trying |= line.startswith("Now try")
        if line.startswith("Tell of"):
            return speaker.say(rng.choice(speaker.others, 90), range(10), rng)
        if "your passphrase" in line.lower():
            return speaker.say(speaker.phrase, range(10), rng)
        if not line.startswith("Say"):
            return np.zeros(0) if line.startswith("Thank") else None
        digits = [speaker.say([digit], range(10), rng) for digit in line.split()[1:]]
        said = np.concatenate([np.pad(one, (0, round(rng.uniform(*DIGIT_PAUSE_S) * RATE_HZ))) for one in digits])
        return np.pad(said, (round((PROMPT_S - READING_S) * RATE_HZ) * self._is_trying, 0))

    def blocks(self) -> Iterator[Floats]:
        seen, air = 0, np.zeros(0)
        while True:
            lines = self.screen.getvalue().splitlines()
            if len(lines) > seen and (said := self._said(lines[-1])) is not None:
                placed = scenes.in_room(said, ROOMS[0][0]) if len(said) else said
                air = np.pad(0.5 * placed / np.abs(placed).max(initial=1e-9), (round(READING_S * RATE_HZ), 0))
            seen, block, air = len(lines), air[:BLOCK_SAMPLES], air[BLOCK_SAMPLES:]
            self.heard_s += BLOCK_SAMPLES / RATE_HZ
            hiss = 5e-4 * self._rng.standard_normal(BLOCK_SAMPLES)
            yield (np.pad(block, (0, BLOCK_SAMPLES - len(block))) + hiss).astype(np.float32)


def guided(work: Path) -> None:
    for folder in sorted((CORPUS / "words").iterdir())[::3]:
        home, visitor, name = create_home(work / folder.name, confirm_model=CAMPPLUS), Visitor(folder), folder.name
        guide = Guide(bundle := home.bundle(), visitor.blocks(), Console(file=visitor.screen, width=200))
        with home.people() as people:
            session = prepare_session(bundle, [Found("", one) for one in guide.speech(TALK_BEFORE_DIGITS_S)])
            store_session(people, name, session, "refuse", None)
            lessons.teach_passphrase(guide, bundle := home.bundle(), people, name)
            lessons.teach_digits(guide, bundle, people, name, keep_recording=False)
        taught_s, opened = visitor.heard_s, guide.attempt(home.dialogue(), lambda _: None)
        print(f"{name}: taught in {taught_s:.0f} s, tried by {visitor.heard_s:.0f} s, opened for {opened}", flush=True)


def memos(work: Path) -> list[Path]:
    """A guest's talk, passphrase and counting, and someone else's ten digits."""
    guest, other = (visit.Speaker(folder) for folder in sorted((CORPUS / "words").iterdir())[:2])
    rng = np.random.default_rng(0)
    runs = [
        [guest.say(rng.choice(guest.others, 48), range(10), rng)],
        [np.pad(guest.say(guest.phrase, [take], rng), (0, RATE_HZ)) for take in range(3)],
        [guest.say([digit], [take], rng) for take in range(3) for digit in range(10)],
        [other.say([digit], [0], rng) for digit in range(10)],
    ]
    spoken = (np.concatenate([np.pad(one, (0, RATE_HZ // 2)) for one in run]) for run in runs)
    return [scenes.write(work / f"{at}.wav", scenes.in_noise(one, HISS, 45, rng)) for at, one in enumerate(spoken)]


def commands(work: Path) -> None:
    talk, phrase, counting, prompts = memos(work)
    for count in (50, 500):
        enroll(
            one := create_home(work / f"one{count}"),
            "p0",
            sorted((PEOPLE[0] / "enroll").iterdir()),
            keep_recordings=True,
        )
        home = grown(one, work / f"home{count}", count, 2000 * count)
        for words in (
            ("edgesv", "why", "p3"),
            ("edgesv", "rename", "p3", "q"),
            ("edgesv", "access", "q", "--more-time"),
            ("edgesv", "remove", "q", "--recordings-only", "--yes"),
            ("edgesv-train", "enroll", "guest", talk, "--passphrase", phrase, "--counting", counting),
            ("edgesv-train", "prompts", prompts),
            ("edgesv-train", "rebuild", "--profile", "paper", "--go-on"),
        ):
            print(count, *words[1:3], timed(*words, "--home", home.path), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        guided(Path(scratch))
        commands(Path(scratch))
