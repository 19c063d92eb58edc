"""The models and people that a command verifies against."""

from pathlib import Path

from edgesv.cli.output import warn
from edgesv.export.npz import load_export
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home


def chosen_bundle(export: Path | None, home: Home) -> Bundle:
    """It names whoever is left out."""
    bundle = load_export(export) if export else home.bundle()
    for damage in bundle.damage:
        warn(f"{damage.name}: {damage.text}")
    return bundle
