import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.store.home import Home


@click.command("rename")
@click.argument("old")
@click.argument("new")
@home_option
@json_option
def command(old: str, new: str, home: Home, as_json: bool) -> None:
    """Change a person's name, in the log too. Automations that report their presence need the new name."""
    home.rename(old, new)
    emit({"old": old, "new": new}) if as_json else say(f"{old} is now {new}.")
