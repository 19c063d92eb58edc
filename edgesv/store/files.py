"""Private, atomic files."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgesv.errors import StorageError


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror or error}") from error


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private scratch file that takes the place of `path` if the body succeeds: the old or the new, never a mix."""
    with storage_errors(path):
        descriptor, name = tempfile.mkstemp(prefix=".", suffix=".part", dir=path.parent)
        os.close(descriptor)
        scratch = Path(name)
        try:
            yield scratch
            sync(scratch)
            scratch.replace(path)
            sync(path.parent)
        finally:
            scratch.unlink(missing_ok=True)


def write_private(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def held(path: Path, shared: bool = False) -> Iterator[bool]:
    """Try to lock a file, and say whether that worked. The kernel lets go however the process ends."""
    with storage_errors(path):
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            locked = True
        except BlockingIOError:
            locked = False
        yield locked
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    with held(path, shared=True) as locked:
        return not locked


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Wait for any other process that is doing this with the same file or folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def require_same_file(path: Path, opened: os.stat_result) -> None:
    with storage_errors(path), suppress(FileNotFoundError):
        if os.path.samestat(path.stat(), opened):
            return
    raise StorageError(f"{path}: deleted or replaced while in use")


def move_up(folder: Path) -> None:
    """Move a folder's files over those beside it. Any process can finish this for one that was interrupted."""
    with storage_errors(folder), taking_turns(folder.parent):
        if folder.exists():
            for file in sorted(folder.iterdir()):
                file.replace(folder.parent / file.name)
            sync(folder.parent)
            folder.rmdir()
