"""When a person may come in."""

import re
from datetime import date, datetime

from msgspec import Struct

from edgesv.errors import ConfigError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_MINUTES = 24 * 60
_HOURS = re.compile(r"([a-z, -]*?)\s*(\d{1,2}):([0-5]\d)\s*-\s*(\d{1,2}):([0-5]\d)")


def _day(word: str) -> int:
    return [len(word.strip()) >= 3 and day.startswith(word.strip()) for day in DAYS].index(True)


def _days(text: str) -> set[int]:
    days: set[int] = set()
    for part in text.split(","):
        first, _, last = part.partition("-")
        days |= {(_day(first) + step) % 7 for step in range((_day(last or first) - _day(first)) % 7 + 1)}
    return days


class Hours(Struct, frozen=True):
    """By the wall clock, so they follow summer time. Hours that end before they start run into the next day."""

    days: list[int]
    from_minute: int
    to_minute: int

    @classmethod
    def parse(cls, text: str) -> "Hours":
        problem = ConfigError(f"cannot read the hours {text!r}; expected days and times such as 'mon-fri 08:00-17:30'")
        if not (match := _HOURS.fullmatch(text.strip().lower().replace("–", "-"))):
            raise problem
        start, stop = (60 * int(match[at]) + int(match[at + 1]) for at in (2, 4))
        if start >= DAY_MINUTES or stop > DAY_MINUTES or start == stop:
            raise problem
        try:
            return cls(sorted(_days(match[1] or "mon-sun")), start, stop)
        except ValueError:
            raise problem from None

    def cover(self, local: datetime) -> bool:
        minute = local.weekday() * DAY_MINUTES + 60 * local.hour + local.minute
        length = (self.to_minute - self.from_minute - 1) % DAY_MINUTES + 1
        return any((minute - day * DAY_MINUTES - self.from_minute) % (7 * DAY_MINUTES) < length for day in self.days)

    def __str__(self) -> str:
        times = "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (self.from_minute, self.to_minute))
        return f"{','.join(DAYS[day][:3] for day in self.days)} {times}"


class Access(Struct, frozen=True):
    hours: tuple[Hours, ...] = ()
    until: date | None = None  # the last day
    suspended: bool = False
    since: date | None = None  # the first day

    @property
    def is_timed(self) -> bool:
        return bool(self.hours or self.since or self.until)

    def refusal(self, local: datetime | None) -> str | None:
        """Why the person may not come in at a local time, which is None while the clock is unset."""
        if self.suspended:
            return "access is suspended"
        if local is None:
            return "access depends on the time, and the clock is not set" if self.is_timed else None
        if self.since and local.date() < self.since:
            return "access has not begun"
        if self.until and local.date() > self.until:
            return "access has expired"
        if self.hours and not any(hours.cover(local) for hours in self.hours):
            return "outside the allowed hours"
        return None

    def __str__(self) -> str:
        limits = [
            *map(str, self.hours),
            *(f"{word} {day}" for word, day in (("from", self.since), ("until", self.until)) if day),
        ]
        return "suspended" if self.suspended else "; ".join(limits) or "always"
