"""Time the commands and the API at the usual size and ten times it, and endless talk beside the peer.

python tools/bench_scale.py      # needs GNU time, and the yardstick's requirements
"""

import shutil
import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import soundfile
from corpus import CAMPPLUS, CORPUS, timed, yardstick

from edgesv import Home, create_home, read_audio
from edgesv.units import RATE_HZ

scenes = yardstick("scenes")
PEOPLE = sorted((CORPUS / "eval").iterdir())
API = "import sys, edgesv as e; list(e.Home(sys.argv[1]).verifier().decisions(e.stream_audio(sys.argv[2])))"


def enrolment_folder(work: Path, count: int) -> Path:
    (folder := work / f"enrol{count}").mkdir()
    for at in range(count):
        (folder / f"p{at}").symlink_to(PEOPLE[at] / "enroll")
    return folder


def grown(home: Home, path: Path, people: int, log_rows: int = 0) -> Home:
    """A copy of a home, with its people repeated under new names."""
    copy = Home(shutil.copytree(home.path, path))
    with copy.people() as stored:
        models = [model for person in stored.all() for model in stored.models_of(person.name)]
        for at in range(len(models), people):
            stored.create(f"p{at}", [models[at % len(models)]], date.today())
    now_s = time.time()
    rows = (
        (("unlock", "refused")[at % 2], "why", f"p{at % people}", "accept", 0.5, 0.2, 12, "1f", "m", 0, now_s)
        for at in range(log_rows)
    )
    with copy.log() as log, log.transaction() as connection:
        connection.executemany(f"INSERT INTO entries VALUES ({'?, ' * 11} NULL, NULL, NULL, NULL)", rows)
    return copy


def day_file(path: Path, hours: float) -> Path:
    day = scenes.day_at_the_door(CORPUS, [one.name for one in PEOPLE[:5]], 20, np.random.default_rng(8))
    with soundfile.SoundFile(path, "w", RATE_HZ, 1) as file:
        for _ in range(round(3 * hours)):
            file.write(day)
    return path


def commands(work: Path, base: Home, people: int, hours: int, log_rows: int) -> dict[str, object]:
    home, audio = grown(base, work / f"home{people}", people, log_rows), day_file(work / "audio.wav", hours)
    speech, backup, export = PEOPLE[51] / "enroll", work / f"backup{people}", work / f"export{people}"
    calls = [
        ("edgesv", "score", audio),
        ("edgesv", "replay", audio),
        ("edgesv", "run", "--dry-run", "--input", audio),
        ("edgesv", "people"),
        ("edgesv", "status"),
        ("edgesv", "log"),
        ("edgesv", "log", "--person", "p3"),
        ("edgesv", "log", "--event", "forced_open"),
        ("edgesv", "log", "--json"),
        ("edgesv", "access", "p3", "--suspend"),
        ("edgesv", "clear-lockout"),
        ("edgesv", "relock"),
        ("edgesv", "remove", "p4", "--yes"),
        ("edgesv-train", "enroll", "new", speech),
        ("edgesv-train", "export", export.with_suffix(".npz")),
        ("edgesv-train", "export", export.with_suffix(".onnx")),
        ("edgesv", "backup", backup),
    ]
    found: dict[str, object] = {}
    for call in calls:
        label = " ".join(word if isinstance(word, str) else word.suffix for word in call[1:])
        found[label] = timed(*call, "--home", home.path)
    found["restore"] = timed("edgesv", "restore", backup, "--home", work / f"restored{people}")
    found["API"] = timed("python", "-c", API, home.path, audio)
    return found


def endless_talk(work: Path, five: Path) -> None:
    clips = sorted(CORPUS.glob("eval/*/cross/*"))
    files = {"strangers": clips[50:150], "members": clips[:50] * 2}
    home = create_home(work / "confirm", confirm_model=CAMPPLUS)
    homes = {"edgesv": home.path, "peer": work / "peer"}
    print("enrol 5 with the confirm model:", timed("edgesv-train", "enroll", "--from-dir", five, "--home", home.path))
    print("enrol 5, the peer:", timed("peer", "enroll", "--from-dir", five, "--home", homes["peer"]))
    for label, own in files.items():
        rng = np.random.default_rng(0)
        talk = scenes.in_noise(np.concatenate([read_audio(file) for file in own]), scenes.hiss(rng), 25, rng)
        paths = scenes.write(work / "second.wav", talk[:RATE_HZ]), scenes.write(work / "talk.wav", talk)
        for name, path in homes.items():
            start, whole = (timed(name, "replay", "--home", path, file) for file in paths)
            cost = 1000 * (whole.cpu_s - start.cpu_s) * RATE_HZ / len(talk)
            print(f"{label} talking without a pause, {name}: {cost:.2f} ms/s, {whole.peak_mib:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        small, base, five = create_home(work / "five"), create_home(work / "base"), enrolment_folder(work, 5)
        print("enrol 5:", timed("edgesv-train", "enroll", "--from-dir", five, "--home", small.path))
        print(
            "enrol 50:", timed("edgesv-train", "enroll", "--from-dir", enrolment_folder(work, 50), "--home", base.path)
        )
        audio = day_file(work / "audio.wav", 1 / 3)
        for count, home in ((5, small), (100, grown(base, work / "hundred", 100))):
            print(f"replay 20 minutes, {count} people:", timed("edgesv", "replay", audio, "--home", home.path))
        endless_talk(work, five)
        usual, tenfold = commands(work, base, 50, 1, 100_000), commands(work, base, 500, 10, 1_000_000)
        for label in usual:
            print(f"{label} | {usual[label]} | {tenfold[label]}")


if __name__ == "__main__":
    main()
