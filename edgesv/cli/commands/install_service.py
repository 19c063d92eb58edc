import os
import subprocess
from pathlib import Path

import click

from edgesv.cli.options import home_option
from edgesv.cli.output import say, warn
from edgesv.door.system.service import UNIT, unit_files
from edgesv.errors import EdgesvError
from edgesv.store.home import Home

UNITS = Path("/etc/systemd/system")


def _run(command: list[str], text: str = "") -> None:
    if subprocess.run(command, input=text, text=True, check=False).returncode:
        raise EdgesvError(f"`{' '.join(command)}` failed; `journalctl -u edgesv` may say why")


@click.command("install-service")
@click.option("--to", type=click.Path(file_okay=False, path_type=Path), help="Only write the files, into this folder.")
@home_option
def command(to: Path | None, home: Home) -> None:
    """Install, enable and start the systemd service for this home. Run it as yourself: it calls sudo."""
    sudo = [] if to or os.geteuid() == 0 else ["sudo"]
    if home.require().path.stat().st_uid == 0:
        warn("this home belongs to root, so the service will run as root; a home of an ordinary user is safer")
    for name, text in unit_files(home).items():
        _run([*sudo, "install", "-D", "-m", "644", "--", "/dev/stdin", str((to or UNITS) / name)], text)
    if to:
        say(f"Wrote {to / UNIT.name}.")
        return
    for words in (["daemon-reload"], ["enable", UNIT.name], ["restart", UNIT.name]):
        _run([*sudo, "systemctl", *words])
    say("The door is running. See `edgesv status` and `edgesv log --follow`.")
