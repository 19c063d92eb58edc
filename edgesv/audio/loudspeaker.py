"""Play short sounds without waiting for them."""

import time
from typing import Any

import numpy as np
import soxr

from edgesv.audio.devices import device_errors, find_device, working_rate_hz
from edgesv.units import RATE_HZ, Floats

TAIL_S = 0.3  # of silence, since sounddevice throws away what is still buffered at the end
STUCK_S = 3.0  # a stream that never ends is closed


class Loudspeaker:
    """The device is held only while it plays."""

    def __init__(self, name: str | None, volume_percent: float) -> None:
        self._name, self._peak = name, volume_percent / 100
        self._stream: Any = None
        self._give_up_s = 0.0

    def play(self, samples: Floats) -> None:
        device = find_device(self._name, "output")
        with device_errors(f"loudspeaker {device['name']}") as sounddevice:
            rate_hz = working_rate_hz(device, "output", 1)
            samples = self._peak / (np.abs(samples).max() or 1) * samples
            samples = np.pad(samples, (0, round((TAIL_S + device["default_high_output_latency"]) * RATE_HZ)))
            sounddevice.play(soxr.resample(samples, RATE_HZ, rate_hz), rate_hz, device=device["index"])
            self._stream = sounddevice.get_stream()
        self._give_up_s = time.monotonic() + len(samples) / RATE_HZ + STUCK_S

    def release(self) -> None:
        """Let go of the device if the sound has ended."""
        if self._stream is not None and (not self._stream.active or time.monotonic() > self._give_up_s):
            self._stream.close()
            self._stream = None

    @property
    def busy(self) -> bool:
        self.release()
        return self._stream is not None
