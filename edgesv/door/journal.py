"""Write the log for the daemon, which must carry on, locked, when it cannot."""

import io
import time
from collections import deque
from collections.abc import Callable

import soundfile
from msgspec.structs import replace

from edgesv.errors import StorageError
from edgesv.store.log import Entry, Log
from edgesv.units import RATE_HZ, Floats

MOST_A_MINUTE = 60  # a chattering switch must not wear out the card; unlocks are exempt
REPEAT_FAULT_S = 600


class Journal:
    def __init__(
        self, log: Log, model: str, dry_run: bool, now_s: Callable[[], float], show: Callable[[Entry], None]
    ) -> None:
        self.log, self._model, self._dry_run, self._now_s, self._show = log, model, dry_run, now_s, show
        self.problem: str | None = None
        self._written_s: deque[float] = deque(maxlen=MOST_A_MINUTE)
        self._faults_s: dict[str, float] = {}

    def _stamped(self, entry: Entry) -> Entry:
        return replace(entry, time_s=time.time(), dry_run=self._dry_run, model=self._model if entry.outcome else None)

    def commit(self, entry: Entry, clip: Floats | None = None) -> Entry | None:
        """Safely on the card, or None. The caller shows it, after doing what cannot wait."""
        entry, flac = self._stamped(entry), io.BytesIO()
        if clip is not None:
            soundfile.write(flac, clip.clip(-1, 1), RATE_HZ, format="FLAC")
        self.guarded(lambda: self.log.append(entry, flac.getvalue(), durable=entry.event == "unlock"))
        return None if self.problem else entry

    def record(self, entry: Entry, clip: Floats | None = None) -> Entry | None:
        if len(self._written_s) == MOST_A_MINUTE and self._now_s() - self._written_s[0] < 60:
            return None
        self._written_s.append(self._now_s())
        self._show(stamped := self.commit(entry, clip) or self._stamped(entry))
        return stamped

    def fault(self, reason: str) -> None:
        if self._is_news(reason):
            self.record(Entry("fault", reason))

    def guarded(self, write: Callable[[], None]) -> None:
        try:
            write()
            self.problem = None
        except StorageError as error:
            self.problem = str(error)
            if self._is_news(self.problem):
                self._show(self._stamped(Entry("fault", f"nobody is let in until the log can be written: {error}")))

    def _is_news(self, reason: str) -> bool:
        now_s = self._now_s()
        self._faults_s = {known: at_s for known, at_s in self._faults_s.items() if now_s - at_s < REPEAT_FAULT_S}
        is_news = reason not in self._faults_s
        self._faults_s.setdefault(reason, now_s)
        return is_news
