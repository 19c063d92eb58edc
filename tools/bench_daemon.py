"""The daemon over a whole day, and live beside the peer.

python tools/bench_daemon.py day      # 24 hours of street sound and strangers, down a pipe
python tools/bench_daemon.py live     # needs pulseaudio, and the yardstick's requirements
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
from bench_challenge import MEMBERS as TAUGHT
from bench_challenge import household
from corpus import CORPUS, YARDSTICK, program, yardstick

from edgesv import Home, enroll, read_audio
from edgesv.units import RATE_HZ

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "tests")]
from helpers import RELAY, logged, press, wait_for, wire
from null_sink import NullSink

scenes = yardstick("scenes")
MEMBERS = sorted((CORPUS / "eval").iterdir())[:5]
LIVE_S, TALK_S = 60, 30
SOUND = "sound: {microphone: pulse, loudspeaker: pulse}\n"
CAPTURE = """
import queue, time, numpy, sounddevice, soxr
blocks, rate = queue.SimpleQueue(), sounddevice.query_devices("pulse")["default_samplerate"]
resampler, copy = soxr.ResampleStream(rate, 16000, 1), lambda data, *_: blocks.put(bytes(data))
with sounddevice.RawInputStream(rate, int(rate * 0.08), "pulse", 1, "float32", latency=0.16, callback=copy):
    while True:
"""
CAPTURE_ALONE = CAPTURE + "        time.sleep(1); [blocks.get() for _ in range(blocks.qsize())]"
PEER = f"""import sys; sys.path.append({str(YARDSTICK)!r}); import peer{CAPTURE}
        peer.vad.accept_waveform(resampler.resample_chunk(numpy.frombuffer(blocks.get(), "float32")))
        while not peer.vad.empty():
            peer.embed(numpy.array(peer.vad.front.samples, "float32"))
            peer.vad.pop()
"""


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def used_ms(pid: int) -> tuple[float, float]:
    """By the main thread, and by all threads, which includes PortAudio's and the sound server's client."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    threads = {int(task.name): int((task / "schedstat").read_text().split()[0]) / 1e6 for task in tasks}
    return threads[pid], sum(threads.values())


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
                peaks.append(peak_mib(daemon.pid))
        daemon.stdin.close()
    counts = {event: len(logged(home, event)) for event in ("attempt", "refused", "unlock")}
    print(f"CPU: {(sum(os.times()[2:4]) - before_s) / 86.4:.1f} ms/s")
    counts["false starts"] = sum("passphrase" in entry.reason for entry in logged(home, "attempt"))
    print(
        f"24 h: {counts}; most memory in the first hour {max(peaks[:60]):.1f} MiB, afterwards {max(peaks[60:]):.1f} MiB"
    )


def beside_the_peer(sink: NullSink, homes: dict[str, Home]) -> None:
    """All listen to one microphone at once, so that whatever else the machine does falls on them alike."""
    commands = {label: [*program("edgesv"), "run", "--home", home.path] for label, home in homes.items()}
    commands |= {label: [sys.executable, "-c", code] for label, code in (("capture", CAPTURE_ALONE), ("peer", PEER))}
    talk = np.concatenate([read_audio(file) for member in MEMBERS for file in sorted((member / "enroll").iterdir())])
    phrase = np.pad(TAUGHT[0].say(TAUGHT[0].phrase, [3], np.random.default_rng(0)), (RATE_HZ, 3 * RATE_HZ))
    with ExitStack() as stack:
        pids = {}
        for label, command in commands.items():
            process = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            )
            stack.callback(process.terminate)
            pids[label] = process.pid
        time.sleep(8)
        for scene, wave in (("idle", np.zeros(LIVE_S * RATE_HZ)), ("endless talk", talk[: TALK_S * RATE_HZ])):
            before, start_s = np.array(list(map(used_ms, pids.values()))), time.monotonic()
            sink.say(wave)
            rates = (np.array(list(map(used_ms, pids.values()))) - before) / (time.monotonic() - start_s)
            for label, own, share in zip(pids, rates, rates / rates[-1], strict=True):
                print(f"{scene}, {label}: (loop, with capture) = {own.round(2)} ms/s, {share.round(2)} of the peer")
        sink.say(np.concatenate([phrase, talk[: 6 * RATE_HZ], np.zeros(4 * RATE_HZ)]))
        assert all(logged(home, "attempt") for home in homes.values())
        print("peak MiB, after an attempt:", {label: round(peak_mib(pid)) for label, pid in pids.items()}, flush=True)


def live(folder: Path) -> None:
    homes = {label: household(folder / label / "home", label == "mixtures") for label in ("mixtures", "confirm")}
    for home in homes.values():
        wire(home, SOUND)
    sink = NullSink(folder)
    os.environ.update(sink.environment)
    sink.start()
    beside_the_peer(sink, homes)
    earlier = len(logged(home, "attempt"))
    for member in MEMBERS:
        enroll(home, member.name, sorted((member / "enroll").iterdir()))
    pins = wire(
        home, SOUND + "door: {let_recordings_open_the_door: true, any_speech_starts_an_attempt: true, unlock_s: 0.2}"
    )
    with subprocess.Popen(
        [*program("edgesv"), "run", "--home", home.path], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as daemon:
        wait_for(lambda: len(logged(home, "started")) == 2)
        for member in MEMBERS:
            sink.say(np.pad(read_audio(member / "same" / "00.flac"), (24000, 0)))
        daemon.terminate()
    sink.kill()
    # The attempt's entry is stamped first thing after the decision, so the gap covers both log writes and the sync.
    offset_s = time.time() - time.monotonic()
    pulses_s = [level.monotonic_s + offset_s for level in pins.levels(RELAY) if level.high]
    gaps_ms = [
        1000 * (at_s - entry.time_s) for at_s, entry in zip(pulses_s, logged(home, "attempt")[earlier:], strict=True)
    ]
    print(f"decision to relay: at most {max(gaps_ms):.1f} ms in {len(gaps_ms)} unlocks")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["day"]:
            day(household(Path(scratch, "home")))
        elif sys.argv[1:] == ["live"]:
            live(Path(scratch))
        else:
            sys.exit(__doc__)
