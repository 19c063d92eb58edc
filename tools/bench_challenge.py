"""Visits in English, and how often other talk starts an attempt.

python tools/bench_challenge.py
"""

import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
from corpus import CORPUS, YARDSTICK, yardstick

from edgesv import Home, read_audio
from edgesv.cli.progress import progress
from edgesv.parallel import in_parallel
from edgesv.units import RATE_HZ

scenes, visit = yardstick("scenes"), yardstick("visit")
TAKES, SLOT_SAMPLES = 10, RATE_HZ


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


def household(path: Path) -> Home:
    """Five of corpus/words' speakers, with their digits and passphrases."""
    members = [visit.Speaker(folder) for folder in sorted((CORPUS / "words").iterdir())[:5]]
    taps = next(iter(scenes.sounds(min((CORPUS / "rooms").iterdir())).values()))
    visit.enrol(path, members, taps, Namespace(channel="plain", mixtures=False))
    return Home(path)


def false_starts(home: Home) -> None:
    door, noises = home.dialogue(), list(scenes.sounds(CORPUS / "noise").values())
    files = sorted(CORPUS.glob("eval/*/*/*"))

    def starts(at: int) -> tuple[int, float]:
        speech, rng = read_audio(files[at]), np.random.default_rng(at)
        door.reset()
        events = door.process(scenes.in_noise(speech, noises[at % len(noises)], rng.choice([30, 10]), rng))
        return sum(event.kind == "started" for event in events), len(speech) / RATE_HZ

    count, seconds = np.sum(list(in_parallel(starts, range(len(files)), "Other talk", progress)), axis=0)
    print(f"false starts: {count:.0f} in {seconds / 3600:.2f} h of corpus/eval's speech")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        english_visits(Path(folder))
        false_starts(household(Path(folder, "home")))
