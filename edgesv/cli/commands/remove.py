import sys

import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, plain, say
from edgesv.store.home import Home


@click.command("remove")
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--recordings-only", is_flag=True, help="Erase only the recordings kept from their enrolment.")
@home_option
@json_option
def command(name: str, yes: bool, recordings_only: bool, home: Home, as_json: bool) -> None:
    """Erase a person's voiceprint, words, recordings and clips, and their name from the log. Backups stay."""
    what = f"the recordings of {name}" if recordings_only else name
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("erasing cannot be undone; add --yes")
        click.confirm(f"Erase {plain(what)} for good?", abort=True, err=True)
    if recordings_only:
        home.remove_recordings(name)
    else:
        home.remove(name)
    emit({"removed": what}) if as_json else say(f"Erased {what}.")
