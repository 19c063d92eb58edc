"""Visits in English, how often other talk starts an attempt, and the CPU that a visitor waits for.

python tools/bench_challenge.py
"""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
from corpus import CORPUS, YARDSTICK, yardstick

from edgesv import Home, read_audio
from edgesv.cli.progress import progress
from edgesv.parallel import in_parallel
from edgesv.units import RATE_HZ

scenes, visit = yardstick("scenes"), yardstick("visit")
TAKES, SLOT_SAMPLES = 10, RATE_HZ
MEMBERS = [visit.Speaker(folder) for folder in sorted((CORPUS / "words").iterdir())[:5]]
POSITIONS = list(scenes.sounds(min((CORPUS / "rooms").iterdir())).values())
NOISES = list(scenes.sounds(CORPUS / "noise").values())


def english_visits(work: Path) -> None:
    """The yardstick's visits, by the men of corpus/digits in households of two."""
    for name in ("noise", "rooms"):
        (work / name).symlink_to(CORPUS / name)
    for man in (CORPUS / "digits").iterdir():
        for digit in range(10):
            takes = [read_audio(file)[:SLOT_SAMPLES] for file in sorted(man.glob(f"{digit}_*"))[:TAKES]]
            slots = [np.pad(take, (0, SLOT_SAMPLES - len(take))) for take in takes]
            scenes.write(work / "words" / man.name / f"{digit}.flac", np.concatenate(slots))
    options = ["--corpus", work, "--household", "2", "--visits", "25", "--intrusions", "25"]
    subprocess.run([sys.executable, YARDSTICK / "visit.py", *options], check=True)


def household(path: Path, mixtures: bool = False) -> Home:
    """Five of corpus/words' speakers, with their digits and passphrases."""
    visit.enrol(path, MEMBERS, POSITIONS[0], Namespace(channel="plain", mixtures=mixtures))
    return Home(path)


def false_starts(home: Home) -> None:
    door, files = home.dialogue(), sorted(CORPUS.glob("eval/*/*/*"))

    def starts(at: int) -> tuple[int, float]:
        speech, rng = read_audio(files[at]), np.random.default_rng(at)
        door.reset()
        events = door.process(scenes.in_noise(speech, NOISES[at % len(NOISES)], rng.choice([30, 10]), rng))
        return sum(event.kind == "started" for event in events), len(speech) / RATE_HZ

    count, seconds = np.sum(list(in_parallel(starts, range(len(files)), "Other talk", progress)), axis=0)
    print(f"false starts: {count:.0f} in {seconds / 3600:.2f} h of corpus/eval's speech")


def last_word_cpu(home: Home) -> None:
    """From the end of the answer that was granted, as a share of one embedding of that answer."""
    door, model, rng = home.dialogue(), home.bundle().confirm_model, np.random.default_rng(0)
    process, blocks_s, answers, shares = door.process, [], [], []

    def timed(block: np.ndarray) -> list:
        start_s = time.process_time()
        events = process(block)
        blocks_s.append(time.process_time() - start_s)
        return events

    class Porch(visit.Porch):
        def sound(self, wave: np.ndarray, at_s: float) -> float:
            answers.append((wave, end_s := super().sound(wave, at_s)))
            return end_s

    door.process = timed
    for member in MEMBERS * 12:
        blocks_s.clear()
        noise, taps = NOISES[rng.integers(len(NOISES))], POSITIONS[rng.integers(len(POSITIONS))]
        porch = Porch(noise, rng.choice(visit.VISIT_SNRS_DB), taps, rng)
        phrase, answer = (
            partial(member.say, member.phrase, visit.TRIED, rng),
            partial(member.answer, manner="", rng=rng),
        )
        if visit.visit(door, porch, phrase, answer, True, "plain", rng).opened_for:
            (wave, end_s), start_s = answers[-2], time.process_time()  # the last sound is the door's tune
            model.embed_samples(wave)
            shares.append(sum(blocks_s[int(end_s * RATE_HZ) // visit.BLOCK :]) / (time.process_time() - start_s))
    print(
        f"CPU after the last word, in embeddings: median {np.median(shares):.2f}, mean {np.mean(shares):.2f}, "
        f"at most half in {np.mean(np.array(shares) <= 0.5):.0%} of {len(shares)} grants"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        english_visits(Path(folder))
        false_starts(home := household(Path(folder, "home")))
        last_word_cpu(home)
