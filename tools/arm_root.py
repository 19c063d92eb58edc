"""What the Arm checks share: Debian's arm64 packages, and edgesv's aarch64 wheels."""

import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
SUITE, PYTHON = "bookworm", "3.11"
AARCH64 = [
    *("--platform", "manylinux_2_28_aarch64", "--platform", "manylinux2014_aarch64"),
    *("--python-version", PYTHON, "--only-binary=:all:"),
]


def call(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def pip(*words: object) -> None:
    call(sys.executable, "-m", "pip", "--quiet", *words)


def edgesv_wheel(folder: Path) -> str:
    """As a requirement, with the extras of a door that also serves."""
    pip("wheel", "--no-deps", "--wheel-dir", folder, PROJECT)
    return f"{next(folder.glob('edgesv-*.whl'))}[confirm,door,serve]"


def bootstrap(root: Path, packages: str) -> None:
    """debootstrap's first stage, which runs no Arm program. It deletes nothing."""
    if root.exists() and any(root.iterdir()):
        sys.exit(f"{root}: not empty, and not finished by this tool; choose a new folder")
    mirror = call("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Codename: {SUITE}").split()[:1]
    call("debootstrap", "--foreign", "--arch=arm64", "--variant=minbase", f"--include={packages}", SUITE, root, *mirror)
