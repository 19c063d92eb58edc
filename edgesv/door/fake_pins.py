"""Pins for tests: `pins.chip: fake:FILE`. Every level goes into the file, so other processes can watch and press."""

import ctypes
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from edgesv.errors import HardwareError
from edgesv.store.config import Pin
from edgesv.store.files import held, storage_errors

FAKE_PREFIX = "fake:"
IN_MODIFY = 2


class Level(NamedTuple):
    monotonic_s: float
    high: bool


class FakePins:
    """As on a Pi, a line has one owner at a time, and keeps its level after that owner has gone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with storage_errors(path):
            path.touch()

    def drive(self, gpio: int, high: bool) -> None:
        with storage_errors(self.path), self.path.open("a") as file:
            file.write(f"{time.monotonic():.6f} {gpio} {high:d}\n")

    def levels(self, gpio: int) -> list[Level]:
        rows = (line.split() for line in self.path.read_text().split("\n")[:-1])
        return [Level(float(at_s), high == "1") for at_s, pin, high in rows if int(pin) == gpio]

    def output(self, pin: Pin) -> "FakeLine":
        line = FakeLine(self, pin)
        line.set(False)
        return line

    def input(self, pin: Pin) -> "FakeInput":
        return FakeInput(self, pin)


class FakeLine:
    def __init__(self, pins: FakePins, pin: Pin) -> None:
        self._pins, self._gpio, self._active_high = pins, pin.gpio, pin.active == "high"
        self._claim = ExitStack()
        if not self._claim.enter_context(held(Path(f"{pins.path}.{pin.gpio}"))):
            self.close()
            raise HardwareError(f"GPIO {pin.gpio}: Device or resource busy")

    def set(self, active: bool) -> None:
        self._pins.drive(self._gpio, active == self._active_high)

    def close(self) -> None:
        self._claim.close()


def _watch(path: Path) -> int:
    """A descriptor that is ready when the file has been written. Without inotify it is the file's: always ready."""
    if (
        sys.platform == "linux"
        and (descriptor := (libc := ctypes.CDLL(None)).inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0
    ):
        libc.inotify_add_watch(descriptor, bytes(path), IN_MODIFY)
        return int(descriptor)
    return os.open(path, os.O_RDONLY)


class FakeInput(FakeLine):
    def __init__(self, pins: FakePins, pin: Pin) -> None:
        super().__init__(pins, pin)
        self.descriptor = _watch(pins.path)
        self._claim.callback(os.close, self.descriptor)
        self._read_bytes, self._active = 0, False
        self._read()

    def is_active(self) -> bool:
        return self._active

    def changes(self) -> list[bool]:
        try:
            os.read(self.descriptor, 4096)
        except BlockingIOError:
            return []
        return self._read()

    def _read(self) -> list[bool]:
        """Only what is new, so a long run does not slow down."""
        with self._pins.path.open("rb") as file:
            file.seek(self._read_bytes)
            lines = file.read().split(b"\n")[:-1]
        self._read_bytes += sum(len(line) + 1 for line in lines)
        rows = map(bytes.split, lines)
        new = [(high == b"1") == self._active_high for _, pin, high in rows if int(pin) == self._gpio]
        self._active = new[-1] if new else self._active
        return new
