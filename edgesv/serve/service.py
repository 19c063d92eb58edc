"""A Wyoming speech-to-text service that passes on only what members say. A recording passes it, so it opens nothing."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import numpy as np
from wyoming.error import Error
from wyoming.event import Event, async_write_event

from edgesv.audio.intake import Intake
from edgesv.decision.command import CommandJudge, Verdict
from edgesv.errors import EdgesvError
from edgesv.serve.handover import handed_over
from edgesv.serve.household import Household
from edgesv.serve.tags import tagged
from edgesv.serve.upstream import Upstream
from edgesv.serve.wire import ProtocolError, read_event
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.units import RATE_HZ, Floats

logger = logging.getLogger(__name__)
# Home Assistant connects for all of its satellites from one address.
MOST_CONNECTIONS, MOST_FROM_ONE_ADDRESS = 128, 32
LONGEST_COMMAND_S, SILENT_S, SLOWEST_COMMAND_S = 30, 20, 60
MOST_EVENTS, MOST_CHANNELS = 20_000, 8
STEP_SAMPLES = RATE_HZ // 12


@dataclass(frozen=True)
class Options:
    tag_speaker: bool = False
    allow_strangers: bool = False


class _Format(msgspec.Struct):
    rate: int
    width: int
    channels: int


class _Command:
    """The audio of one request. Of several channels it takes the first, where satellites put the processed sound."""

    def __init__(self, bundle: Bundle, audio_format: _Format) -> None:
        if audio_format.width != 2 or not 1 <= audio_format.channels <= MOST_CHANNELS:
            raise ProtocolError(f"expected 16-bit samples in 1 to {MOST_CHANNELS} channels")
        self.format, self._intake = audio_format, Intake(audio_format.rate)
        self.judge = CommandJudge(bundle.fresh_endpointer(LONGEST_COMMAND_S), bundle.backend) if bundle.voices else None
        self._samples = np.zeros(LONGEST_COMMAND_S * RATE_HZ, np.float32)
        self._count = self._judged = 0

    @property
    def samples(self) -> Floats:
        return self._samples[: self._count]

    async def add(self, pcm: bytes) -> None:
        if len(pcm) % (2 * self.format.channels):
            raise ProtocolError("an audio chunk ends within a sample")
        block = self._intake(np.frombuffer(pcm, "<i2")[:: self.format.channels])
        if self._count + len(block) > len(self._samples):
            raise ProtocolError(f"a command is longer than {LONGEST_COMMAND_S} s")
        self._samples[self._count :][: len(block)] = block
        self._count += len(block)
        if self._count - self._judged >= STEP_SAMPLES:
            await asyncio.to_thread(self._catch_up)

    def _catch_up(self) -> None:
        if self.judge:
            self.judge.hear(self.samples[self._judged :])
        self._judged = self._count

    def verdict(self) -> Verdict:
        self._catch_up()
        return self.judge.finish() if self.judge else Verdict(None)


class Service:
    def __init__(self, home: Home, upstream: Upstream, options: Options, heard: Callable[[str], None]) -> None:
        self._home, self._household = home, Household(home)
        self._upstream, self._options, self._heard = upstream, options, heard
        self._connections: Counter[str] = Counter()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Whatever goes wrong ends this connection alone."""
        sender = str((writer.get_extra_info("peername") or ["unknown"])[0])
        self._connections[sender] += 1
        try:
            if self._connections.total() > MOST_CONNECTIONS or self._connections[sender] > MOST_FROM_ONE_ADDRESS:
                raise ProtocolError("too many connections")
            while answer := await self._answer(reader, sender):
                await asyncio.wait_for(async_write_event(answer, writer), SILENT_S)
        except (EdgesvError, OSError) as error:
            text = str(error) or "the client was silent or slow for too long"
            logger.warning("%s: %a", sender, text)
            with suppress(OSError):
                await asyncio.wait_for(async_write_event(Error(text, type(error).__name__).event(), writer), 1)
        except asyncio.CancelledError:  # the service is stopping, and asyncio would report this as a crash
            pass
        finally:
            self._connections -= Counter([sender])
            writer.transport.abort() if writer.transport.get_write_buffer_size() else writer.close()

    async def _answer(self, reader: asyncio.StreamReader, sender: str) -> Event | None:
        """To the next request; None once the client has gone."""
        request, command = Event("transcribe"), None
        async with asyncio.timeout(SLOWEST_COMMAND_S):
            for _ in range(MOST_EVENTS):
                async with asyncio.timeout(SILENT_S):
                    event = await read_event(reader)
                if not event:
                    return None
                if event.type in ("describe", "ping", "audio-stop"):
                    break
                if event.type == "transcribe":
                    request = Event(event.type, event.data)
                elif event.type == "audio-chunk":
                    command = await self._with_chunk(command, event)
                await asyncio.sleep(0)  # a client with much to say must not keep the loop to itself
            else:
                raise ProtocolError(f"more than {MOST_EVENTS} messages in one request")
        if event.type == "audio-stop":
            return await self._transcript(request, command, sender) if command else Event("transcript", {"text": ""})
        return await self._upstream.describe() if event.type == "describe" else Event("pong", event.data)

    async def _with_chunk(self, command: _Command | None, chunk: Event) -> _Command:
        try:
            audio_format = msgspec.convert(chunk.data, _Format)
        except msgspec.ValidationError as error:
            raise ProtocolError(f"a malformed audio chunk: {error}") from error
        command = command or await asyncio.to_thread(lambda: _Command(self._household.bundle(), audio_format))
        if audio_format != command.format:
            raise ProtocolError("the audio's format changed within a command")
        await command.add(chunk.payload or b"")
        return command

    def _speaker_and_speech(self, command: _Command, sender: str) -> tuple[str | None, Floats | None]:
        if handed_over(self._home, sender, command.samples):
            return None, None
        verdict = command.verdict()
        logger.info("%s: %s", sender, verdict.decision.reason if verdict.decision else "nobody spoke")
        if verdict.speaker and command.judge and not self._household.is_suspended(verdict.speaker):
            return verdict.speaker, command.judge.samples_in(verdict.spans)
        return None, command.samples if self._options.allow_strangers else None

    async def _transcript(self, request: Event, command: _Command, sender: str) -> Event:
        speaker, speech = await asyncio.to_thread(self._speaker_and_speech, command, sender)
        if speech is None:
            return Event("transcript", {"text": ""})
        if speaker:
            self._heard(speaker)
        data = (await self._upstream.transcribe(request, speech)).data
        text = str(data.get("text") or "")
        return Event("transcript", data | {"text": tagged(text, speaker) if self._options.tag_speaker else text})
