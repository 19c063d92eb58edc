"""The running daemon, while its files are replaced, its log is flooded and its process is stopped."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from helpers import (
    BIN,
    EXIT,
    RATE,
    RELAY,
    SENSOR,
    VOICE_ALONE,
    demo,
    is_locked,
    logged,
    press,
    pulses,
    rows,
    run,
    scene,
    spoil_model,
    spoil_record,
    wait_for,
    wire,
    write,
)

from edgesv import create_home
from edgesv.door.duplex import FileDuplex
from edgesv.door.gpio.guard import Guard
from edgesv.door.gpio.relay import Relay
from edgesv.errors import HardwareError, StorageError
from edgesv.store.config import Pin
from edgesv.store.files import taking_turns
from edgesv.store.log import Entry


def renamed_over(path):
    shutil.copy(path, path.with_suffix(".new")).replace(path)


def test_remove_holds_after_people_db_was_replaced(home, visit, member):
    pins = wire(home, VOICE_ALONE)

    def script(_):
        renamed_over(home.people_file)
        yield member
        assert pulses(pins) == 1
        renamed_over(home.people_file)
        home.remove("ann")
        yield member

    visit(home, script)
    assert pulses(pins) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda home: (shutil.rmtree(home.path), create_home(home.path)),
        lambda home: home.daemon_lock.unlink(),
        lambda home: home.log_file.unlink(),
        lambda home: renamed_over(home.log_file),
    ],
    ids=["a new home", "no lock", "no log", "another log"],
)
def test_a_daemon_whose_home_or_log_has_gone_stops_locked(home, visit, member, change):
    pins = wire(home, VOICE_ALONE)
    with pytest.raises(StorageError, match="deleted or replaced"):
        visit(home, lambda _: (change(home), [member])[1])
    assert pulses(pins) == 0


@pytest.mark.parametrize("suffix", ["", "-wal"])
def test_a_scrambled_log_lets_nobody_in_unrecorded(home, visit, member, suffix):
    pins = wire(home, VOICE_ALONE)

    def script(_):
        # From another process: closing a descriptor here would drop SQLite's locks.
        subprocess.run(["shred", "-n1", "--exact", f"{home.log_file}{suffix}"], check=True)
        yield member

    visit(home, script)
    assert pulses(pins) == (len(logged(home, "unlock")) if suffix else 0)


@pytest.mark.parametrize("spoil", [spoil_model, spoil_record])
def test_one_damaged_person_is_named_and_kept_out_and_the_others_get_in(home, visit, member, spoil):
    pins = wire(home, VOICE_ALONE)
    spoil(home, "bob")
    visit(home, lambda _: [member, scene(3, demo("voice-b")[: 4 * RATE], 2)])
    assert pulses(pins) == 1
    assert [(entry.person, "damaged" in entry.reason) for entry in logged(home, "fault")] == [("bob", True)]


def test_an_erased_name_never_returns_to_the_log(home, visit):
    def script(daemon):
        yield scene(0.2)
        press(pins)
        yield scene(0.1)
        daemon.policy.attempt.claim, daemon.policy.attempt.deadline_s = "ann", 0
        home.remove("ann")
        yield scene(0.2)

    pins = wire(home)
    visit(home, script)
    assert [entry.person for entry in logged(home, "refused")] == [None]


def test_no_flood_drops_an_alarm_and_what_is_dropped_is_counted(home, visit):
    pins = wire(home)

    def script(_):
        for _ in range(70):
            press(pins, EXIT)
            yield scene(0.08)
        yield scene(11)
        for is_open in [True, False] * 65:
            pins.drive(SENSOR, is_open)
            yield scene(0.08)

    visit(home, script)
    assert len(logged(home, "forced_open")) == 65
    assert [entry.reason for entry in logged(home, "dropped")] == ["10 exit_button, 5 door_closed"]


def test_a_door_that_opens_after_an_aborted_unlock_was_forced(home, visit, member, monkeypatch):
    pins, read = wire(home, VOICE_ALONE), FileDuplex.read
    monkeypatch.setattr(FileDuplex, "read", lambda self: (block := read(self)) and block._replace(captured_s=-9))

    def script(_):
        yield member
        pins.drive(SENSOR, True)
        yield scene(0.2)

    visit(home, script)
    assert [entry.event for entry in logged(home)][1:-1] == ["attempt", "refused", "forced_open"]


def test_a_door_that_is_open_at_the_start_is_held_open(home, visit):
    wire(home, "door: {held_open_s: 1}").drive(SENSOR, True)
    visit(home, lambda _: [scene(3)])
    assert len(logged(home, "held_open")) == 1


def test_status_tells_of_a_full_disk_and_an_alarm_waits_for_room(home, visit, monkeypatch):
    pins = wire(home)

    def full(*_, **__):
        raise StorageError("disk is full")

    def script(daemon):
        with monkeypatch.context() as patch:
            patch.setattr(daemon.journal.log, "append", full)
            patch.setattr("tempfile.mkstemp", full)
            pins.drive(SENSOR, True)
            yield scene(1)
            daemon.journal.guarded(lambda: None)
            yield scene(7)
            assert "full" in rows(run("edgesv", "status", "--json", home=home))[0]["log_problem"]
        yield scene(7)
        assert rows(run("edgesv", "status", "--json", home=home))[0]["log_problem"] is None

    visit(home, script)
    assert len(logged(home, "forced_open")) == 1


def test_a_dry_run_leaves_the_service_its_pins(home, visit, member_file):
    pins = wire(home)

    def script(_):
        with pytest.raises(HardwareError, match="busy"):
            pins.input(Pin(gpio=SENSOR, active="high"))
        run("edgesv", "run", "--dry-run", "--input", member_file, home=home)
        yield scene(0.1)

    visit(home, script)


@pytest.mark.parametrize("again", [False, True], ids=["once", "again and again"])
def test_a_process_stopped_in_mid_pulse_does_not_hold_the_door(home, again):
    pins = wire(home, "door: {unlock_s: 1}")
    with subprocess.Popen([BIN / "edgesv", "test-relay", "--home", home.path]) as owner:
        try:
            wait_for(lambda: pulses(pins))
            owner.send_signal(signal.SIGSTOP)
            deadline_s = time.monotonic() + 20
            while again and not is_locked(pins) and time.monotonic() < deadline_s:
                owner.send_signal(signal.SIGSTOP)
            wait_for(lambda: is_locked(pins))
        finally:
            owner.kill()


def test_with_no_guard_there_is_no_pulse(home):
    pins, (reading, writing) = wire(home), os.pipe()
    os.close(reading)
    with pytest.raises(HardwareError, match="guards the relay"):
        Relay(pins.output(Pin(gpio=RELAY, active="high")), Guard(writing)).pulse(1)
    assert pulses(pins) == 0


def test_an_attempt_does_not_outlast_a_stop_on_piped_sound(home, member_file):
    pins, wav = wire(home, "door: {let_recordings_open_the_door: true}"), member_file.read_bytes()
    lead = 44 + 2 * 2 * RATE
    with subprocess.Popen(
        [BIN / "edgesv", "run", "--input", "-", "--home", home.path], stdin=subprocess.PIPE, bufsize=0
    ) as daemon:
        daemon.stdin.write(wav[:lead])
        wait_for(lambda: logged(home, "started"))
        press(pins)
        wait_for(lambda: daemon.stdin.write(wav[44:1044]) and logged(home, "attempt"))
        daemon.send_signal(signal.SIGSTOP)
        daemon.send_signal(signal.SIGCONT)
        daemon.communicate(wav[44:])
    assert (pulses(pins), len(logged(home, "refused"))) == (0, 1)


def test_a_stopped_reader_of_the_status_does_not_stop_the_daemon(home):
    home.status_file.touch()
    with taking_turns(home.status_file):
        run("edgesv", "run", "--input", write(home.path.parent / "quiet.wav", scene(1)), home=home)
    assert logged(home, "stopped")


def test_a_dry_run_deletes_nothing_from_the_log(home, member_file):
    home.config_file.write_text("log: {keep_entries: 100}")
    with home.log() as log:
        for _ in range(150):
            log.append(Entry("exit_button", time_s=time.time()))
    run("edgesv", "run", "--dry-run", "--input", member_file, home=home)
    assert len(logged(home, "exit_button")) == 150
