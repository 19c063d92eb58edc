"""The speech-to-text service that stands behind this one."""

import asyncio
from collections.abc import Iterable

from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, async_write_event

from edgesv.audio.intake import PCM_FULL_SCALE
from edgesv.errors import EdgesvError
from edgesv.serve.wire import ProtocolError, read_event
from edgesv.units import RATE_HZ, Floats

CONNECT_S, ANSWER_S = 5, 120
NEEDS = {"supports_transcript_streaming": False, "requires_external_vad": True}
CHUNK_BYTES = 2 * RATE_HZ


class UpstreamError(EdgesvError):
    """The speech-to-text service is down, or gave no answer."""


class Upstream:
    """Each request has a connection of its own, so one that hangs holds up no other."""

    def __init__(self, host: str, port: int) -> None:
        self._host, self._port = host, port

    async def _ask(self, events: Iterable[Event], wanted: str) -> Event:
        try:
            reader, writer = await asyncio.wait_for(asyncio.open_connection(self._host, self._port), CONNECT_S)
            try:
                async with asyncio.timeout(ANSWER_S):
                    for event in events:
                        await async_write_event(event, writer)
                    while answer := await read_event(reader):
                        if answer.type == wanted:
                            return answer
                        if answer.type == "error":
                            raise ProtocolError(str(answer.data.get("text")))
                    raise ProtocolError("it hung up")
            finally:
                writer.transport.abort()
        except (OSError, ProtocolError) as error:
            raise UpstreamError(f"the speech-to-text service failed: {str(error) or 'it took too long'}") from error

    async def describe(self) -> Event:
        """Its speech-to-text programs alone. Only whole transcripts are passed on."""
        programs = (await self._ask([Event("describe")], "info")).data.get("asr")
        if not isinstance(programs, list) or not all(isinstance(one, dict) for one in programs):
            raise UpstreamError("the upstream service offers no speech-to-text")
        ours = [one | {"name": f"edgesv + {one.get('name')}", **NEEDS} for one in programs]
        return Event("info", {"asr": ours})

    async def transcribe(self, request: Event, samples: Floats) -> Event:
        pcm = (samples * PCM_FULL_SCALE).round().clip(-PCM_FULL_SCALE, PCM_FULL_SCALE - 1).astype("<i2").tobytes()
        chunks = [
            AudioChunk(RATE_HZ, 2, 1, pcm[at : at + CHUNK_BYTES]).event() for at in range(0, len(pcm), CHUNK_BYTES)
        ]
        return await self._ask([request, AudioStart(RATE_HZ, 2, 1).event(), *chunks, AudioStop().event()], "transcript")
