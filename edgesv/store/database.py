"""Private, versioned SQLite files whose errors name the file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Self

from edgesv.errors import StorageError
from edgesv.store.files import storage_errors

FORMAT_VERSION = 1


class Database:
    SCHEMA: ClassVar[str]
    JOURNAL_MODE: ClassVar[str]

    def __init__(self, path: Path, wait_s: float = 10) -> None:
        self.path = path
        with storage_errors(path):
            if not path.exists():  # closing any descriptor of an open database would drop this process's locks
                os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        with self.errors():
            self.connection = sqlite3.connect(path, timeout=wait_s, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self.connection.close()
                raise

    def _prepare(self) -> None:
        self.connection.executescript(
            "PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF"
        )
        version = self.pragma("user_version")
        if version > FORMAT_VERSION:
            raise StorageError(f"{self.path}: format version {version} needs a newer edgesv")
        if not version:
            self.connection.executescript(
                f"PRAGMA journal_mode = {self.JOURNAL_MODE}; BEGIN IMMEDIATE; {self.SCHEMA};"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            raise StorageError(f"{self.path}: {'damaged: ' if damaged else ''}{error}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.errors(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield self.connection

    def pragma(self, name: str) -> int:
        with self.errors():
            return int(self.connection.execute(f"PRAGMA {name}").fetchone()[0])

    @property
    def revision(self) -> int:
        """Changes whenever another process writes."""
        return self.pragma("data_version")

    def check(self) -> None:
        with self.errors():
            verdict = self.connection.execute("PRAGMA quick_check").fetchone()[0]
        if verdict != "ok":
            raise StorageError(f"{self.path}: damaged: {verdict}")

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while another process writes."""
        with self.errors():
            copy = sqlite3.connect(path)
            try:
                self.connection.backup(copy)
            finally:
                copy.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
