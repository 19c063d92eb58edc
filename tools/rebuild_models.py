"""Rebuild the shipped background models from corpus/background, seeded. It takes about 8 minutes on two cores.

python tools/rebuild_models.py
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from corpus import CAMPPLUS, CORPUS

from edgesv.store.background import Background
from edgesv.store.creation import DATA

# `background` calibrates at simulated doors, where everyone speaks from exactly the same spot. These few numbers move
# its thresholds to where strangers really land in measured rooms and recorded noise (bench_strangers.py checks them).
SHIFTS = {"default": -0.037, "paper": 0.0}
CONFIRM_SHIFT = -0.046


def ship(profile: str, trained: Path) -> None:
    model = Background.from_bytes(trained.read_bytes(), trained)
    model = replace(model, calibration=model.calibration.shifted(SHIFTS[profile]))
    if model.confirm and model.confirm.calibration:
        model = replace(
            model, confirm=replace(model.confirm, calibration=model.confirm.calibration.shifted(CONFIRM_SHIFT))
        )
    (DATA / f"{profile}.npz").write_bytes(model.to_bytes())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for profile, options in (("paper", []), ("default", ["--confirm-model", CAMPPLUS])):
            trained, train = Path(folder, f"{profile}.npz"), Path(sys.executable).with_name("edgesv-train")
            command = [train, "background", CORPUS / "background", "--profile", profile, "--out", trained, *options]
            subprocess.run(command, check=True)
            ship(profile, trained)


if __name__ == "__main__":
    main()
