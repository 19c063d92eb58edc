"""Changing people in place, their aids, and saying why they are refused."""

import shlex
from datetime import date, datetime

import pytest
from helpers import logged, rows, run

from edgesv import enroll
from edgesv.store.access import Access
from edgesv.store.log import Entry


def test_rename_keeps_the_voice_and_the_log(home, member):
    before = home.bundle().score(member)["ann"]
    with home.log() as log:
        log.append(Entry("unlock", person="ann"))
    assert "already" in run("edgesv", "rename", "ann", "bob", home=home, ok=False).stderr
    run("edgesv", "rename", "ann", "Анна", home=home)
    assert home.bundle().score(member)["Анна"] == pytest.approx(before, abs=1e-3)
    assert [entry.person for entry in logged(home)] == ["Анна"]


def test_an_add_is_undone_but_never_the_enrolment(home, member):
    before = home.bundle().score(member)
    enroll(home, "ann", [member, member], "add")
    run("edgesv-train", "enroll", "ann", "--undo-add", home=home)
    run("edgesv-train", "enroll", "ann", "--undo-add", home=home, ok=False)
    assert home.bundle().score(member) == before


def test_a_guest_has_a_first_day(home):
    run("edgesv", "access", "bob", "--from", "2027-03-02", "--until", "2027-03-01", home=home, ok=False)
    assert "from 2027-03-02" in run("edgesv", "access", "bob", "--from", "2027-03-02", home=home).stdout
    access = Access(since=date(2027, 3, 2))
    moments = None, datetime(2027, 3, 1, 23, 59), datetime(2027, 3, 2)
    assert [bool(access.refusal(moment)) for moment in moments] == [True, True, False]


@pytest.mark.parametrize("aid", ["--digits-to-phone", "--passphrase-only"])
def test_an_aid_needs_its_setting(home, aid):
    assert "needs" in run("edgesv", "access", "ann", aid, home=home, ok=False).stderr


@pytest.mark.parametrize(
    ("failures", "command"),
    [
        ([{"cause": "words", "missed": missed} for missed in ("7", "72", "7")], "edgesv-train words --digit 7 ann"),
        ([{"cause": "words", "missed": missed} for missed in ("1", "2", "3")], "edgesv-train words ann"),
        ([{"cause": "voice"}, {"cause": "voice"}, {"cause": "timing"}], "edgesv-train enroll --add ann"),
        ([{"cause": "voice", "level_dbfs": -60}], "edgesv meter"),
        ([{"cause": "timing"}], "edgesv access --more-time ann"),
    ],
)
def test_why_names_the_command_that_mends_the_commonest_failure(talking_home_copy, failures, command):
    with talking_home_copy.log() as log:
        for failure in failures:
            log.append(Entry("refused", person="ann", attempt="1", **failure))
    assert run("edgesv", "why", "ann", home=talking_home_copy).stdout.endswith(f"Try: {command}\n")


def test_why_quotes_a_name_for_the_shell(home):
    home.rename("bob", "o'$(b) x")
    assert shlex.split(rows(run("edgesv", "why", "o'$(b) x", "--json", home=home))[0]["command"])[-1] == "o'$(b) x"
