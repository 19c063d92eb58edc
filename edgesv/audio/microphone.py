"""Capture at the device's own rate, through a bounded buffer."""

import queue
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from edgesv.audio.devices import device_errors, find_device, working_rate_hz
from edgesv.audio.resampler import Resampler
from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

BACKLOG_S = 2.0
STALL_S = 3.0


class Block(NamedTuple):
    samples: Floats  # mono, 16 kHz
    captured_s: float  # when the first of its samples arrived, on the monotonic clock
    after_gap: bool = False  # samples were lost before it


class Microphone:
    def __init__(self, name: str | None, channel: int, block_ms: int) -> None:
        device = find_device(name, "input")
        self.name = str(device["name"])
        if channel > device["max_input_channels"]:
            raise AudioError(
                f"microphone: {self.name} has {device['max_input_channels']} channels, so no channel {channel}"
            )
        self.rate_hz = working_rate_hz(device, "input", channel)
        self._channel, self._resample = channel, Resampler(self.rate_hz)
        self._captured: queue.SimpleQueue[tuple[bytes, float, bool]] = queue.SimpleQueue()
        self._most_blocks = round(1000 * BACKLOG_S / block_ms)
        self._overflowed = False
        with device_errors(f"microphone {self.name}") as sounddevice:
            self._stream = sounddevice.RawInputStream(
                self.rate_hz,
                self.rate_hz * block_ms // 1000,
                device["index"],
                channel,
                "float32",
                latency=2 * block_ms / 1000,
                callback=self._copy,
            )
            try:
                self._stream.start()
            except sounddevice.PortAudioError:
                self._stream.close()
                raise
        self._last_s = time.monotonic()

    def _copy(self, data: Any, _frames: int, _time: object, status: Any) -> None:
        """On PortAudio's thread, where an exception would end the stream unseen: it only copies."""
        if self._captured.qsize() >= self._most_blocks:
            self._overflowed = True
            return
        self._captured.put((bytes(data), time.monotonic(), self._overflowed or status.input_overflow))
        self._overflowed = False

    def read(self, timeout_s: float, gathered: bool = False) -> Block | None:
        """The next fresh block, `gathered` with all that wait after it if asked.

        Raises AudioError once the device has stalled: unplugging gives no other sign.
        """
        dropped = False
        try:
            while True:
                data, captured_s, after_gap = self._captured.get(timeout=timeout_s)
                self._last_s = time.monotonic()
                if self._last_s - captured_s < (timeout_s if dropped else BACKLOG_S):
                    break
                dropped = True
        except queue.Empty:
            if time.monotonic() - self._last_s > STALL_S:
                raise AudioError(f"microphone {self.name}: sends nothing; it may be unplugged") from None
            self._overflowed |= dropped
            return None
        parts = [data]
        for _ in range(self._captured.qsize() if gathered else 0):
            data, _later_s, is_cut_off = self._captured.get()
            parts, after_gap = [data] if is_cut_off else [*parts, data], after_gap or is_cut_off
        samples = np.frombuffer(b"".join(parts), np.float32)[self._channel - 1 :: self._channel]
        return Block(self._resample(samples), captured_s, after_gap or dropped)

    def blocks(self) -> Iterator[Floats]:
        while True:
            if block := self.read(0.25):
                yield block.samples

    def record(self, seconds: float) -> Floats:
        blocks = self.blocks()
        parts: list[Floats] = []
        while sum(map(len, parts)) < seconds * RATE_HZ:
            parts.append(next(blocks))
        return np.concatenate(parts)

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
