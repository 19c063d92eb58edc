"""The seam between the door and its pins, and the real side of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol

from edgesv.door.fake_pins import FAKE_PREFIX, FakePins
from edgesv.errors import HardwareError, needs_extra
from edgesv.store.config import Pin

# The header's chip has another number on each model and kernel, but always one of these labels.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
DEBOUNCE = timedelta(milliseconds=30)


class Output(Protocol):
    def set(self, active: bool) -> None: ...
    def close(self) -> None: ...


class Input(Protocol):
    descriptor: int  # ready to read while `changes` may have any

    def is_active(self) -> bool: ...
    def changes(self) -> list[bool]:
        """Each state that it has taken since the last call. It does not wait."""

    def close(self) -> None: ...


class Chip(Protocol):
    def output(self, pin: Pin) -> Output:
        """Claimed at its inactive level, without passing through the other."""

    def input(self, pin: Pin) -> Input: ...


@contextmanager
def _pin_errors(what: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise HardwareError(f"{what}: no permission; join the group with `sudo adduser $USER gpio`") from error
    except (OSError, ValueError) as error:
        raise HardwareError(f"{what}: {error}") from error


class _GpiodLine:
    def __init__(self, gpiod: Any, path: str, pin: Pin, **settings: object) -> None:
        self._gpiod, self._gpio, self._label = gpiod, pin.gpio, f"GPIO {pin.gpio}"
        config = {pin.gpio: gpiod.LineSettings(active_low=pin.active == "low", **settings)}
        with _pin_errors(self._label):
            self._request = gpiod.request_lines(path, config, consumer="edgesv")
        self.descriptor: int = self._request.fd

    def set(self, active: bool) -> None:
        with _pin_errors(self._label):
            self._request.set_value(self._gpio, self._gpiod.line.Value(int(active)))

    def is_active(self) -> bool:
        with _pin_errors(self._label):
            return bool(self._request.get_value(self._gpio) == self._gpiod.line.Value.ACTIVE)

    def changes(self) -> list[bool]:
        with _pin_errors(self._label):
            events = self._request.read_edge_events() if self._request.wait_edge_events(0) else []
        # Edges are logical: "rising" means becoming active, whatever the polarity.
        return [event.event_type == self._gpiod.EdgeEvent.Type.RISING_EDGE for event in events]

    def close(self) -> None:
        self._request.release()


class GpiodChip:
    def __init__(self, label_or_path: str | None) -> None:
        with needs_extra("door"):
            import gpiod

        self._gpiod = gpiod
        is_path = label_or_path and label_or_path.startswith("/")
        self._path = (
            str(label_or_path) if is_path else self._find([label_or_path] if label_or_path else [*HEADER_LABELS])
        )

    def _find(self, labels: list[str]) -> str:
        found = {}
        for path in map(str, sorted(Path("/dev").glob("gpiochip*"))):
            with _pin_errors(path), self._gpiod.Chip(path) as chip:
                found[chip.get_info().label] = path
        for label in labels:
            if label in found:
                return found[label]
        raise HardwareError(f"no GPIO chip is labelled {' or '.join(labels)}; set `pins.chip` to one of {list(found)}")

    def output(self, pin: Pin) -> Output:
        line = self._gpiod.line
        return _GpiodLine(
            self._gpiod, self._path, pin, direction=line.Direction.OUTPUT, output_value=line.Value.INACTIVE
        )

    def input(self, pin: Pin) -> Input:
        """With the pull-up on: a switch goes between the pin and ground."""
        line = self._gpiod.line
        settings = {"direction": line.Direction.INPUT, "bias": line.Bias.PULL_UP, "edge_detection": line.Edge.BOTH}
        return _GpiodLine(self._gpiod, self._path, pin, debounce_period=DEBOUNCE, **settings)


def open_chip(name: str | None) -> Chip:
    return FakePins(Path(name.removeprefix(FAKE_PREFIX))) if name and name.startswith(FAKE_PREFIX) else GpiodChip(name)
