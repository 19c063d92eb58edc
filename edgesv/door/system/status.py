"""The running daemon's health, as other commands and Home Assistant see it."""

import os
from itertools import count, pairwise

import msgspec

from edgesv.errors import StorageError
from edgesv.store.files import is_held, storage_errors
from edgesv.store.home import Home

WRITE_EVERY_S = 60
FILE_BYTES = 4096


class Status(msgspec.Struct, frozen=True):
    locked: bool
    door_open: bool | None
    microphone_problem: str | None
    log_problem: str | None
    lockout: bool
    clock_set: bool
    mqtt_connected: bool | None
    people: int
    noise_dbfs: int | None = None
    time_s: float = 0
    version: int = 1


def write_status(home: Home, status: Status) -> None:
    """Over the old bytes, which still works when the disk is full."""
    with storage_errors(home.status_file):
        descriptor = os.open(home.status_file, os.O_WRONLY | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb", 0) as file:
            file.write(msgspec.json.encode(status).ljust(FILE_BYTES))
            file.truncate()


def read_status(home: Home) -> Status | None:
    """None if no daemon is running."""
    if not is_held(home.require().daemon_lock):
        return None
    try:
        # A lock would let a stopped reader stop the daemon, so a read that may have met a write is repeated.
        with storage_errors(home.status_file):
            reads = (home.status_file.read_bytes() for _ in count())
            return msgspec.json.decode(next(one for one, again in pairwise(reads) if one == again), type=Status)
    except (StorageError, msgspec.MsgspecError) as error:
        raise StorageError(f"the daemon is starting, or cannot write its status ({error})") from error
