"""Store small homes of today's format in tests/store/formats, made from synthetic voices. It needs espeak-ng.

python tools/make_format_fixtures.py VERSION

Run it once for each new format version, and never remake an old one: later releases must open what is there.
"""

import json
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.append(str(TESTS))

from corpus import SENTENCES
from helpers import demo, hiss, rows, run, scene, write

from edgesv import create_home, enroll
from edgesv.evaluate.synthetic import teach
from edgesv.store.log import Entry

PROFILES = {"supervector": "extends: default\nmixture: {components: 4}", "likelihood": "extends: paper"}


def make(method: str, work: Path, out: Path) -> None:
    (profile := work / f"{method}.yaml").write_text(PROFILES[method])
    background = work / f"{method}.npz"
    run("edgesv-train", "background", work / "voices", "--profile", profile, "--out", background)
    home = create_home(work / method, profile, background=background)
    for name, voice in (("ann", "voice-a"), ("李雷", "voice-b")):
        enroll(home, name, [demo(voice)], consent_date=date(2027, 1, 1))
    run("edgesv", "access", "ann", "--more-time", "--from", "2027-01-01", home=home)
    teach(home, "ann", [demo("voice-a")[:48000]] * 2)
    run("edgesv-train", "noise", write(work / "noise.wav", hiss(5)), home=home)
    run("edgesv", "access", "李雷", "--hours", "mon-fri 08:00-17:30", "--until", "2030-01-01", home=home)
    with home.log() as log:
        log.append(Entry("unlock", "the voice matches", "ann", "accept", 0.5, 0.25, 12.0, "1f", "model", time_s=1.8e9))
    out.mkdir(parents=True)
    run("edgesv", "backup", out / "backup.zip", home=home)
    run("edgesv-train", "export", out / "export.npz", home=home)
    expected = {verb: rows(run("edgesv", verb, "--json", home=home)) for verb in ("people", "log")}
    expected["scores"] = home.bundle().score([scene(2, demo("member"), 1.5)])
    (out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for variant in [f"{sex}{number}" for sex in "mf" for number in range(1, 6)]:
            (speaker := work / "voices" / variant).mkdir(parents=True)
            subprocess.run(
                ["espeak-ng", "-v", f"en+{variant}", "-w", speaker / "a.wav", " ".join(SENTENCES[:3])], check=True
            )
        for method in PROFILES:
            make(method, work, TESTS / "store" / "formats" / f"v{sys.argv[1]}-{method}")


if __name__ == "__main__":
    main()
