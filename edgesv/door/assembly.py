"""Put a daemon together from a home, in an order that keeps the door locked."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from edgesv.audio.files import stream_blocks
from edgesv.door.conversation import Conversation
from edgesv.door.daemon import Daemon
from edgesv.door.duplex import Duplex, FileDuplex, LiveDuplex, microphone_on_loan
from edgesv.door.gpio.panel import Panel
from edgesv.door.gpio.relay import Wiring, claimed_relay, relock
from edgesv.door.journal import Journal
from edgesv.door.roster import Roster
from edgesv.errors import EdgesvError, StorageError, needs_extra
from edgesv.store.config import Config, Pins
from edgesv.store.files import held, is_held, require_same_file
from edgesv.store.home import Home
from edgesv.store.log import Entry

LOG_WAIT_S = 1.0


@contextmanager
def sole_daemon(home: Home) -> Iterator[Callable[[], None]]:
    """It gives a check that fails once the home has been deleted or replaced."""
    for _ in range(5):  # `status` holds the lock for an instant
        with held(home.require().daemon_lock) as locked:
            if locked:
                yield partial(require_same_file, home.daemon_lock, home.daemon_lock.stat())
                return
        time.sleep(0.05)
    raise StorageError(f"{home.path}: its daemon is running; stop it first (`sudo systemctl stop edgesv`)")


def _config_or_relock(home: Home) -> Config:
    try:
        return home.config()
    except EdgesvError:
        with suppress(EdgesvError):
            relock(home)
        raise


@contextmanager
def assembled(
    home: Home,
    recording: str | None,
    dry_run: bool,
    show: Callable[[Entry], None],
    stopping: Callable[[], bool],
    keyboard: int | None = None,
) -> Iterator[Daemon]:
    """A dry run claims no output and tells no broker, since a `granted` can drive a smart lock."""
    with ExitStack() as stack:
        relay = bridge = check_home = None
        if dry_run:
            config = home.config()
        else:
            check_home = stack.enter_context(sole_daemon(home))
            config = _config_or_relock(home)
            if config.pins.relay:
                relay = stack.enter_context(claimed_relay(home, Wiring(config.pins.chip, config.pins.relay)))
        if dry_run and recording is None:
            stack.enter_context(microphone_on_loan(home))
        bundle = home.bundle() if dry_run else home.bundle().fit_to_guard(home.profile_file)
        block_ms = bundle.profile.block_ms
        duplex: Duplex = (
            LiveDuplex(home, config.sound, block_ms, lends=not dry_run)
            if recording is None
            else FileDuplex(stream_blocks(recording, block_ms))
        )
        stack.callback(duplex.close)
        beside_the_service = dry_run and is_held(home.daemon_lock)  # a pin has one owner, and its alarms must go on
        panel = Panel(stack, Pins() if beside_the_service else config.pins, dry_run, keyboard)
        if config.mqtt and not dry_run:
            with needs_extra("door"):
                from edgesv.door.mqtt.bridge import Bridge

            bridge = Bridge(config, config.mqtt, home.path)
            bridge.start()
            stack.callback(bridge.close)
        stack.callback((roster := Roster(home)).close)
        log = stack.enter_context(home.log(LOG_WAIT_S))
        journal = Journal(log, roster, bundle.model_label, dry_run, duplex.now_s, show)
        conversation = Conversation(duplex, config, home.prompts())
        if relay:
            stack.callback(relay.lock)  # before anything that might hang as it closes
        yield Daemon(
            home,
            config,
            bundle,
            roster,
            journal,
            duplex,
            conversation,
            panel,
            relay,
            bridge,
            dry_run,
            show,
            stopping,
            check_home,
        )
