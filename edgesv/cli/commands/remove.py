import sys

import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, plain, say
from edgesv.store.home import Home


@click.command("remove")
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@home_option
@json_option
def command(name: str, yes: bool, home: Home, as_json: bool) -> None:
    """Erase a person's voiceprint, words and clips, and take their name out of the log. Backups are not touched."""
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("erasing cannot be undone; add --yes")
        click.confirm(f"Erase {plain(name)} for good?", abort=True, err=True)
    home.remove(name)
    emit({"removed": name}) if as_json else say(f"Erased {name}.")
