import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import RELAY, VOICE_ALONE, demo, is_locked, logged, pulses, run, wait_for, write

from edgesv import Home, create_home, enroll
from edgesv.door.fake_pins import FakePins
from edgesv.export.npz import create_home_from_export

SIGNALS = [signal.SIGKILL, signal.SIGTERM]


def at_every_step(home, number, words, prepare=lambda home: None):
    """A copy of the home after the signal at each step in turn; last, one that was left alone."""

    def attempt(nth):
        copy = Home(shutil.copytree(home.path, home.path.parent / str(nth) / "home"))
        prepare(copy)
        command = [sys.executable, Path(__file__).with_name("killed.py"), nth, int(number), *words, "--home", copy.path]
        return copy, "signalled" in subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout

    with ThreadPoolExecutor(2) as pool:
        for first in range(1, 200, 2):
            for copy, signalled in pool.map(attempt, (first, first + 1)):
                yield copy
                if not signalled:
                    return


@pytest.mark.parametrize("number", SIGNALS)
def test_a_daemon_killed_at_any_step_ends_locked_with_every_pulse_logged(home, member_file, number):
    def prepare(copy):
        copy.config_file.write_text(
            f"{VOICE_ALONE}pins: {{chip: 'fake:{copy.path}/pins', relay: {{gpio: {RELAY}, active: high}}}}"
        )

    counts = []
    for copy in at_every_step(home, number, ["edgesv", "run", "--input", member_file], prepare):
        pins = FakePins(copy.path / "pins")
        wait_for(lambda pins=pins: is_locked(pins))
        assert pulses(pins) <= len(logged(copy, "unlock"))
        counts.append(pulses(pins))
    assert counts[0] == 0
    assert counts.count(1) > 3


@pytest.mark.parametrize("number", SIGNALS)
def test_an_enrolment_killed_at_any_step_leaves_the_old_person_or_the_new(home, member, tmp_path, number):
    words = ["edgesv_train", "enroll", "ann", write(tmp_path / "a.wav", demo("voice-b")[:160000]), "--replace"]
    scores = [copy.bundle().score([member])["ann"] for copy in at_every_step(home, number, words)]
    assert len(scores) > 3
    assert set(scores) == {home.bundle().score([member])["ann"], scores[-1]}
    assert scores[0] != scores[-1]


def test_a_killed_init_leaves_a_whole_home_or_room_for_one(home, tmp_path):
    run("edgesv-train", "export", export := tmp_path / "door.npz", home=home)
    (empty := tmp_path / "device" / "empty").mkdir(parents=True)
    for copy in at_every_step(Home(empty), signal.SIGKILL, ["edgesv", "init", "--from", export]):
        if not copy.exists():
            create_home_from_export(copy, export, None, None)
        assert list(copy.bundle().voices) == ["ann", "bob"]


def test_a_full_disk_during_enrolment_loses_nothing(home, member, tmp_path):
    before, speech = home.bundle().score([member]), write(tmp_path / "a.wav", demo("voice-b"))
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    assert "people.db" in run("edgesv-train", "enroll", "ann", speech, "--replace", home=home, ok=False, **full).stderr
    assert home.bundle().score([member]) == before


def test_a_killed_rebuild_leaves_the_old_home_or_the_new(tmp_path):
    enroll(home := create_home(tmp_path / "a" / "home"), "ann", demo("voice-a")[:160000], keep_recordings=True)
    bundles = (
        copy.bundle() for copy in at_every_step(home, signal.SIGKILL, ["edgesv_train", "rebuild", "--profile", "paper"])
    )
    assert {(one.is_for_experiments, *one.voices) for one in bundles} == {(False, "ann"), (True, "ann")}
