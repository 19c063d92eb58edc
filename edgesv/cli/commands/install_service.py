import os
import subprocess
from pathlib import Path

import click

from edgesv.cli.options import home_option, serving_options
from edgesv.cli.output import say, warn
from edgesv.door.system.service import unit_files
from edgesv.errors import EdgesvError
from edgesv.store.home import Home

UNITS = Path("/etc/systemd/system")


def _run(command: list[str], text: str = "") -> None:
    if subprocess.run(command, input=text, text=True, check=False).returncode:
        raise EdgesvError(f"`{' '.join(command)}` failed; `journalctl -u 'edgesv*'` may say why")


@click.command("install-service")
@click.option("--to", type=click.Path(file_okay=False, path_type=Path), help="Only write the files, into this folder.")
@serving_options(required=False)
@home_option
def command(
    to: Path | None, uri: str, upstream: str | None, tag_speaker: bool, allow_strangers: bool, home: Home
) -> None:
    """Install, enable and start the systemd service for this home. Run it as yourself: it calls sudo.

    It is the door's, or with --upstream, that of `edgesv serve`.
    """
    sudo = [] if to or os.geteuid() == 0 else ["sudo"]
    if home.require().path.stat().st_uid == 0:
        warn("this home belongs to root, so the service will run as root; a home of an ordinary user is safer")
    flags = ["--tag-speaker"] * tag_speaker + ["--allow-strangers"] * allow_strangers
    files = unit_files(home, ["--uri", uri, "--upstream", upstream, *flags] if upstream else ())
    unit = next(iter(files))
    for name, text in files.items():
        _run([*sudo, "install", "-D", "-m", "644", "--", "/dev/stdin", str((to or UNITS) / name)], text)
    if to:
        say(f"Wrote {to / unit}.")
        return
    for words in (["daemon-reload"], ["enable", unit], ["restart", unit]):
        _run([*sudo, "systemctl", *words])
    say(f"Serving at {uri}." if upstream else "The door is running. See `edgesv status` and `edgesv log --follow`.")
