"""The audit log, and the little else that the daemon must remember across restarts."""

import time
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from edgesv.errors import StorageError
from edgesv.store.database import Database

DAY_S = 24 * 3600
EARLIEST_S = 1798761600  # 2027; a clock that shows less is not set
MOST_CLIPS = 500
ALARMS = ("forced_open", "held_open", "lockout")
AGEING_KEY, CATCHING_UP = "ageing", 2


class Entry(msgspec.Struct, frozen=True):
    """`reason` never holds a name, so that erasing `person` erases them. On a refusal, `person` is only a likeness."""

    event: str
    reason: str = ""
    person: str | None = None
    outcome: str | None = None
    score: float | None = None
    threshold: float | None = None
    snr_db: float | None = None
    attempt: str | None = None
    model: str | None = None
    dry_run: bool = False
    time_s: float = 0
    id: int | None = None
    cause: str | None = None  # of a refusal
    missed: str | None = None  # the digits that were asked for and not heard
    level_dbfs: float | None = None


@dataclass(frozen=True)
class Visits:
    last_came_s: float | None = None
    unlocks: int = 0
    refusals: int = 0


COLUMNS = ", ".join(Entry.__struct_fields__)


class Log(Database):
    JOURNAL_MODE = "WAL"  # appends, and one sync an entry, are the least wear that an SD card can be given
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS entries (
            event TEXT NOT NULL, reason TEXT NOT NULL, person TEXT, outcome TEXT, score REAL, threshold REAL,
            snr_db REAL, attempt TEXT, model TEXT, dry_run INTEGER NOT NULL, time_s REAL NOT NULL,
            id INTEGER PRIMARY KEY AUTOINCREMENT);
        CREATE INDEX IF NOT EXISTS by_person ON entries (person, dry_run, event, time_s) WHERE person IS NOT NULL;
        CREATE INDEX IF NOT EXISTS by_event ON entries (event);
        CREATE INDEX IF NOT EXISTS by_time ON entries (time_s);
        CREATE TABLE IF NOT EXISTS clips (
            id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, flac BLOB NOT NULL);
        CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value BLOB NOT NULL)
    """

    MIGRATIONS = (
        [f"ALTER TABLE entries ADD COLUMN {column}" for column in ("cause TEXT", "missed TEXT", "level_dbfs REAL")],
    )

    def append(
        self, entry: Entry, flac: bytes | None = None, durable: bool = False, enrolled: Container[str] | None = None
    ) -> Entry:
        """The entry as stored. A durable one is on the card and has been read back; a power cut may lose the others.

        A name that is not in `enrolled` is left out. The log is held meanwhile, so `remove` cannot slip between.
        """
        self.require_in_place()
        with self.errors():
            self.connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self.transaction() as connection:
            if entry.person and enrolled is not None and entry.person not in enrolled:
                entry, flac = msgspec.structs.replace(entry, person=None), None
            values = msgspec.structs.astuple(entry)
            row = connection.execute(f"INSERT INTO entries ({COLUMNS}) VALUES (?{', ?' * (len(values) - 1)})", values)
            if flac:
                connection.execute("INSERT INTO clips VALUES (?, ?)", (row.lastrowid, flac))
                oldest = f"SELECT id FROM clips ORDER BY id DESC LIMIT -1 OFFSET {MOST_CLIPS}"
                connection.execute(f"DELETE FROM clips WHERE id IN ({oldest})")
        if durable:
            self._read_back(row.lastrowid)
        return entry

    def _read_back(self, entry_id: int | None) -> None:
        """Through a new connection, since this one's cache would hide a scrambled file."""
        with Log(self.path) as log, log.errors():
            next(log.entries(), None)
            if not log.connection.execute("SELECT 1 FROM entries WHERE id = ?", (entry_id,)).fetchone():
                raise StorageError(f"{self.path}: damaged: it does not keep what is written")

    def entries(
        self,
        person: str | None = None,
        event: str | None = None,
        since_s: float | None = None,
        after_id: int | None = None,
        last: int | None = None,
    ) -> Iterator[Entry]:
        """Oldest first."""
        filters = {"person = ?": person, "event = ?": event, "time_s >= ?": since_s, "id > ?": after_id}
        given = {test: value for test, value in filters.items() if value is not None}
        query = f"SELECT {COLUMNS} FROM entries WHERE {' AND '.join(given) or 'true'} ORDER BY id"
        if last is not None:
            query = f"SELECT * FROM ({query} DESC LIMIT {last:d}) ORDER BY id"
        with self.errors():
            for row in self.connection.execute(query, tuple(given.values())):
                yield Entry(*row[:9], bool(row[9]), *row[10:])  # type: ignore[call-arg]

    def visits(self, name: str) -> Visits:
        real = "FROM entries WHERE person = :name AND dry_run = 0 AND event ="
        query = f"""SELECT (SELECT max(time_s) {real} 'unlock'),
            (SELECT count(*) {real} 'unlock'), (SELECT count(*) {real} 'refused')"""
        with self.errors():
            return Visits(*self.connection.execute(query, {"name": name}).fetchone())

    def clip(self, entry_id: int) -> bytes | None:
        with self.errors():
            row = self.connection.execute("SELECT flac FROM clips WHERE id = ?", (entry_id,)).fetchone()
        return bytes(row[0]) if row else None

    def prune(self, keep_days: int, keep_entries: int, now_s: float | None) -> None:
        """With the clock unset (`now_s` is None), only by number."""
        believed_s = self._believed_s(now_s)
        with self.transaction() as connection:
            connection.execute("DELETE FROM entries WHERE id <= (SELECT max(id) FROM entries) - ?", (keep_entries,))
            if now_s is not None:
                connection.execute("DELETE FROM entries WHERE time_s < ?", (believed_s - keep_days * DAY_S,))

    def _believed_s(self, now_s: float | None) -> float:
        """The time by which entries age. A jump of the clock counts as a day, and the rest is caught up with slowly."""
        believed_s = seen_s = next((entry.time_s for entry in self.entries(last=1)), time.time())
        with suppress(msgspec.MsgspecError):
            believed_s, seen_s = msgspec.json.decode(self.state(AGEING_KEY) or b"", type=tuple[float, float])
        if now_s is not None:
            believed_s = min(now_s, max(believed_s, EARLIEST_S) + CATCHING_UP * min(max(now_s - seen_s, 0), DAY_S))
        self.set_state(AGEING_KEY, msgspec.json.encode([believed_s, now_s or seen_s]))
        return believed_s

    def rename(self, old: str, new: str) -> None:
        with self.transaction() as connection:
            connection.execute("UPDATE entries SET person = ? WHERE person = ?", (new, old))

    def erase(self, name: str) -> None:
        """Take a name out. Clips that name nobody go too, since any of them may be that person's."""
        with self.transaction() as connection:
            theirs = "SELECT id FROM clips JOIN entries USING (id) WHERE person = ? OR person IS NULL"
            connection.execute(f"DELETE FROM clips WHERE id IN ({theirs})", (name,))
            connection.execute("UPDATE entries SET person = NULL WHERE person = ?", (name,))
        self.checkpoint()

    def checkpoint(self) -> None:
        """Empty the write-ahead file, which holds old copies of pages."""
        with self.errors():
            if self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StorageError(f"{self.path}: another program is reading it; run `remove` again to finish erasing")

    def state(self, key: str) -> bytes | None:
        with self.errors():
            row = self.connection.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        return bytes(row[0]) if row else None

    def set_state(self, key: str, value: bytes) -> None:
        with self.errors():
            self.connection.execute("PRAGMA synchronous = FULL")
        with self.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))
