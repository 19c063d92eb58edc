import shutil
import sqlite3
import time

import pytest
from helpers import accepted, logged

from edgesv import create_home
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
    sqlite3.connect(home.people_file).execute("PRAGMA user_version = 2").connection.close()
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
