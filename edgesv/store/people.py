"""Who is enrolled. Names are only ever values in this database, never paths."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

import msgspec

from edgesv.errors import ConfigError, EnrolmentError, StorageError
from edgesv.store.access import Access
from edgesv.store.database import Database

LONGEST_NAME = 64
JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling
Kind = Literal["voice", "words", "passphrase"]


def clean_name(name: str) -> str:
    """The one spelling under which a name is kept, however the keyboard composed it."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise ConfigError(f"a name needs 1 to {LONGEST_NAME} characters")
    if not all(letter.isprintable() or letter in JOINERS or unicodedata.category(letter) == "Zs" for letter in name):
        raise ConfigError(f"the name {name!a} holds a control character, or bytes that are not text")
    return name


class Model(msgspec.Struct, frozen=True):
    """Something learnt of a person, as an archive."""

    kind: Kind
    speech_s: float
    data: bytes


@dataclass(frozen=True)
class Person:
    name: str
    consent_date: date
    access: Access
    speech_s: float
    sittings: int
    has_words: bool
    has_passphrase: bool


class People(Database):
    JOURNAL_MODE = "DELETE"
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY, consent_date TEXT NOT NULL, access TEXT NOT NULL);
        CREATE TABLE IF NOT EXISTS models (
            name TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            kind TEXT NOT NULL, speech_s REAL NOT NULL, data BLOB NOT NULL);
        CREATE INDEX IF NOT EXISTS models_by_name ON models (name, kind, speech_s)
    """

    def all(self) -> list[Person]:
        query = """
            SELECT name, consent_date, access, total(speech_s) FILTER (WHERE kind = 'voice'),
                sum(kind = 'voice'), max(kind = 'words'), max(kind = 'passphrase')
            FROM people JOIN models USING (name) GROUP BY name ORDER BY name"""
        with self.errors():
            rows = self.connection.execute(query).fetchall()
        try:
            return [
                Person(
                    name,
                    date.fromisoformat(day),
                    msgspec.json.decode(access, type=Access),
                    speech_s,
                    sittings,
                    *map(bool, taught),
                )
                for name, day, access, speech_s, sittings, *taught in rows
            ]
        except (msgspec.MsgspecError, ValueError, TypeError) as error:
            raise StorageError(f"{self.path}: damaged: {error}") from error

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
        with self.errors():
            for name, *model in self.connection.execute("SELECT * FROM models ORDER BY name, rowid"):
                yield name, Model(*model)

    def create(self, name: str, models: Iterable[Model], consent_date: date, access: Access | None = None) -> None:
        with self.transaction() as connection:
            self.refuse_if_enrolled(name)
            row = name, consent_date.isoformat(), msgspec.json.encode(access or Access()).decode()
            connection.execute("INSERT INTO people VALUES (?, ?, ?)", row)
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
        rows = [(name, model.kind, model.speech_s, model.data) for model in models]
        self.connection.executemany("INSERT INTO models VALUES (?, ?, ?, ?)", rows)

    def set_access(self, name: str, access: Access) -> None:
        with self.transaction() as connection:
            self.require(name)
            connection.execute(
                "UPDATE people SET access = ? WHERE name = ?", (msgspec.json.encode(access).decode(), name)
            )

    def erase(self, name: str) -> bool:
        with self.transaction() as connection:
            return bool(connection.execute("DELETE FROM people WHERE name = ?", (name,)).rowcount)
