import io
import re
import select
import time
from datetime import date
from functools import partial

import numpy as np
import pytest
import soundfile
from helpers import (
    EXIT,
    LED,
    RATE,
    RELAY,
    SENSOR,
    VOICE_ALONE,
    demo,
    digit,
    digits,
    is_locked,
    logged,
    press,
    pulses,
    rows,
    run,
    scene,
    wire,
    write,
)
from scipy.signal import butter, sosfilt

from edgesv import enroll
from edgesv.door.colouring import microphone_has_changed
from edgesv.door.duplex import FileDuplex
from edgesv.door.lockout import Lockout
from edgesv.door.system import clock
from edgesv.errors import ModelError
from edgesv.evaluate.synthetic import passphrase, spoken_digits
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.store.access import Access

BUTTON_ALONE = "door: {let_recordings_open_the_door: true}\n"


def asked(daemon):
    return daemon.policy.attempt.digits


def test_by_default_a_recording_opens_nothing(home, member_file):
    pins = wire(home)
    run("edgesv", "run", "--input", member_file, home=home)
    assert [row["event"] for row in rows(run("edgesv", "log", "--json", home=home))] == ["started", "stopped"]
    assert pulses(pins) == 0


def test_a_dry_run_is_logged_as_one_and_drives_no_pin(home, member_file):
    pins = wire(home, VOICE_ALONE)
    run("edgesv", "run", "--input", member_file, "--dry-run", home=home)
    (row,) = rows(run("edgesv", "log", "--event", "unlock", "--json", home=home))
    assert (row["dry_run"], row["person"], row["outcome"]) == (True, "ann", "accept")
    assert row["score"] >= row["threshold"]
    assert row["snr_db"] and row["model"]
    assert pins.path.read_text() == ""


def test_the_button_the_led_the_sensor_and_the_exit_button(home, visit, member, stranger):
    pins = wire(home, BUTTON_ALONE)

    def script(_):
        yield member
        for voice in (stranger, member):
            press(pins)
            yield voice
        for act in (lambda: pins.drive(SENSOR, True), lambda: pins.drive(SENSOR, False), lambda: press(pins, EXIT)):
            act()
            yield scene(0.2)

    visit(home, script)
    assert [entry.event for entry in logged(home)][1:-1] == [
        *("attempt", "refused", "attempt", "unlock"),
        *("door_opened", "door_closed", "exit_button"),
    ]
    assert (pulses(pins), is_locked(pins)) == (1, True)
    assert any(level.high for level in pins.levels(LED))


def test_people_change_with_no_restart(home, visit, member):
    pins = wire(home, VOICE_ALONE)

    def script(_):
        yield member[: 3 * RATE]
        home.remove("ann")
        yield member[3 * RATE :]
        home.remove("bob")
        yield member
        assert pulses(pins) == 0
        enroll(home, "anna", [demo("voice-a")])
        yield member

    visit(home, script)
    assert [entry.person for entry in logged(home, "unlock")] == ["anna"]


def test_a_lockout_survives_a_restart_until_the_owner_clears_it(home, visit, member, stranger):
    pins = wire(home, BUTTON_ALONE)

    def tries(*voices):
        for voice in voices:
            press(pins)
            yield voice

    def later(_):
        yield from tries(member)
        assert pulses(pins) == 0
        assert rows(run("edgesv", "status", "--json", home=home))[0]["lockout"]
        run("edgesv", "clear-lockout", home=home)
        yield scene(2)
        yield from tries(member)

    visit(home, lambda _: tries(*[stranger] * 5))
    visit(home, later)
    assert pulses(pins) == 1
    assert rows(run("edgesv", "status", "--json", home=home)) == [{"running": False}]


def test_a_full_disk_lets_nobody_in_and_the_door_recovers(home, visit, member):
    pins = wire(home, VOICE_ALONE + "log: {keep_audio: true}")

    def script(daemon):
        daemon.journal.log.pragma("max_page_count = 1")
        yield from (member, member)
        assert pulses(pins) == 0
        daemon.journal.log.pragma("max_page_count = 100000")
        yield member

    faults = [entry for entry in visit(home, script) if entry.event == "fault"]
    assert ["disk is full" in fault.reason for fault in faults] == [True]
    assert pulses(pins) == len(logged(home, "unlock")) == 1


