import re

from helpers import ROOT

ORDER = ["audio", "features", "models", "verify", "graph", "home", "train", "report", "door", "cli"]


def test_imports_run_one_way():
    for layer in ORDER:
        allowed = set(ORDER[: ORDER.index(layer) + 1]) - ({"train", "report"} if layer == "door" else set())
        for file in (ROOT / "edgesv" / layer).rglob("*.py"):
            assert set(re.findall(r"from edgesv\.(\w+)", file.read_text())) & set(ORDER) <= allowed, file
