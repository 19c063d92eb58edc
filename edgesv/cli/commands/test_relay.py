import time

import click

from edgesv.cli.options import home_option
from edgesv.cli.output import say
from edgesv.door.assembly import sole_daemon
from edgesv.door.gpio.relay import Wiring, claimed_relay
from edgesv.errors import ConfigError
from edgesv.store.home import Home
from edgesv.store.log import Entry


@click.command("test-relay")
@home_option
def command(home: Home) -> None:
    """Unlock the door once, for its usual time. It is logged like any other unlock."""
    config = home.config()
    if not config.pins.relay:
        raise ConfigError(f"{home.config_file}: `pins.relay` is not set")
    with (
        sole_daemon(home),
        claimed_relay(home, Wiring(config.pins.chip, config.pins.relay)) as relay,
        home.log() as log,
    ):
        log.append(Entry("unlock", "the relay test", time_s=time.time()), durable=True)
        relay.pulse(config.door.unlock_s)
        say(f"Unlocked for {config.door.unlock_s:g} s.")
        time.sleep(config.door.unlock_s)
    say("Locked. If the door is open now and was shut just then, change the relay's `active`.")