@pytest.mark.parametrize("name", ["log.db", "people.db", "background.npz"])
def test_a_damaged_file_leaves_the_door_locked(home, member_file, name):
    pins = wire(home, VOICE_ALONE)
    pins.drive(RELAY, True)
    (home.path / name).write_bytes(b"\xff" * 5000)
    assert name in run("edgesv", "run", "--input", member_file, home=home, ok=False).stderr
    assert (pulses(pins), is_locked(pins)) == (1, True)


@pytest.mark.parametrize(
    "spoil",
    [lambda block: block._replace(captured_s=block.captured_s - 5), lambda block: block._replace(after_gap=True)],
)
def test_late_or_broken_sound_never_unlocks(home, visit, member, monkeypatch, spoil):
    pins, read = wire(home, VOICE_ALONE), FileDuplex.read
    monkeypatch.setattr(FileDuplex, "read", lambda self: (block := read(self)) and spoil(block))
    visit(home, lambda _: [member])
    assert pulses(pins) == len(logged(home, "unlock")) == 0


def test_a_guest_is_refused_while_the_clock_is_unset_and_a_jump_loses_no_log(home, visit, member, monkeypatch):
    pins = wire(home, VOICE_ALONE)
    with home.people() as people:
        people.set_access("ann", Access(until=date(2099, 1, 1)))
    monkeypatch.setattr(clock, "network_time_is_set", lambda: False)
    visit(home, lambda _: [member])
    monkeypatch.setattr(time, "time", lambda: 4e9)
    visit(home, lambda _: [member])
    assert ["clock" in entry.reason for entry in logged(home, "refused")] == [True, True]
    assert pulses(pins) == 0


@pytest.mark.parametrize("keep", [False, True])
def test_audio_is_kept_only_when_asked(home, visit, member, tmp_path, keep):
    wire(home, VOICE_ALONE + f"log: {{keep_audio: {keep}}}")
    visit(home, lambda _: [member])
    run(
        "edgesv", "log", "--save-clip", logged(home, "unlock")[0].id, clip := tmp_path / "clip.flac", home=home, ok=keep
    )
    assert clip.exists() == keep
    assert not keep or soundfile.info(io.BytesIO(clip.read_bytes())).duration > 1


def test_it_dozes_only_when_idle_and_a_button_wakes_it(home, visit, monkeypatch):
    pins, dozes = wire(home, BUTTON_ALONE), []
    monkeypatch.setattr(FileDuplex, "doze", lambda _, seconds, descriptors: dozes.append(descriptors))

    def script(_):
        yield scene(1)
        descriptors = dozes[-1]
        assert not select.select(descriptors, [], [], 0)[0]
        press(pins)
        assert select.select(descriptors, [], [], 0)[0]
        dozes.clear()
        yield scene(10)  # the attempt, and then the LED's blinking
        assert not dozes
        yield scene(2)
        assert dozes

    assert "refused" in [entry.event for entry in visit(home, script)]


def test_a_second_daemon_is_refused(home, visit, member_file):
    def script(_):
        assert "is running" in run("edgesv", "run", "--input", member_file, home=home, ok=False).stderr
        yield scene(1)

    assert [entry.event for entry in visit(home, script)] == ["started", "stopped"]


def test_passphrase_stumble_and_answer(confirm_home, visit):
    pins = wire(confirm_home)

    def script(daemon):
        yield scene(2, digits("jackson", (6, 2, 0, 7), gap_s=0), 2)
        assert not daemon.policy.attempt
        yield scene(digits("jackson", (8, 1, 5, 3), gap_s=0), 5)
        yield scene(digits("jackson", asked(daemon)[::-1]), 7)
        assert pulses(pins) == 0
        yield scene(digits("jackson", asked(daemon)), 2)

    visit(confirm_home, script)
    assert [(entry.event, entry.person) for entry in logged(confirm_home)][1:-1] == [
        (event, "jackson") for event in ("attempt", "refused", "unlock")
    ]
    reason = logged(confirm_home, "refused")[0].reason
    said, heard = re.fullmatch(r"words: .* \(asked (.*); heard (.*)\)", reason).groups()
    assert heard == said[::-1]
    assert logged(confirm_home, "refused")[0].cause == "words"
    assert pulses(pins) == 1


