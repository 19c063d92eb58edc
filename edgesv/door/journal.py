"""Write the log for the daemon, which must carry on, locked, when it cannot."""

import io
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container

from msgspec.structs import replace

from edgesv.errors import StorageError
from edgesv.store.log import ALARMS, Entry, Log
from edgesv.units import RATE_HZ, Floats

MOST_A_MINUTE = 60  # of one event, so that a chattering switch neither wears out the card nor hides anything else
REPEAT_FAULT_S, RETRY_S = 600, 5
MOST_WAITING = 1000


def _flac(clip: Floats) -> bytes:
    import soundfile

    soundfile.write(file := io.BytesIO(), clip.clip(-1, 1), RATE_HZ, format="FLAC")
    return file.getvalue()


class Journal:
    """An alarm is never held back, and waits if it cannot be written. What else is dropped is counted."""

    def __init__(
        self,
        log: Log,
        enrolled: Container[str],
        model: str,
        dry_run: bool,
        now_s: Callable[[], float],
        show: Callable[[Entry], None],
    ) -> None:
        self.log, self._enrolled, self._model = log, enrolled, model
        self._dry_run, self._now_s, self._show = dry_run, now_s, show
        self.problem: str | None = None
        self._written_s: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MOST_A_MINUTE))
        self._faults_s: dict[tuple[str, str | None], float] = {}
        self._waiting: deque[Entry] = deque()
        self._dropped: Counter[str] = Counter()
        self._tally_due_s = self._retry_s = 0.0

    def _stamped(self, entry: Entry) -> Entry:
        model = self._model if entry.outcome else None
        return replace(entry, time_s=entry.time_s or time.time(), dry_run=self._dry_run, model=model)

    def commit(self, entry: Entry, clip: Floats | None = None) -> Entry | None:
        """As it was stored, or None. The caller shows it, after doing what cannot wait."""
        durable, flac = entry.event in ("unlock", *ALARMS) or bool(self.problem), None if clip is None else _flac(clip)
        try:
            stored = self.log.append(self._stamped(entry), flac, durable, self._enrolled)
        except StorageError as error:
            self._failed(error)
            return None
        self.problem = None
        return stored

    def record(self, entry: Entry, clip: Floats | None = None) -> Entry | None:
        """None if there is a flood of this event."""
        written_s, entry = self._written_s[entry.event], self._stamped(entry)
        if entry.event not in ALARMS and len(written_s) == MOST_A_MINUTE and self._now_s() - written_s[0] < 60:
            self._drop(entry)
            return None
        written_s.append(self._now_s())
        stored = self.commit(entry, clip)
        if not stored and entry.event in ALARMS and len(self._waiting) < MOST_WAITING:
            self._waiting.append(entry)
        elif not stored:
            self._drop(entry)
        self._show(stored or entry)
        return stored or entry

    def _drop(self, entry: Entry) -> None:
        if not self._dropped:
            self._tally_due_s = self._now_s() + 60
        self._dropped[entry.event] += 1

    def catch_up(self, at_once: bool = False) -> None:
        """Write what has waited. Only a written entry shows that a problem is over."""
        if (now_s := self._now_s()) < self._retry_s and not at_once:
            return
        self._retry_s = now_s + RETRY_S
        if self.problem and not self.commit(Entry("fault", f"the log could not be written: {self.problem}")):
            return
        while self._waiting and self.commit(self._waiting[0]):
            self._waiting.popleft()
        if self._dropped and (at_once or now_s >= self._tally_due_s):
            counts = ", ".join(f"{count} {event}" for event, count in self._dropped.items())
            if stored := self.commit(Entry("dropped", counts)):
                self._dropped.clear()
                self._show(stored)

    def fault(self, reason: str, person: str | None = None) -> None:
        if self._is_news(reason, person):
            self.record(Entry("fault", reason, person))

    def guarded(self, write: Callable[[], None]) -> None:
        try:
            write()
        except StorageError as error:
            self._failed(error)

    def _failed(self, error: StorageError) -> None:
        self.problem = str(error)
        if self._is_news(self.problem):
            self._show(self._stamped(Entry("fault", f"nobody is let in until the log can be written: {error}")))

    def _is_news(self, reason: str, person: str | None = None) -> bool:
        now_s = self._now_s()
        self._faults_s = {known: at_s for known, at_s in self._faults_s.items() if now_s - at_s < REPEAT_FAULT_S}
        is_news = (reason, person) not in self._faults_s
        self._faults_s.setdefault((reason, person), now_s)
        return is_news
