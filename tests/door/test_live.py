"""The installed daemon on real PortAudio capture, through a PulseAudio null sink."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import (
    BIN,
    RATE,
    anns_words,
    demo,
    digits,
    is_locked,
    logged,
    need_program,
    press,
    pulses,
    rows,
    run,
    scene,
    wait_for,
    wire,
)
from null_sink import NullSink

SOUND = "sound: {microphone: pulse, loudspeaker: pulse}\n"


@pytest.fixture
def porch(tmp_path_factory, monkeypatch):
    need_program("pulseaudio")
    porch = NullSink(tmp_path_factory.mktemp("pa"))
    for name, value in porch.environment.items():
        monkeypatch.setenv(name, value)
    porch.start()
    yield porch
    porch.kill()


def status(home):
    return rows(run("edgesv", "status", "--json", home=home))[0]


@contextmanager
def daemon_of(home):
    with subprocess.Popen([BIN / "edgesv", "run", "--home", home.path], stdin=subprocess.DEVNULL) as daemon:
        try:
            wait_for(lambda: logged(home, "started"))
            yield daemon
        finally:
            daemon.send_signal(signal.SIGTERM)
    assert daemon.returncode == 0


def test_a_member_opens_a_stranger_does_not_and_a_dead_sound_server_is_outlived(porch, home):
    pins = wire(home, SOUND + "door: {let_recordings_open_the_door: true, unlock_s: 0.3}")

    def try_door(voice):
        press(pins)
        porch.say(scene(2, voice, 1))

    with daemon_of(home):
        try_door(demo("stranger"))
        wait_for(lambda: logged(home, "refused"))
        try_door(anns_words())
        wait_for(lambda: pulses(pins) == 1)
        porch.kill()
        wait_for(lambda: logged(home, "deaf"))
        assert status(home)["microphone_problem"]
        porch.start()
        wait_for(lambda: logged(home, "hearing"))
        try_door(anns_words())
        wait_for(lambda: pulses(pins) == 2)
    assert is_locked(pins)
    assert len(logged(home, "deaf")) == 1


def test_a_chatty_answer_opens_the_door_once(porch, confirm_home):
    pins = wire(confirm_home, SOUND + "door: {unlock_s: 0.3}")
    with daemon_of(confirm_home):
        asked = porch.prompt_after(lambda: porch.saying(scene(2, digits("jackson", (8, 1, 5, 3), gap_s=0))))
        chatty = digits("jackson", [asked[0], *asked], gap_s=0.3), digits("jackson", [6])[::-1]
        porch.say(answer := scene(0.5, *chatty, 2))
        wait_for(lambda: pulses(pins) == 1 and is_locked(pins))
        again = porch.prompt_after(lambda: press(pins))
        porch.say(answer if sum(a != b for a, b in zip(asked, again, strict=True)) > 1 else answer[::-1])
        wait_for(lambda: logged(confirm_home, "refused"))
    assert pulses(pins) == 1


def test_doctor_and_enrolment_borrow_the_microphone_from_the_daemon(porch, home):
    wire(home, SOUND)
    with daemon_of(home):
        found = rows(run("edgesv", "doctor", "--json", home=home))
        assert any("mixtures alone" in row["text"] and row["remedy"] for row in found)
        assert any("Hz; level -6" in row["text"] for row in found)
        talker = porch.saying(scene(3, demo("voice-b"), demo("voice-b")[: 9 * RATE]))
        run("edgesv-train", "enroll", "cat", "--voice-only", home=home)
        talker.kill()
        talker.wait()
        wait_for(lambda: status(home)["people"] == 3 and not status(home)["microphone_problem"])
    assert "lent" in logged(home, "deaf")[0].reason


def test_doctor_gives_a_remedy_for_each_problem(porch, home):
    home.config_file.write_text("sound: {microphone: absent, loudspeaker: absent}")
    problems = [
        row for row in rows(run("edgesv", "doctor", "--json", home=home, ok=False)) if row["level"] == "problem"
    ]
    assert [row["part"] for row in problems] == ["microphone", "loudspeaker"]
    assert all(row["remedy"] for row in problems)


def test_an_answer_given_while_the_daemon_was_stopped_opens_nothing(porch, confirm_home):
    pins = wire(confirm_home, SOUND)
    with daemon_of(confirm_home) as daemon:
        asked = porch.prompt_after(lambda: press(pins))
        daemon.send_signal(signal.SIGSTOP)
        porch.say(scene(0.5, digits("jackson", asked), 1.5))
        daemon.send_signal(signal.SIGCONT)
        assert "lost" in wait_for(lambda: logged(confirm_home, "refused"))[0].reason
    assert pulses(pins) == 0


def test_a_sound_is_played_to_its_end_at_the_volume_set(porch):
    play = (
        "import numpy, time; from edgesv.audio.loudspeaker import Loudspeaker; speaker = Loudspeaker('pulse', 30)\n"
        "speaker.play(numpy.float32([0] * 8000 + [0.5] * 400))\nwhile speaker.busy: time.sleep(0.01)"
    )
    command = ["parec", "--format=float32le", "--rate=16000", "--channels=1", "--latency-msec=20"]
    with (porch.folder / "heard").open("wb") as file, subprocess.Popen(command, stdout=file) as recorder:
        wait_for(lambda: (porch.folder / "heard").stat().st_size)
        subprocess.run([sys.executable, "-c", play], check=True)
        porch.say(scene(0.3))
        recorder.terminate()
    heard = np.fromfile(porch.folder / "heard", np.float32)
    assert (heard > 0.15).sum() > 390
    assert np.median(heard[heard > 0.15]) == pytest.approx(0.3, abs=0.02)
