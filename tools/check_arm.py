"""Replay streams with the aarch64 wheels under qemu, and compare the decisions with this machine's.

    sudo python tools/check_arm.py [ROOT]     # needs debootstrap and qemu-user-static; ROOT is kept for the next run

Emulation proves results, not speed.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from arm_root import AARCH64, PYTHON, bootstrap, call, edgesv_wheel, pip
from corpus import CAMPPLUS, CORPUS, program, yardstick

from edgesv import create_home, enroll, read_audio

# onnxruntime crashes if it reads the host's x86 description instead.
CPUINFO = """processor\t: 0
BogoMIPS\t: 108.00
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def make_root(root: Path) -> None:
    if (root / "proc" / "cpuinfo").is_file() and not (root / "proc").is_symlink():
        return
    bootstrap(root, "python3")
    with tempfile.TemporaryDirectory() as folder:  # the second stage would have to run Arm programs, so only unpack
        for package in (root / "var/cache/apt/archives").glob("*.deb"):
            call("dpkg-deb", "--extract", package, folder)
        call("cp", "-a", "--no-clobber", f"{folder}/usr", root)
        call("cp", "-a", "--no-clobber", f"{folder}/lib/.", root / "lib/")
    proc = root / "proc"
    proc.unlink() if proc.is_symlink() else shutil.rmtree(proc)
    proc.mkdir()
    (proc / "cpuinfo").write_text(CPUINFO)


def install_wheels(work: Path) -> Path:
    pip("install", *AARCH64, "--target", work / "site", edgesv_wheel(work))
    return work / "site"


def stream(path: Path, names: list[str]) -> Path:
    scenes, rng = yardstick("scenes"), np.random.default_rng(0)
    noise = read_audio(CORPUS / "noise" / "street.flac")
    clips = [read_audio(CORPUS / "eval" / name / "same" / "00.flac") for name in names]
    return scenes.write(path, np.concatenate([scenes.in_noise(clip, noise, 20, rng) for clip in clips]))


def main() -> None:
    root = Path(sys.argv[1] if sys.argv[1:] else Path(tempfile.gettempdir(), "edgesv-arm64"))
    make_root(root)
    with tempfile.TemporaryDirectory() as folder:
        work, members = Path(folder), ["ls116", "ls84"]
        qemu = ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root, "-E", f"PYTHONPATH={install_wheels(work)}"]
        arm = [*qemu, "-E", f"PYTHONHOME={root}/usr", root / f"usr/bin/python{PYTHON}", "-P", "-m", "edgesv"]
        audio = stream(work / "stream.wav", [*members, "ls652"])
        for label, profile, confirm in (
            ("mixtures", "default", None),
            ("paper", "paper", None),
            ("confirm", "default", CAMPPLUS),
        ):
            home = create_home(work / label, profile, confirm)
            for name in members:
                enroll(home, name, sorted((CORPUS / "eval" / name / "enroll").iterdir()))
            outputs = (
                call(*edgesv, "replay", audio, "--json", "--home", home.path) for edgesv in (program("edgesv"), arm)
            )
            here, there = ([json.loads(line) for line in output.splitlines()] for output in outputs)
            verdicts = [[(row["end_s"], row["outcome"], row["speaker"]) for row in rows] for rows in (here, there)]
            if verdicts[0] != verdicts[1] or len(here) < 3:
                sys.exit(f"{label}: the decisions differ: {verdicts}")
            gap = max(
                abs((ours["score"] or 0) - (theirs["score"] or 0)) for ours, theirs in zip(here, there, strict=True)
            )
            shown = [row["speaker"] or row["outcome"] for row in there]
            print(f"{label}: the same on aarch64: {shown}; scores within {gap:.0e}")


if __name__ == "__main__":
    main()
