"""Slow down whoever keeps failing."""

from dataclasses import dataclass

import msgspec

from edgesv.door.system.clock import Now

FREE_FAILURES = 5
FIRST_PAUSE_S, LONGEST_PAUSE_S = 30, 15 * 60
FORGET_AFTER_S = 60 * 60
STATE_KEY = "lockout"


class _Saved(msgspec.Struct):
    failures: int
    last_failure_unix_s: float | None


@dataclass(frozen=True)
class Lockout:
    failures: int = 0
    last_failure_s: float = 0  # monotonic

    def remaining_s(self, now: Now) -> float:
        if self.failures < FREE_FAILURES:
            return 0
        pause_s = min(FIRST_PAUSE_S << min(self.failures - FREE_FAILURES, 10), LONGEST_PAUSE_S)
        return max(0, self.last_failure_s + pause_s - now.monotonic_s)

    def after_failure(self, now: Now) -> "Lockout":
        remembered = self.failures if now.monotonic_s - self.last_failure_s < FORGET_AFTER_S else 0
        return Lockout(remembered + 1, now.monotonic_s)

    def saved(self, now: Now) -> bytes:
        unix_s = now.local.timestamp() - (now.monotonic_s - self.last_failure_s) if now.local else None
        return msgspec.json.encode(_Saved(self.failures, unix_s))

    @classmethod
    def restored(cls, data: bytes | None, now: Now) -> "Lockout":
        """Unless the clock was set both then and now, a pause starts again: cutting the power never shortens it."""
        try:
            saved = msgspec.json.decode(data, type=_Saved) if data else _Saved(0, None)
        except msgspec.MsgspecError:
            saved = _Saved(FREE_FAILURES, None)
        elapsed_s = now.local.timestamp() - saved.last_failure_unix_s if now.local and saved.last_failure_unix_s else 0
        return cls(saved.failures, now.monotonic_s - max(0, elapsed_s))
