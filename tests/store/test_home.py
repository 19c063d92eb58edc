import shutil
import sqlite3
import time

import pytest
from helpers import accepted, demo, logged, run, spoil_model

from edgesv import create_home, enroll
from edgesv.errors import ConfigError, ModelError, StorageError
from edgesv.store.log import DAY_S, Entry
from edgesv.store.people import clean_name


def test_every_file_is_private(home):
    logged(home)
    assert {path.stat().st_mode & 0o077 for path in (home.path, *home.path.iterdir())} == {0}


def test_a_home_is_never_made_over_another(home):
    with pytest.raises(StorageError, match="already"):
        create_home(home.path)


@pytest.mark.parametrize("name", ["background.npz", "site.npz", "people.db"])
def test_a_damaged_file_is_named(home, name):
    (home.path / name).write_bytes(b"\xff" * 500 + (home.path / name).read_bytes()[500:])
    with pytest.raises((ModelError, StorageError), match=f"{name}: damaged"):
        home.verifier()


@pytest.mark.parametrize("name", ["background.npz", "people.db", "profile.yaml"])
def test_a_file_from_another_home_is_named_as_mismatched(home, paper_home, name):
    shutil.copy(paper_home.path / name, home.path)
    with pytest.raises(ModelError, match=r"background model|other `features`"):
        home.verifier()


def test_a_newer_database_is_left_alone(home):
    sqlite3.connect(home.people_file).execute("PRAGMA user_version = 3").connection.close()
    with pytest.raises(StorageError, match="newer"):
        home.people()


def test_names_have_one_spelling_and_no_control_characters():
    assert clean_name(" Zoe\u0308 O'Neil ") == "Zoë O'Neil"
    for bad in ("", "a\x1b[2J", "a\nb", "x" * 65, "\udcff", "a\u202eb"):
        with pytest.raises(ConfigError):
            clean_name(bad)


def test_remove_leaves_no_trace_even_with_the_log_open(home, member):
    with home.people() as people:
        voiceprint = dict(people.models())["ann"].data
    with home.log() as daemon_log:
        for _ in range(300):
            daemon_log.append(Entry("unlock", person="ann"), b"her voice")
        daemon_log.append(Entry("unlock", person="bob"))
        home.remove("ann")
        everything = b"".join(path.read_bytes() for path in home.path.glob("*.db*"))
    assert voiceprint[2000:2032] not in everything
    assert b"her voice" not in everything
    assert b"ann" not in b"".join(path.read_bytes() for path in home.path.glob("log.db*"))
    assert [entry.person for entry in logged(home)] == [None] * 300 + ["bob"]
    assert accepted(home.verifier(), member) == []


def test_the_log_is_bounded_by_age_only_while_the_clock_is_set(home):
    with home.log() as log:
        for age_days in (100, 50, 2, 1):
            log.append(Entry("x", str(age_days), time_s=time.time() - age_days * DAY_S))
        for keep_entries, now_s, left in ((9, None, 4), (9, time.time(), 3), (1, None, 1)):
            log.prune(90, keep_entries, now_s)
            assert len(list(log.entries())) == left


def test_a_clock_that_jumps_ahead_ages_the_log_only_slowly(home):
    now_s = time.time()
    with home.log() as log:
        for age_days in (89, 50, 1):
            log.append(Entry("x", time_s=now_s - age_days * DAY_S))
        log.prune(90, 1000, now_s)
        for restart in range(100):
            log.append(Entry("started", time_s=now_s + 400 * DAY_S + restart))
            log.prune(90, 1000, now_s + 400 * DAY_S + restart)
        assert len(list(log.entries(event="x"))) == 2
        for day in range(50):
            log.prune(90, 1000, now_s + (401 + day) * DAY_S)
        assert not list(log.entries(event="x"))


@pytest.mark.parametrize("database", ["people", "log"])
def test_an_emptied_database_is_damage(home, database):
    (path := home.path / f"{database}.db").write_bytes(b"")
    with pytest.raises(StorageError, match="empty"):
        getattr(home, database)()
    assert path.read_bytes() == b""


def test_a_damaged_person_is_named_and_can_enrol_again(home, member, member_file):
    spoil_model(home, "ann")
    assert "ann: the voice model is damaged" in run("edgesv", "score", member_file, home=home).stderr
    assert accepted(home.verifier(), member) == []
    enroll(home, "ann", [demo("voice-a")], existing="replace")
    assert accepted(home.verifier(), member) == ["ann"]
