"""The relay, and the layers that make sure every pulse ends."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import msgspec

from edgesv.door.gpio.guard import Guard, guarding
from edgesv.door.gpio.pins import Output, open_chip
from edgesv.errors import EdgesvError, StorageError
from edgesv.store.config import LONGEST_UNLOCK_S, Pin
from edgesv.store.files import storage_errors, write_private
from edgesv.store.home import Home


class Wiring(msgspec.Struct, frozen=True):
    """The relay that was last claimed. It is kept apart from the configuration, which may be broken."""

    chip: str | None
    pin: Pin
    version: int = 1


class Relay:
    """A thread of its own ends each pulse, so a hung audio loop cannot hold the door open."""

    def __init__(self, output: Output, guard: Guard) -> None:
        self._output, self._guard = output, guard
        self._timer: threading.Timer | None = None
        self._turn = threading.Lock()
        self._failure: EdgesvError | None = None

    def pulse(self, seconds: float) -> None:
        self.lock()
        seconds = min(seconds, LONGEST_UNLOCK_S)
        self._guard.pulse_begins(seconds)
        self._timer = timer = threading.Timer(seconds, self._end_pulse)
        timer.daemon = True
        self._output.set(True)
        timer.start()

    def _end_pulse(self) -> None:
        try:
            self.lock()
        except EdgesvError as error:
            self._failure = error

    def lock(self) -> None:
        with self._turn:
            if self._timer:
                self._timer.cancel()
                self._output.set(False)
                self._timer = None
                self._guard.pulse_ended()

    def check(self) -> None:
        if self._failure:
            raise self._failure


def _last_wiring(home: Home) -> Wiring | None:
    try:
        with storage_errors(home.relay_file):
            return msgspec.json.decode(home.relay_file.read_bytes(), type=Wiring) if home.relay_file.exists() else None
    except msgspec.MsgspecError:
        pins = home.config().pins
        if not pins.relay:
            raise StorageError(f"{home.relay_file}: damaged; delete it") from None
        return Wiring(pins.chip, pins.relay)


def relock(home: Home) -> bool:
    """Needs no model and no configuration. False if no relay was ever claimed."""
    if wiring := _last_wiring(home):
        open_chip(wiring.chip).output(wiring.pin).close()
    return bool(wiring)


@contextmanager
def claimed_relay(home: Home, wiring: Wiring) -> Iterator[Relay]:
    """Locked from the first moment to the last. The caller holds the home's daemon lock."""
    with ExitStack() as stack:
        guard = stack.enter_context(guarding(home.path))
        output = open_chip(wiring.chip).output(wiring.pin)
        stack.callback(output.close)
        record = msgspec.json.encode(wiring)
        if not home.relay_file.exists() or home.relay_file.read_bytes() != record:
            write_private(home.relay_file, record)
        relay = Relay(output, guard)
        stack.callback(relay.lock)
        yield relay
