"""Who is enrolled. Names are only ever values in this database, never paths."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import msgspec

from edgesv.dialogue.aids import Aids
from edgesv.errors import ConfigError, EnrolmentError, StorageError
from edgesv.store.access import Access
from edgesv.store.database import Database

LONGEST_NAME = 64
JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling
DAMAGED_RECORD = "the record of their hours is damaged; restore a backup, or remove them and enrol them again"
Kind = Literal["voice", "words", "passphrase", "learnt", "draft"]  # a draft is a digit lesson that was cut short


def clean_name(name: str) -> str:
    """The one spelling under which a name is kept, however the keyboard composed it."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise ConfigError(f"a name needs 1 to {LONGEST_NAME} characters")
    if not all(letter.isprintable() or letter in JOINERS or unicodedata.category(letter) == "Zs" for letter in name):
        raise ConfigError(f"the name {name!a} holds a control character, or bytes that are not text")
    return name


def _json(value: Access | Aids) -> str:
    return msgspec.json.encode(value).decode()


class Model(msgspec.Struct, frozen=True):
    """Something learnt of a person, as an archive."""

    kind: Kind
    speech_s: float
    data: bytes
    recording: bytes | None = None  # the speech that it was learnt from, if the person agreed to that


@dataclass(frozen=True)
class Person:
    name: str
    consent_date: date
    access: Access
    speech_s: float
    sittings: int
    has_words: bool
    has_passphrase: bool
    has_recordings: bool
    aids: Aids


