"""Where the tools find real speech, and what they share."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from scipy.stats import beta

SHARED = Path(os.environ.get("EDGESV_SHARED", Path(__file__).resolve().parents[2] / "shared"))
CORPUS, YARDSTICK = SHARED / "corpus", SHARED / "yardstick"
CAMPPLUS = YARDSTICK / "campplus.onnx"

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # also for the peer


def yardstick(module: str) -> ModuleType:
    sys.path.append(str(YARDSTICK))
    return import_module(module)


def share(count: int, total: int) -> str:
    """With its exact 95% bounds, which take the trials as independent."""
    low = beta.ppf(0.025, count, total - count + 1) if count else 0
    high = beta.ppf(0.975, count + 1, total - count) if count < total else 1
    return f"{count} of {total} ({100 * count / total:.2f}%; {100 * low:.2f} to {100 * high:.2f})"
