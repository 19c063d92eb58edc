"""Where the tools find real speech, and what they share."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from scipy.stats import beta

SHARED = Path(os.environ.get("EDGESV_SHARED", Path(__file__).resolve().parents[2] / "shared"))
CORPUS, YARDSTICK = SHARED / "corpus", SHARED / "yardstick"
CAMPPLUS = YARDSTICK / "campplus.onnx"
SENTENCES = (
    "The kettle had just boiled when somebody knocked at the kitchen door.",
    "Seven yellow buses waited in the rain outside the old railway station.",
    "I usually buy bread, cheese and a few oranges on my way home.",
    "Would you please switch off the garden lights before you go to bed?",
    "Our neighbour's dog chased a pigeon through the park on Thursday morning.",
    "Four, nine, two, seven. Five, zero, eight, three. Six, one, nine, four.",
    "It is a pleasure to walk along the shore when the weather is fine.",
    "They thought the journey would take an hour, but the bridge was closed.",
    "Put the blue jacket by the window, and bring me a glass of water.",
)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # also for the peer


def yardstick(module: str) -> ModuleType:
    sys.path.append(str(YARDSTICK))
    return import_module(module)


def share(count: int, total: int) -> str:
    """With its exact 95% bounds, which take the trials as independent."""
    low = beta.ppf(0.025, count, total - count + 1) if count else 0
    high = beta.ppf(0.975, count + 1, total - count) if count < total else 1
    return f"{count} of {total} ({100 * count / total:.2f}%; {100 * low:.2f} to {100 * high:.2f})"


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s ({self.cpu_s:.2f} s of CPU, {self.peak_mib:.0f} MiB)"


def program(name: str) -> list[object]:
    return [sys.executable, YARDSTICK / "peer.py"] if name == "peer" else [Path(sys.executable).with_name(name)]


def timed(name: str, *words: object) -> Usage:
    """Run edgesv, edgesv-train, python or the peer under GNU time."""
    command = ["/usr/bin/time", "-f", "%e %U %S %M", *program(name), *words]
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    wall_s, user_s, system_s, peak_kib = map(float, done.stderr.split()[-4:])
    return Usage(wall_s, user_s + system_s, peak_kib / 1024)