class People(Database):
    JOURNAL_MODE = "DELETE"
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY, consent_date TEXT NOT NULL, access TEXT NOT NULL);
        CREATE TABLE IF NOT EXISTS models (
            name TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            kind TEXT NOT NULL, speech_s REAL NOT NULL, data BLOB NOT NULL);
        CREATE INDEX IF NOT EXISTS models_by_name ON models (name, kind, speech_s)
    """

    MIGRATIONS = (
        [
            "ALTER TABLE models ADD COLUMN recording BLOB",
            "ALTER TABLE people ADD COLUMN aids TEXT NOT NULL DEFAULT '{}'",
        ],
    )

    def _rows(self, condition: str = "1", *values: str) -> list[tuple[Any, ...]]:
        query = f"""
            SELECT name, consent_date, access, aids, total(speech_s) FILTER (WHERE kind = 'voice'),
                count(*) FILTER (WHERE kind = 'voice'), max(kind = 'words'), max(kind = 'passphrase'),
                max(kind = 'voice' AND typeof(recording) = 'blob')
            FROM people LEFT JOIN models USING (name) WHERE {condition} GROUP BY name ORDER BY name"""
        with self.errors():
            return self.connection.execute(query, values).fetchall()

    def _person(self, row: tuple[Any, ...]) -> Person:
        name, day, access, aids, speech_s, sittings, words, passphrase, recordings = row
        try:
            access, aids = msgspec.json.decode(access, type=Access), msgspec.json.decode(aids, type=Aids)
            taught = bool(words), bool(passphrase), bool(recordings)
            return Person(name, date.fromisoformat(day), access, speech_s, sittings, *taught, aids)
        except (msgspec.MsgspecError, ValueError, TypeError) as error:
            raise StorageError(f"{self.path}: {name}: {DAMAGED_RECORD}") from error

    def all(self) -> list[Person]:
        return list(map(self._person, self._rows()))

    def intact(self) -> list[Person]:
        """Those whose own record is whole. One that is not must not keep the others out."""
        found = []
        for row in self._rows():
            with suppress(StorageError):
                found.append(self._person(row))
        return found

    def one(self, name: str) -> Person:
        self.require(name)
        return self._person(self._rows("name = ?", name)[0])

    def __contains__(self, name: object) -> bool:
        with self.errors():
            return bool(self.connection.execute("SELECT 1 FROM people WHERE name = ?", (name,)).fetchone())

    def require(self, name: str) -> None:
        if name not in self:
            raise EnrolmentError(f"{name} is not enrolled; `edgesv people` lists who is")

    def refuse_if_enrolled(self, name: str) -> None:
        if name in self:
            raise EnrolmentError(f"{name} is already enrolled; use --add for more speech, or --replace to start again")

    def models(self) -> Iterator[tuple[str, Model]]:
        """Everyone's, without recordings or drafts."""
        query = "SELECT name, kind, speech_s, data FROM models WHERE kind != 'draft' ORDER BY name, rowid"
        with self.errors():
            for name, *model in self.connection.execute(query):
                yield name, Model(*model)

    def models_of(self, name: str) -> list[Model]:
        """All that is kept of one person, oldest first."""
        query = "SELECT kind, speech_s, data, recording FROM models WHERE name = ? ORDER BY rowid"
        with self.errors():
            return [Model(*row) for row in self.connection.execute(query, (name,))]

    def with_some_recordings_missing(self) -> list[str]:
        query = (
            "SELECT name FROM models WHERE kind = 'voice' GROUP BY name HAVING count(DISTINCT typeof(recording)) > 1"
        )
        with self.errors():
            return [name for (name,) in self.connection.execute(query)]

    def create(
        self,
        name: str,
        models: Iterable[Model],
        consent_date: date,
        access: Access | None = None,
        aids: Aids | None = None,
    ) -> None:
        with self.transaction() as connection:
            self.refuse_if_enrolled(name)
            row = name, consent_date.isoformat(), _json(access or Access()), _json(aids or Aids())
            connection.execute("INSERT INTO people VALUES (?, ?, ?, ?)", row)
            self._insert(name, models)

    def update(self, name: str, models: Iterable[Model], dropping: Iterable[Kind] = ()) -> None:
        """Add models to a person, in place of those of the kinds in `dropping`. Their access stays as it is."""
        with self.transaction() as connection:
            self.require(name)
            connection.executemany(
                "DELETE FROM models WHERE name = ? AND kind = ?", [(name, kind) for kind in dropping]
            )
            self._insert(name, models)

    def _insert(self, name: str, models: Iterable[Model]) -> None:
        rows = [(name, model.kind, model.speech_s, model.data, model.recording) for model in models]
        self.connection.executemany("INSERT INTO models VALUES (?, ?, ?, ?, ?)", rows)

    def _change(self, name: str, statement: str, *values: str) -> int:
        with self.transaction() as connection:
            self.require(name)
            return connection.execute(statement, (*values, name)).rowcount

    def set_access(self, name: str, access: Access) -> None:
        self._change(name, "UPDATE people SET access = ? WHERE name = ?", _json(access))

    def set_aids(self, name: str, aids: Aids) -> None:
        self._change(name, "UPDATE people SET aids = ? WHERE name = ?", _json(aids))

    def erase_recordings(self, name: str) -> None:
        self._change(name, "UPDATE models SET recording = NULL WHERE name = ?")

    def undo_add(self, name: str) -> None:
        last = "SELECT max(rowid) FROM models WHERE kind = 'voice' AND name = ? GROUP BY name HAVING count(*) > 1"
        if not self._change(name, f"DELETE FROM models WHERE rowid = ({last})"):
            raise EnrolmentError(f"no speech has been added to {name}")
        self.update(name, [], dropping=["learnt"])  # it may have passed only because of that speech

    def rename(self, old: str, new: str) -> None:
        with self.transaction() as connection:
            self.require(old)
            if new in self:
                raise EnrolmentError(f"{new} is already enrolled")
            connection.execute("PRAGMA defer_foreign_keys = ON")
            for table in ("people", "models"):
                connection.execute(f"UPDATE {table} SET name = ? WHERE name = ?", (new, old))

    def erase(self, name: str) -> bool:
        with self.transaction() as connection:
            return bool(connection.execute("DELETE FROM people WHERE name = ?", (name,)).rowcount)
