from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from edgesv.errors import ConfigError
from edgesv.store.access import Access, Hours


def allowed(text, *when):
    return Access((Hours.parse(text),)).refusal(datetime(*when)) is None


def test_weekly_hours():
    assert allowed("Mon-Fri 8:00 - 17:30", 2027, 1, 4, 8, 0)
    assert not allowed("mon-fri 08:00-17:30", 2027, 1, 4, 17, 30)
    assert not allowed("mon-fri 08:00-17:30", 2027, 1, 3, 12, 0)
    assert allowed("00:00-24:00", 2027, 1, 3, 23, 59)
    assert allowed("fri-mon, wednesday 09:00-10:00", 2027, 1, 3, 9, 0)


def test_hours_past_midnight_belong_to_the_day_they_start():
    assert allowed("sun 22:00-02:00", 2027, 1, 4, 1, 0)
    assert not allowed("sun 22:00-02:00", 2027, 1, 3, 1, 0)


def test_hours_follow_summer_time():
    access, paris = Access((Hours.parse("08:00-09:00"),)), ZoneInfo("Europe/Paris")
    before, after = (datetime(2027, 3, day, 6, 30, tzinfo=UTC).astimezone(paris) for day in (27, 28))
    assert access.refusal(before)
    assert not access.refusal(after)


def test_the_last_day_is_included():
    guest = Access(until=date(2027, 1, 4))
    assert not guest.refusal(datetime(2027, 1, 4, 23, 59))
    assert "expired" in guest.refusal(datetime(2027, 1, 5))


def test_an_unset_clock_refuses_only_those_who_depend_on_it():
    assert "clock" in Access(until=date(2099, 1, 1)).refusal(None)
    assert Access().refusal(None) is None
    assert "suspended" in Access(suspended=True).refusal(None)


@pytest.mark.parametrize("text", ["mon", "t 08:00-09:00", "mon 25:00-26:00", "mon 08:00-08:00", "8-17"])
def test_unclear_hours_are_refused(text):
    with pytest.raises(ConfigError, match="such as"):
        Hours.parse(text)
