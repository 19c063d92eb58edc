import time

import click

from edgesv.cli.options import home_option
from edgesv.cli.output import say
from edgesv.door.lockout import STATE_KEY
from edgesv.store.home import Home
from edgesv.store.log import Entry


@click.command("clear-lockout")
@home_option
def command(home: Home) -> None:
    """End a lockout and forget the failed attempts. A running daemon follows within a second."""
    with home.log() as log:
        log.append(Entry("lockout_cleared", "by the owner", time_s=time.time()))
        log.set_state(STATE_KEY, b"")
    say("Cleared.")