def test_nothing_said_during_the_prompt_is_heard(confirm_home, visit):
    pins = wire(confirm_home)

    def script(daemon):
        yield scene(2)
        press(pins)
        yield scene(0.1)
        yield scene(digits("jackson", asked(daemon), gap_s=0)[: round(1.4 * RATE)], 15)

    visit(confirm_home, script)
    assert [entry.reason.split(" (")[0] for entry in logged(confirm_home, "refused")] == ["timing: no answer came"]


def test_prompts_in_a_members_voice_bar_that_member_alone(confirm_home, visit):
    for value in range(10):
        write(confirm_home.path / "mine" / f"{value}.wav", digit("jackson", value, 5))
    pins = wire(confirm_home, "sound: {prompts: mine}")

    def script(daemon):
        for who in ("jackson", "lucas"):
            yield scene(2)
            press(pins)
            yield scene(0.1)
            for _ in range(3):
                if daemon.policy.attempt:
                    yield scene(3.5, digits(who, asked(daemon)), 3)
            yield scene(30)

    visit(confirm_home, script)
    assert [entry.person for entry in logged(confirm_home, "unlock")] == ["lucas"]
    assert [(entry.person, "prompts" in entry.reason) for entry in logged(confirm_home, "fault")] == [("jackson", True)]


def test_a_confirm_model_that_fails_stops_the_daemon_locked(confirm_home, visit, monkeypatch):
    pins = wire(confirm_home, VOICE_ALONE)

    def script(_):
        monkeypatch.setattr(EmbeddingModel, "features", lambda *_: np.zeros((1, 1), np.float32))
        yield scene(2, digits("jackson", range(6)), 2)

    with pytest.raises(ModelError, match="confirm model failed"):
        visit(confirm_home, script)
    assert pulses(pins) == 0


def test_the_paper_profile_alone_guards_no_door(paper_home, member_file):
    assert "--dry-run" in run("edgesv", "run", "--input", member_file, home=paper_home, ok=False).stderr


@pytest.mark.parametrize("has_changed", [False, True])
def test_members_answers_show_that_the_microphone_has_changed(talking_home_copy, visit, has_changed):
    pins = wire(home := talking_home_copy, "door: {unlock_s: 0.1}")
    microphone = partial(sosfilt, butter(2, 2500, fs=RATE, output="sos")) if has_changed else np.asarray

    def script(daemon):
        for _ in range(8):
            yield scene(2)
            daemon.policy.lockout = Lockout()
            press(pins)
            yield scene(0.1)
            yield scene(2.5, microphone(spoken_digits(asked(daemon))), 1)

    visit(home, script)
    with home.log() as log:
        assert microphone_has_changed(log) == has_changed


def test_a_dry_run_shows_the_digits(talking_home_copy, tmp_path):
    said = write(tmp_path / "a.wav", scene(2, passphrase(), 2))
    assert re.search(
        r"say \d \d \d \d", run("edgesv", "run", "--dry-run", "--input", said, home=talking_home_copy).stdout
    )


@pytest.mark.parametrize(
    ("settings", "answers"),
    [("", 2), ("door: {learn_voices: false}", 0), (BUTTON_ALONE, 0)],
    ids=["by default", "switched off", "with no challenge"],
)
def test_the_door_learns_only_from_answers_to_its_challenge(talking_home_copy, visit, settings, answers):
    pins = wire(home := talking_home_copy, settings)

    def script(daemon):
        for _ in range(2):
            yield scene(5)
            press(pins)
            yield scene(0.1)
            yield scene(2.5, spoken_digits(asked(daemon) or range(6)), 2)

    visit(home, script)
    assert (pulses(pins), home.bundle().voices["ann"].learnt_answers) == (2, answers)
