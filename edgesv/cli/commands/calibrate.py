from pathlib import Path

import click

from edgesv.audio.files import recordings_among
from edgesv.cli.options import PERCENT, home_option, json_option
from edgesv.cli.output import Failures, emit, say, warn
from edgesv.cli.progress import progress
from edgesv.store.creation import with_false_accept_percent
from edgesv.store.files import write_private
from edgesv.store.home import Home
from edgesv.train.site import Strangers, fit_site


@click.command("calibrate")
@click.argument("recordings", metavar="AUDIO_OR_DIR...", nargs=-1, required=True, type=Path)
@click.option("--false-accept-percent", type=PERCENT, help="Of strangers' tries (default: the home's setting).")
@home_option
@json_option
def command(recordings: tuple[Path, ...], false_accept_percent: float | None, home: Home, as_json: bool) -> None:
    """Set the threshold from recordings, made at this door, of many people who are not enrolled.

    Each utterance is one try. A rate of 1% needs 300 of them, and 0.1% needs 3,000.
    A handful of people can raise the threshold, but not lower it.
    """
    bundle, failures, configured = home.bundle(), Failures(), home.config().false_accept_percent
    percent = false_accept_percent or configured
    strangers = Strangers(bundle, recordings_among(recordings), progress)
    for problem in strangers.problems:
        failures.add(problem)
    fit = fit_site(bundle, strangers, percent / 100)
    write_private(home.site_file, fit.site.to_bytes())
    if fit.too_few_voices:
        warn("these sound like a handful of people, who cannot lower a threshold; record 30 or more")
    if percent != configured:
        write_private(home.config_file, with_false_accept_percent(home.config_file.read_bytes(), percent))
    if as_json:
        emit({"tries": fit.tries, "false_accept_percent": percent, "too_few_voices": fit.too_few_voices})
    else:
        say(f"Set for {percent:g}% of strangers' tries, from {fit.tries} tries. Restart the daemon to use it.")
    failures.exit()
