"""What the door leaf's movements mean."""

import math

from edgesv.door.messages import Action, Record
from edgesv.store.log import Entry

GRACE_S = 10


class DoorSensor:
    def __init__(self, held_open_s: float) -> None:
        self._held_open_s = held_open_s
        self.is_open = False
        self._leaving_until_s = self._entering_until_s = -math.inf
        self._alarm_at_s = math.inf

    def exit_pressed(self, now_s: float) -> None:
        self._leaving_until_s = now_s + GRACE_S

    def unlocked_until(self, until_s: float) -> None:
        self._entering_until_s = until_s + GRACE_S

    def moved(self, is_open: bool, now_s: float) -> list[Action]:
        self.is_open = is_open
        self._alarm_at_s = now_s + self._held_open_s if is_open else math.inf
        if not is_open:
            self._leaving_until_s = self._entering_until_s = -math.inf
            return [Record(Entry("door_closed"))]
        if now_s <= max(self._leaving_until_s, self._entering_until_s):
            return [Record(Entry("door_opened"))]
        return [Record(Entry("forced_open", "opened with no unlock and no exit button"))]

    def tick(self, now_s: float) -> list[Action]:
        if now_s < self._alarm_at_s:
            return []
        self._alarm_at_s = math.inf
        return [Record(Entry("held_open", f"open for {self._held_open_s:g} s"))]
