"""Turn MQTT messages into door events. Whatever is retained, stale, repeated or malformed means no."""

from typing import Literal

import msgspec

from edgesv.door import messages as m
from edgesv.door.policy import PRESENCE_S
from edgesv.errors import ConfigError
from edgesv.store.people import clean_name

LEAVES = ("command", "presence", "approve")
COMMAND_AGE_S = 5.0
MOST_NAMES = 10_000


class _Command(msgspec.Struct):
    action: Literal["LOCK", "UNLOCK"]
    time: float


class _Presence(msgspec.Struct):
    person: str
    home: bool
    time: float


class _Approval(msgspec.Struct):
    attempt: str


class Inbox:
    def __init__(self, remote_unlock: bool, started_unix_s: float) -> None:
        self._remote_unlock = remote_unlock
        self._last_command_s = started_unix_s
        self._last_presence_s: dict[str, float] = {}

    def event_of(self, leaf: str, payload: bytes, retained: bool, unix_s: float) -> m.Event:
        """Raises ConfigError, saying why, for a message that must not act."""
        if retained:
            raise ConfigError(f"ignored a retained MQTT message on `{leaf}`")
        try:
            if leaf == "command":
                return self._command(msgspec.json.decode(payload, type=_Command), unix_s)
            if leaf == "presence":
                return self._presence(msgspec.json.decode(payload, type=_Presence), unix_s)
            return m.Approved(msgspec.json.decode(payload, type=_Approval).attempt)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            raise ConfigError(f"ignored a malformed MQTT message on `{leaf}`") from None

    def _command(self, command: _Command, unix_s: float) -> m.Event:
        if command.action == "LOCK":
            return m.RemoteLock()
        if not self._remote_unlock:
            raise ConfigError("ignored UNLOCK: `mqtt.remote_unlock` is off")
        if abs(unix_s - command.time) > COMMAND_AGE_S or command.time <= self._last_command_s:
            raise ConfigError("ignored a stale or repeated UNLOCK; do both clocks agree?")
        self._last_command_s = command.time
        return m.RemoteUnlock()

    def _presence(self, report: _Presence, unix_s: float) -> m.Event:
        try:
            name, age_s = clean_name(report.person), unix_s - report.time
        except ConfigError:  # whose text quotes the name, so that each would be a new fault
            raise ConfigError("ignored a presence report that holds no name") from None
        if not -COMMAND_AGE_S <= age_s <= PRESENCE_S or (
            report.home and report.time <= self._last_presence_s.get(name, 0)
        ):
            raise ConfigError("ignored a stale presence report; do both clocks agree?")
        if len(self._last_presence_s) >= MOST_NAMES:
            self._last_presence_s.clear()
        self._last_presence_s[name] = max(report.time, self._last_presence_s.get(name, 0))
        return m.PresenceReported(name, report.home, max(0, age_s))
