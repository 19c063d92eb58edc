import click

from edgesv.cli.options import home_option
from edgesv.cli.output import say
from edgesv.door.gpio.relay import relock
from edgesv.store.home import Home


@click.command("relock")
@home_option
def command(home: Home) -> None:
    """Drive the relay that was last used to locked. It needs no model, and works with a broken configuration."""
    say("Locked." if relock(home) else "No relay has been used from this home.")
