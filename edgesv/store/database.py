"""Private, versioned SQLite files whose errors name the file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import ClassVar, Self

from edgesv.errors import StorageError
from edgesv.store.files import replacing, require_same_file, storage_errors, taking_turns

REMEDY = "restore a backup, or delete it to start an empty one"


class Database:
    SCHEMA: ClassVar[str]  # of version 1
    MIGRATIONS: ClassVar[Sequence[Sequence[str]]]  # the statements that lead to each later one
    JOURNAL_MODE: ClassVar[str]

    def __init__(self, path: Path, wait_s: float = 10) -> None:
        self.path = path
        with storage_errors(path):
            if not path.exists():
                self._create()
            if not (found := path.stat()).st_size:  # before SQLite opens it, and deletes its write-ahead file
                raise StorageError(f"{path}: damaged: it is empty; {REMEDY}")
        self._found = found
        with self.errors():
            self.connection = sqlite3.connect(path, timeout=wait_s, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self.connection.close()
                raise

    def _create(self) -> None:
        """Whole or not at all, so that an empty file is always damage."""
        with taking_turns(self.path.parent), self.errors():
            if self.path.exists():
                return
            for suffix in ("-wal", "-shm", "-journal"):  # a deleted database's would be played into this one
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            with replacing(self.path) as scratch, closing(sqlite3.connect(scratch)) as connection:
                connection.executescript(
                    f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {self.SCHEMA};"
                    f"{';'.join(chain(*self.MIGRATIONS))};"
                    f"PRAGMA user_version = {len(self.MIGRATIONS) + 1}; PRAGMA journal_mode = {self.JOURNAL_MODE}"
                )

    def _prepare(self) -> None:
        self.connection.executescript(
            "PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF"
        )
        version = self.pragma("user_version")
        if version > len(self.MIGRATIONS) + 1:
            raise StorageError(f"{self.path}: format version {version} needs a newer edgesv")
        if not version:
            raise StorageError(f"{self.path}: damaged: it is not an edgesv database; {REMEDY}")
        if version <= len(self.MIGRATIONS):
            with self.transaction() as connection:
                for statement in chain(*self.MIGRATIONS[self.pragma("user_version") - 1 :]):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(self.MIGRATIONS) + 1}")

    def require_in_place(self) -> None:
        """An open database goes on working after its file is deleted or replaced, but nobody else sees it."""
        require_same_file(self.path, self._found)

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
    def revision(self) -> tuple[int, int]:
        """Changes whenever another process writes, through SQLite or over the file."""
        with storage_errors(self.path):
            return self.pragma("data_version"), self.path.stat().st_ctime_ns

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
