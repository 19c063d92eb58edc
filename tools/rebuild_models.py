"""Rebuild the shipped background models and CAM++'s fit, seeded. It takes about an hour on two cores.

python tools/rebuild_models.py [default] [paper]
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import soundfile
from corpus import CAMPPLUS, CORPUS

from edgesv.audio.files import read_audio
from edgesv.cli.progress import progress
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.store.background import Background
from edgesv.store.confirm_fit import CAMPPLUS_FILE
from edgesv.store.profile import load_profile
from edgesv.store.shipped import DATA
from edgesv.train.background import train_background
from edgesv.units import RATE_HZ


def write_sessions(folder: Path) -> Path:
    """No background speaker was recorded twice, so the scores' weights come from every other evaluation speaker.

    The benchmarks try the first three seconds of each clip. These are the rest.
    """
    for cross in sorted(CORPUS.glob("eval/*/cross"))[::2]:
        own = folder / cross.parent.name
        shutil.copytree(cross.parent / "enroll", own / "enroll", copy_function=shutil.copyfile)
        (own / "enroll").chmod(0o700)
        for clip in sorted(cross.iterdir()):
            soundfile.write(own / f"{clip.stem}.wav", read_audio(clip)[3 * RATE_HZ :], RATE_HZ)
    return folder


def ship(profile: str, model: Background) -> None:
    if model.confirm:
        CAMPPLUS_FILE.write_bytes(model.confirm.to_bytes())
    (DATA / f"{profile}.npz").write_bytes(replace(model, confirm=None).to_bytes())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sessions = write_sessions(Path(folder))
        for profile in sys.argv[1:] or ("paper", "default"):
            confirm = EmbeddingModel(CAMPPLUS) if profile == "default" else None
            ship(
                profile, train_background(CORPUS / "background", load_profile(profile), confirm, 0, progress, sessions)
            )


if __name__ == "__main__":
    main()
