import ast
import re
import subprocess
import sys

import pytest
from helpers import ROOT

PACKAGE = ROOT / "edgesv"
DATA_FOLDERS = {"data", "firmware_profiles", "systemd", "__pycache__"}
# The design page's table is the one list of layers, lowest first.
LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "design.md").read_text(), re.MULTILINE)
OFFLINE = {"train", "evaluate", "export"}


def imported_folders(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file}: a relative import hides its layer"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (path[1] for path in paths if path[0] == "edgesv" and len(path) > 1)


def violations(package):
    found = [f"{one.name} is no layer" for one in package.iterdir() if one.is_dir() and one.name not in DATA_FOLDERS]
    found = [problem for problem in found if problem.split()[0] not in LAYERS]
    for file in package.rglob("*.py"):
        layer = file.relative_to(package).parts[0]
        if layer in ("__init__.py", "__main__.py"):
            continue
        below = set(LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else [])
        barred = set(LAYERS) - below | (OFFLINE if layer == "door" else set())
        found += [f"{file.name} imports {name}" for name in imported_folders(file) if name in barred]
    return found


def test_imports_run_one_way():
    assert all((PACKAGE / layer).is_dir() for layer in LAYERS)
    assert violations(PACKAGE) == []


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        ("misc/a.py", "", "misc is no layer"),
        ("gmm/a.py", "import edgesv.door.policy", "a.py imports door"),
        ("door/gpio/a.py", "def f():\n    from edgesv import train", "a.py imports train"),
        ("a.py", "from edgesv.gmm.em import fit_gmm", "a.py imports gmm"),
    ],
)
def test_an_unknown_folder_or_an_upward_import_is_caught(tmp_path, path, text, problem):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(text)
    assert violations(tmp_path) == [problem]


def test_every_name_in_the_manual_can_be_imported():
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
    names = set(re.findall(r"(?<![\w/])edgesv(?:\.\w+)+", manual)) - {"edgesv.service"}
    assert {"edgesv.enroll", "edgesv.door.fake_pins.FakePins"} <= names
    check = "import pkgutil, sys; assert all(callable(pkgutil.resolve_name(name)) for name in sys.argv[1:])"
    subprocess.run([sys.executable, "-c", check, *names], check=True)
