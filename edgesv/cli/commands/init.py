from pathlib import Path

import click

from edgesv.cli.options import FILE, background_option, confirm_option, home_option, json_option, profile_option
from edgesv.cli.output import emit, say, warn
from edgesv.cli.progress import downloaded
from edgesv.export.npz import create_home_from_export
from edgesv.store.creation import UNCALIBRATED_WARNING, create_home
from edgesv.store.home import Home
from edgesv.store.site import Site


@click.command("init")
@profile_option
@confirm_option
@background_option
@click.option("--from", "export", type=FILE, help="Take the profile, models and people from an exported npz.")
@home_option
@json_option
def command(
    profile: str, confirm_model: str | None, background: Path | None, export: Path | None, home: Home, as_json: bool
) -> None:
    """Make a home. With no options it uses mixtures only, and needs no network."""
    if export and (background or profile != "default"):
        raise click.UsageError("--from brings its own profile and background model")
    if export:
        create_home_from_export(home, export, confirm_model, downloaded)
    else:
        create_home(home.path, profile, confirm_model, background, downloaded)
    site = Site.from_bytes(home.site_file.read_bytes(), home.background_file.read_bytes(), home.site_file)
    if site.confirm and not site.confirm.calibration:
        warn(UNCALIBRATED_WARNING)
    if as_json:
        emit({"home": str(home.path), "confirm_model": bool(site.confirm)})
        return
    say(f"Made {home.path}, with {'a confirm model' if site.confirm else 'mixtures only'}.")
    say(f"Settings are in {home.config_file}. Next: {'edgesv doctor' if export else 'edgesv-train enroll NAME'}")
