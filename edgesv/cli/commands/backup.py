from pathlib import Path

import click

from edgesv.cli.options import FILE, home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.store.backup import write_backup
from edgesv.store.home import Home


@click.command("backup")
@click.argument("file", type=FILE)
@home_option
@json_option
def command(file: Path, home: Home, as_json: bool) -> None:
    """Write the whole home to one file, even while the daemon runs. It holds voiceprints, so keep it private."""
    write_backup(home, file)
    emit({"file": str(file)}) if as_json else say(f"Wrote {file}.")
