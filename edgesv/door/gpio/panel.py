"""The buttons, the door sensor and the LED."""

import os
import select
from collections.abc import Iterator
from contextlib import ExitStack

from edgesv.door import messages as m
from edgesv.door.gpio.pins import Input, open_chip
from edgesv.store.config import Pin, Pins

# The LED is lit while the door listens or is unlocked. It blinks fast after a refusal, and slowly in a lockout.
REFUSED_BLINK_S, REFUSED_PERIOD_S, LOCKOUT_PERIOD_S = 1.5, 0.32, 2.0


class Panel:
    """A dry run drives no pin. `keyboard` is a terminal whose Enter key stands in for the talk button."""

    def __init__(self, stack: ExitStack, pins: Pins, dry_run: bool, keyboard: int | None = None) -> None:
        def claimed(pin: Pin | None) -> Input | None:
            if line := open_chip(pins.chip).input(pin) if pin else None:
                stack.callback(line.close)
            return line

        self._talk, self._exit, self._sensor = map(claimed, (pins.talk_button, pins.exit_button, pins.door_sensor))
        self._keyboard, self._lit, self._refused_s = keyboard, False, -REFUSED_BLINK_S
        lines = filter(None, (self._talk, self._exit, self._sensor))
        self.descriptors = [*(line.descriptor for line in lines), *([] if keyboard is None else [keyboard])]
        self.is_blinking = False
        self._led = open_chip(pins.chip).output(pins.led) if pins.led and not dry_run else None
        if self._led:
            stack.callback(self._led.close)
            stack.callback(self._led.set, False)

    def door_is_open(self) -> bool | None:
        return self._sensor.is_active() if self._sensor else None

    def events(self) -> Iterator[m.Event]:
        if self._talk and any(self._talk.changes()):
            yield m.TalkPressed()
        if (
            self._keyboard is not None
            and select.select([self._keyboard], [], [], 0)[0]
            and os.read(self._keyboard, 1024)
        ):
            yield m.TalkPressed()
        if self._exit and any(self._exit.changes()):
            yield m.ExitPressed()
        if self._sensor:
            yield from map(m.DoorMoved, self._sensor.changes())

    def refused(self, now_s: float) -> None:
        self._refused_s = now_s

    def show(self, now_s: float, engaged: bool, locked_out: bool) -> None:
        just_refused = now_s - self._refused_s < REFUSED_BLINK_S
        period_s = LOCKOUT_PERIOD_S if locked_out else REFUSED_PERIOD_S if just_refused else None
        self.is_blinking = bool(self._led and period_s)
        lit = engaged or (period_s is not None and now_s % period_s < period_s / 2)
        if self._led and lit != self._lit:
            self._led.set(lit)
            self._lit = lit
