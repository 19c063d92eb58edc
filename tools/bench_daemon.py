"""The daemon over a whole day, and live beside the peer's detector.

python tools/bench_daemon.py day      # 24 hours of street sound and strangers, down a pipe
python tools/bench_daemon.py live     # needs pulseaudio, and the yardstick's requirements
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from bench_challenge import household
from corpus import CORPUS, YARDSTICK, program, yardstick

from edgesv import Home, enroll, read_audio
from edgesv.units import RATE_HZ

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "tests")]
from helpers import RELAY, logged, press, wait_for, wire
from null_sink import NullSink

scenes = yardstick("scenes")
MEMBERS = sorted((CORPUS / "eval").iterdir())[:5]
LIVE_S = 30
PEER_DETECTOR = f"""
import queue, sys; sys.path.append({str(YARDSTICK)!r})
import numpy, peer, sounddevice, soxr
blocks, rate = queue.SimpleQueue(), sounddevice.query_devices("pulse")["default_samplerate"]
resampler, copy = soxr.ResampleStream(rate, 16000, 1), lambda data, *_: blocks.put(bytes(data))
with sounddevice.RawInputStream(rate, int(rate * 0.08), "pulse", 1, "float32", latency=0.16, callback=copy):
    while True:
        peer.vad.accept_waveform(resampler.resample_chunk(numpy.frombuffer(blocks.get(), "float32")))
"""


def memory_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_ms_per_s(pid: int) -> tuple[float, float]:
    """Of the main thread, and of all threads, which includes PortAudio's and the sound server's client."""

    def used_ms() -> np.ndarray:
        threads = {
            int(task.name): int((task / "schedstat").read_text().split()[0])
            for task in Path(f"/proc/{pid}/task").iterdir()
        }
        return np.array([threads[pid], sum(threads.values())]) / 1e6

    time.sleep(4)
    before = used_ms()
    time.sleep(LIVE_S)
    return tuple(((used_ms() - before) / LIVE_S).round(2).tolist())


def day(home: Home) -> None:
    """A stranger speaks in every minute, and one in ten presses the button first."""
    pins, rng = wire(home), np.random.default_rng(0)
    noises = list(scenes.sounds(CORPUS / "noise").values()) + list(scenes.sounds(CORPUS / "ambient").values())[:3]
    strangers = [clip for _, clip in scenes.clips(CORPUS / "eval", "cross")]
    command, peaks = [*program("edgesv"), "run", "--input", "-", "--home", home.path], []
    before_s = sum(os.times()[2:4])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as daemon:
        with soundfile.SoundFile(daemon.stdin.fileno(), "w", RATE_HZ, 1, "PCM_16", format="AU", closefd=False) as pipe:
            for minute in range(24 * 60):
                sound = np.resize(noises[rng.integers(len(noises))], 60 * RATE_HZ)
                sound *= 0.01 / sound.std()
                speech = strangers[rng.integers(len(strangers))]
                sound[6 * RATE_HZ :][: len(speech)] += speech * 0.04 / speech.std()
                if minute % 10 == 0:
                    press(pins)
                pipe.write(sound)
                peaks.append(memory_mib(daemon.pid))
        daemon.stdin.close()
    counts = {event: len(logged(home, event)) for event in ("attempt", "refused", "unlock")}
    print(f"CPU: {(sum(os.times()[2:4]) - before_s) / 86.4:.1f} ms/s")
    counts["false starts"] = sum("passphrase" in entry.reason for entry in logged(home, "attempt"))
    print(
        f"24 h: {counts}; most memory in the first hour {max(peaks[:60]):.1f} MiB, afterwards {max(peaks[60:]):.1f} MiB"
    )


def live(home: Home, folder: Path) -> None:
    sink, sound = NullSink(folder), "sound: {microphone: pulse, loudspeaker: pulse}\n"
    os.environ.update(sink.environment)
    sink.start()
    daemon_command = [*program("edgesv"), "run", "--home", home.path]
    pins = wire(home, sound)
    home.config_file.write_text(sound)
    for label, command in (("edgesv", daemon_command), ("the peer's detector", [sys.executable, "-c", PEER_DETECTOR])):
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
            print(f"{label}, nobody speaking: (own, with capture) = {cpu_ms_per_s(process.pid)} ms/s", flush=True)
            process.terminate()
    for member in MEMBERS:
        enroll(home, member.name, sorted((member / "enroll").iterdir()))
    wire(home, sound + "door: {let_recordings_open_the_door: true, any_speech_starts_an_attempt: true, unlock_s: 0.2}")
    with subprocess.Popen(daemon_command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as daemon:
        wait_for(lambda: len(logged(home, "started")) == 2)
        for member in MEMBERS:
            sink.say(np.pad(read_audio(member / "same" / "00.flac"), (24000, 0)))
        daemon.terminate()
    sink.kill()
    # The attempt's entry is stamped first thing after the decision, so the gap covers both log writes and the sync.
    offset_s = time.time() - time.monotonic()
    pulses_s = [level.monotonic_s + offset_s for level in pins.levels(RELAY) if level.high]
    gaps_ms = [1000 * (at_s - entry.time_s) for at_s, entry in zip(pulses_s, logged(home, "attempt"), strict=True)]
    print(f"decision to relay: at most {max(gaps_ms):.1f} ms in {len(gaps_ms)} unlocks")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["day"]:
            day(household(Path(scratch, "home")))
        elif sys.argv[1:] == ["live"]:
            live(household(Path(scratch, "home")), Path(scratch))
        else:
            sys.exit(__doc__)
