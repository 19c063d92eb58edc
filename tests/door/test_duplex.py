import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import wait_for

from edgesv.audio import devices, microphone
from edgesv.door import duplex
from edgesv.errors import AudioError
from edgesv.store.config import Sound

BLOCK = np.random.default_rng(0).standard_normal((3840, 2), np.float32) * np.float32([0, 0.1])


class FakePortAudio:
    """What a null sink cannot do: be busy, stall, overflow and change its number."""

    PortAudioError = type("PortAudioError", (Exception,), {})
    _initialized = 1

    def __init__(self):
        self.plugged, self.listed, self.busy, self.opened = [], [], False, []
        self.recording_hz = 48000
        self.stop = self._terminate = lambda: None

    def _initialize(self):
        self.listed = list(self.plugged)

    def query_devices(self, name=None, kind=None):
        known = {"max_input_channels": 2, "default_samplerate": 48000.0}
        found = [{"name": one, "index": at, **known} for at, one in enumerate(self.listed)]
        return next(device for device in found if name in device["name"]) if kind else found

    def check_input_settings(self, device, channels, dtype, samplerate):
        if samplerate != self.recording_hz:
            raise self.PortAudioError("Invalid sample rate")

    def RawInputStream(self, rate, size, device, channels, dtype, latency, callback):
        if self.busy:
            raise self.PortAudioError("Device unavailable")
        self.opened.append((device, rate))
        self.deliver = lambda block=BLOCK, lost=False: callback(
            block.tobytes(), size, None, SimpleNamespace(input_overflow=lost)
        )
        return SimpleNamespace(start=self.deliver, close=lambda: None)


@pytest.fixture
def rig(home, monkeypatch):
    fake = FakePortAudio()
    monkeypatch.setattr(devices, "portaudio", lambda: fake)
    monkeypatch.setattr(duplex, "portaudio", lambda: fake)
    for module, name in ((duplex, "RETRY_S"), (duplex, "WAIT_S"), (duplex, "DEAD_S"), (microphone, "STALL_S")):
        monkeypatch.setattr(module, name, 0.05)
    return fake, duplex.LiveDuplex(home, Sound(microphone="USB", channel=2), 80, lends=True)


def deaf_because(live):
    return wait_for(lambda: not live.read() and live.problem)


def test_it_outlives_a_missing_busy_stalled_and_renumbered_microphone(rig):
    fake, live = rig
    assert "none is connected" in deaf_because(live)
    fake.plugged, fake.busy = ["USB (hw:1,0)"], True
    wait_for(lambda: "unavailable" in deaf_because(live))
    fake.busy = False
    assert wait_for(live.read).samples.std() > 0.03
    assert live.problem is None
    assert "sends nothing" in deaf_because(live)
    fake.plugged = ["HDMI", "USB (hw:2,0)"]
    assert wait_for(live.read).after_gap
    assert fake.opened == [(0, 48000), (1, 48000)]


def test_lost_samples_and_a_backlog_are_marked_and_old_sound_is_dropped(rig, monkeypatch):
    fake, live = rig
    fake.plugged = ["USB"]
    wait_for(live.read)
    for lost in (False, True):
        fake.deliver(lost=lost)
        assert live.read().after_gap == lost
    for _ in range(500):
        fake.deliver()
    assert live._microphone._captured.qsize() == 25
    monkeypatch.setattr(microphone, "BACKLOG_S", 0.1)
    monkeypatch.setattr(microphone, "STALL_S", 5)
    time.sleep(0.15)
    assert live.read() is None
    fake.deliver()
    assert live.read().after_gap


def test_what_came_during_a_doze_is_read_at_once_but_nothing_from_before_a_gap(rig, monkeypatch):
    fake, live = rig
    fake.plugged, fake.recording_hz, waits_s = ["USB"], 16000, []
    monkeypatch.setattr(duplex.select, "select", lambda *args: waits_s.append(args[-1]))
    wait_for(live.read)
    for losses, blocks in (([False] * 3, 3), ([False, False, True, False], 2)):
        live.doze(np.inf, [])
        for lost in losses:
            fake.deliver(lost=lost)
        block = live.read()
        assert (len(block.samples), block.after_gap) == (blocks * len(BLOCK), any(losses))
    live.doze(0.16, [])
    live._read_s -= 1.5  # a slow decision has used the time up
    live.doze(0.96, [])
    assert len(waits_s) == 2
    assert max(waits_s) < microphone.BACKLOG_S - 0.5


def test_a_run_of_zeros_is_a_dead_microphone(rig):
    fake, live = rig
    fake.plugged = ["USB"]
    wait_for(live.read)
    assert "zeros" in wait_for(lambda: (fake.deliver(0 * BLOCK), live.read(), live.problem)[-1])


def test_a_noise_gates_zeros_are_not(rig, monkeypatch):
    fake, live = rig
    fake.plugged = ["USB"]
    monkeypatch.setattr(microphone, "STALL_S", 5)
    wait_for(live.read)
    for gain in (0, 0, 0, 1, *[0] * 10):
        fake.deliver(gain * BLOCK)
        live.read()
        time.sleep(0.02)
    assert live.problem is None


def test_a_device_that_records_at_another_rate_than_it_plays_at(rig):
    fake, live = rig
    fake.plugged, fake.recording_hz = ["USB"], 16000
    wait_for(live.read)
    assert fake.opened == [(0, 16000)]


def test_sound_that_waited_while_the_process_was_stopped_is_dropped(rig, monkeypatch):
    fake, live = rig
    fake.plugged = ["USB"]
    monkeypatch.setattr(duplex, "BACKLOG_S", 0.5)
    wait_for(live.read)
    time.sleep(0.6)
    fake.deliver()
    assert live.read() is None
    assert wait_for(live.read).after_gap


def test_a_sound_system_that_fails_as_it_loads_is_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("class PortAudioError(Exception): pass\nraise PortAudioError('no host')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(AudioError, match="no host"):
        devices.portaudio()
