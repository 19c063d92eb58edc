import os
import signal
import sys
from contextlib import suppress

import click

from edgesv.cli.entries import as_record, described
from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import complain, emit, say
from edgesv.door.assembly import assembled
from edgesv.store.home import Home
from edgesv.store.log import Entry


@click.command("run")
@click.option("--input", "recording", metavar="AUDIO", help="Stands in for the microphone; the daemon ends with it.")
@click.option("--dry-run", is_flag=True, help="Drive no pin, and tell no MQTT broker.")
@home_option
@json_option
def command(recording: str | None, dry_run: bool, home: Home, as_json: bool) -> None:
    """Listen at the door, and open it for enrolled people. At a terminal, Enter stands in for the talk button."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda caught, _: signals.append(caught))
    with_names = "JOURNAL_STREAM" not in os.environ  # `remove` could not erase a name from systemd's journal

    def show(entry: Entry) -> None:
        with suppress(OSError):  # a closed pipe or a full disk must not stop the door
            emit(as_record(entry)) if as_json else say(described(entry, with_names))

    keyboard = sys.stdin.fileno() if recording is None and sys.stdin and sys.stdin.isatty() else None
    with assembled(home, recording, dry_run, show, lambda: bool(signals), keyboard) as daemon:
        signal.signal(signal.SIGCONT, lambda *_: setattr(daemon, "was_stopped", True))
        if keyboard is not None:
            complain("say your passphrase, or press Enter for the talk button; Ctrl-C stops", "listening")
        daemon.run()
