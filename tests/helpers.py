import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from edgesv import read_audio
from edgesv.augment.scenes import at_speed
from edgesv.store.shipped import DATA

RATE = 16000
ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("EDGESV_SHARED", ROOT.parent / "shared"))
CORPUS, CAMPPLUS = SHARED / "corpus", SHARED / "yardstick" / "campplus.onnx"
BIN = Path(sys.executable).parent
VOICE_ALONE = "door: {let_recordings_open_the_door: true, any_speech_starts_an_attempt: true, unlock_s: 0.5}\n"
RELAY, TALK, EXIT, SENSOR, LED = 17, 22, 23, 24, 27


def need_shared():
    if not CORPUS.is_dir():
        pytest.skip("../shared is absent")


def need_program(name):
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"{name} is not installed")
    return path


def demo(name):
    return read_audio(DATA / "demo" / f"{name}.ogg")


def anns_words():
    """A sentence that she enrolled with, a little faster. Mixtures alone are too strict for tests to rely on others."""
    return at_speed(demo("voice-a")[: round(4.3 * RATE)], 1.01)


def hiss(seconds, level=0.001, seed=0):
    return level * np.random.default_rng(seed).standard_normal(round(seconds * RATE), np.float32)


def scene(*parts, level=0.001):
    """Speech and pauses (in seconds) in turn, over a faint hiss."""
    wave = np.concatenate([np.zeros(round(p * RATE)) if np.isscalar(p) else p for p in parts]).astype(np.float32)
    return wave + hiss(len(wave) / RATE, level)


def write(path, wave, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, wave, rate, **options)
    return path


def digit(who, value, take):
    return read_audio(CORPUS / "digits" / who / f"{value}_{take:02}.flac")


def digits(who, values, take=10, gap_s=0.1):
    gap = np.zeros(round(gap_s * RATE), np.float32)
    return np.concatenate([part for value in values for part in (digit(who, value, take), gap)])


def outcomes(verifier, wave):
    return [(decision.outcome, decision.speaker) for decision in verifier.decisions([wave])]


def accepted(verifier, wave):
    return [speaker for _, speaker in outcomes(verifier, wave) if speaker]


def run(*words, home=None, ok=True, **options):
    """An installed command. It never shows a traceback, and fails exactly when it should."""
    command = [BIN / words[0], *map(str, words[1:]), *(["--home", home.path] if home else [])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr + done.stdout
    return done


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def wire(home, text="", active="high"):
    """Configure fake pins, and return them."""
    from edgesv.door.fake_pins import FakePins

    pins = FakePins(home.path.parent / "pins")
    home.config_file.write_text(
        f"pins:\n  chip: fake:{pins.path}\n  relay: {{gpio: {RELAY}, active: {active}}}\n"
        f"  led: {{gpio: {LED}, active: high}}\n  talk_button: {{gpio: {TALK}, active: low}}\n"
        f"  exit_button: {{gpio: {EXIT}, active: low}}\n  door_sensor: {{gpio: {SENSOR}, active: high}}\n{text}"
    )
    return pins


def press(pins, gpio=TALK):
    pins.drive(gpio, False)
    pins.drive(gpio, True)


def pulses(pins):
    return sum(level.high for level in pins.levels(RELAY))


def is_locked(pins):
    return not any(level.high for level in pins.levels(RELAY)[-1:])


def logged(home, event=None):
    with home.log() as log:
        return list(log.entries(event=event))


def spoil_model(home, name, kind="voice"):
    with home.people() as people, people.transaction() as connection:
        connection.execute("UPDATE models SET data = substr(data, 500) WHERE name = ? AND kind = ?", (name, kind))


def spoil_record(home, name):
    with home.people() as people, people.transaction() as connection:
        connection.execute("UPDATE people SET access = substr(access, 3) WHERE name = ?", (name,))
