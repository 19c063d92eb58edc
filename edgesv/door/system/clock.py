"""The two clocks. Pulses and pauses use the monotonic one; only schedules and the log use the wall's."""

import ctypes
import sys
from dataclasses import dataclass
from datetime import UTC, datetime

from edgesv.store.config import Time
from edgesv.store.log import EARLIEST_S

TIME_ERROR = 5  # what adjtimex(2) returns while the clock is not synchronised
TIMEX_BYTES = 256  # more than a struct timex on any architecture; all zeros asks for no change


@dataclass(frozen=True)
class Now:
    monotonic_s: float
    local: datetime | None  # None while the clock is unset


def network_time_is_set() -> bool:
    """A Pi boots with the time of its last shutdown, which looks right and may be weeks old."""
    if sys.platform != "linux":
        return False
    return 0 <= int(ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(TIMEX_BYTES))) < TIME_ERROR


class WallClock:
    def __init__(self, settings: Time) -> None:
        self._zone, self._trusted = settings.tzinfo(), settings.clock_has_battery

    def local(self) -> datetime | None:
        """Once set, the clock stays trusted: losing the network does not lose the time."""
        self._trusted = self._trusted or network_time_is_set()
        now = datetime.now(UTC)
        return now.astimezone(self._zone) if self._trusted and now.timestamp() >= EARLIEST_S else None
