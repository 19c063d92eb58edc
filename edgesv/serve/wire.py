"""Wyoming's events, read within limits. The package itself reads whatever length a peer claims."""

import asyncio
from typing import cast
from urllib.parse import urlsplit

from wyoming.event import Event, async_read_event

from edgesv.errors import ConfigError, EdgesvError

LARGEST_PART_BYTES = 2**21


class ProtocolError(EdgesvError):
    """A peer has broken the protocol or a limit."""


class _BoundedReader:
    def __init__(self, reader: asyncio.StreamReader) -> None:
        self.readline, self._reader = reader.readline, reader

    async def readexactly(self, size: int) -> bytes:
        if size > LARGEST_PART_BYTES:
            raise ProtocolError(f"a message is larger than {LARGEST_PART_BYTES >> 20} MiB")
        return await self._reader.readexactly(size)


async def read_event(reader: asyncio.StreamReader) -> Event | None:
    """None at the end of the stream, or for a line that is not JSON."""
    try:
        event = await async_read_event(cast(asyncio.StreamReader, _BoundedReader(reader)))
    except (asyncio.IncompleteReadError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ProtocolError("a malformed message") from error
    if event and not (isinstance(event.type, str) and isinstance(event.data, dict)):
        raise ProtocolError("a malformed message")
    return event


def address_of(uri: str) -> tuple[str, int]:
    try:
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ConfigError(f"{uri}: expected tcp://HOST:PORT")
