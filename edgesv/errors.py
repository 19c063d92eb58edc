"""The errors that a user can do something about. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class EdgesvError(Exception):
    """The base of every error that a user can mend."""


class AudioError(EdgesvError):
    """A recording or a microphone cannot be used."""


class ConfigError(EdgesvError):
    """A profile, a configuration or an argument is wrong."""


class ModelError(EdgesvError):
    """A model is missing, damaged or made for something else."""


class StorageError(EdgesvError):
    """A home or one of its files cannot be read or written."""


class EnrolmentError(EdgesvError):
    """Recordings are not good enough to learn from."""


class HardwareError(EdgesvError):
    """A pin cannot be claimed, read or driven."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EdgesvError(f"{error.name} is not installed; install edgesv with its [{extra}] extra") from error
