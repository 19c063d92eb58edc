from pathlib import Path

import click

from edgesv.cli.options import FILE, home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.store.backup import restore_backup
from edgesv.store.home import Home


@click.command("restore")
@click.argument("file", type=FILE)
@click.option("--replace", is_flag=True, help="Put it in place of an existing home, which is moved aside.")
@home_option
@json_option
def command(file: Path, replace: bool, home: Home, as_json: bool) -> None:
    """Make a home from a backup. The whole file is checked before anything changes."""
    old = restore_backup(home, file, replace)
    if as_json:
        emit({"home": str(home.path), "old_home": old})
    else:
        say(f"Restored {home.path}." + (f" The old home is at {old}; delete it when you are sure." if old else ""))
