import csv
import io
import os
import subprocess
import sys

import pytest
from helpers import BIN, demo, hiss, rows, run, write

from edgesv import Home
from edgesv.cli.main import DOOR_COMMANDS, TRAIN_COMMANDS, LazyGroup
from edgesv.store.log import Entry

NAMES = ["Zoë O'Neil", "李雷", "../x", "=1+1", "[bold]'; DROP TABLE people; --"]


def test_every_command_loads_and_has_help():
    for commands in (DOOR_COMMANDS, TRAIN_COMMANDS):
        assert all(LazyGroup(commands, "").get_command(None, name).help for name in commands)


def test_the_demo_lets_a_member_in_and_refuses_a_recording_and_a_stranger():
    assert [(row["outcome"], row["speaker"]) for row in rows(run("edgesv", "demo", "--json"))] == [
        ("accept", "voice-a"),
        ("reject", None),
        ("reject", None),
    ]
    assert "synthetic" in run("edgesv", "demo").stdout


def test_enrolling_a_folder_handles_the_good_and_names_the_bad(tmp_path):
    write(tmp_path / "people/ann/a.flac", demo("voice-a"))
    write(tmp_path / "people/bob/a.flac", demo("voice-b"))
    write(tmp_path / "people/cat/a.flac", demo("member"))
    (tmp_path / "people/ann/notes.txt").touch()
    (tmp_path / "people/bob/broken.wav").touch()
    run("edgesv", "init")
    errors = run("edgesv-train", "enroll", "--from-dir", tmp_path / "people", ok=False).stderr.splitlines()
    assert ["broken.wav" in errors[0], "cat: not enrolled: too short" in errors[1], len(errors)] == [True, True, 2]
    assert [row["name"] for row in rows(run("edgesv", "people", "--json"))] == ["ann", "bob"]


def test_score_and_replay_carry_on_past_a_bad_file(home, member_file, tmp_path):
    files = tmp_path / "gone.wav", write(tmp_path / "noise.wav", hiss(3)), member_file
    scored, replayed = (run("edgesv", verb, *files, "--json", home=home, ok=False) for verb in ("score", "replay"))
    assert [row["scores"] and list(row["scores"]) for row in rows(scored)] == [None, ["ann", "bob"]]
    (row,) = rows(replayed)
    assert (row["file"], row["outcome"], row["speaker"]) == (str(member_file), "accept", "ann")
    assert row["start_s"] < row["end_s"]
    assert scored.stderr == replayed.stderr == f"error: {files[0]}: No such file or directory\n"


def test_replay_decides_on_a_pipe_before_it_ends(home, member_file):
    command = [BIN / "edgesv", "replay", "-", "--json", "--home", home.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as replay:
        replay.stdin.write(member_file.read_bytes()[:-5000])
        replay.stdin.flush()
        assert b'"speaker": "ann"' in replay.stdout.readline()


def test_replay_draws_a_plot(home, member_file, tmp_path):
    run("edgesv", "replay", member_file, "--plot", tmp_path / "plot.png", home=home)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    run("edgesv", "replay", write(tmp_path / "noise.wav", hiss(2)), "--plot", tmp_path / "plot.svg", home=home)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["edgesv", "people"], "edgesv init"),
        (["edgesv", "init", "--profile", "nope"], "the shipped ones are"),
        (["edgesv", "init", "--confirm-model", "nope"], "no such file"),
        (["edgesv", "replay"], "AUDIO"),
        (["edgesv", "nope"], "No such command"),
    ],
)
def test_a_failure_is_one_line(words, message):
    (line,) = run(*words, ok=False).stderr.splitlines()
    assert message in line
    assert not Home().exists()


def test_names_stay_text_everywhere(home, tmp_path):
    speech = write(tmp_path / "speech.wav", demo("voice-b")[:160000])
    for name in NAMES:
        run("edgesv-train", "enroll", name, speech, home=home)
        with home.log() as log:
            log.append(Entry("unlock", "a\x1b[2J", name))
    assert {row["name"] for row in rows(run("edgesv", "people", "--json", home=home))} > set(NAMES)
    for verb in ("people", "log"):
        shown = run("edgesv", verb, home=home).stdout
        assert all(name in shown for name in NAMES)
        assert "\x1b" not in shown
    sheet = csv.DictReader(io.StringIO(run("edgesv", "log", "--csv", home=home).stdout))
    assert [row["person"] for row in sheet] == [f"'{name}" if name[0] == "=" else name for name in NAMES]
    assert len(rows(run("edgesv", "log", "--person", NAMES[1], "--json", home=home))) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "speech.wav"]


def test_remove_needs_a_yes(home):
    assert "--yes" in run("edgesv", "remove", "ann", home=home, ok=False, stdin=subprocess.DEVNULL).stderr
    run("edgesv", "remove", "ann", "--yes", home=home)
    assert "not enrolled" in run("edgesv", "remove", "ann", "--yes", home=home, ok=False).stderr


def test_log_follows(home):
    with subprocess.Popen(
        [BIN / "edgesv", "log", "-f", "--json", "--home", home.path], stdout=subprocess.PIPE
    ) as follow:
        with home.log() as log:
            for event in ("first", "second"):
                log.append(Entry(event))
                assert event.encode() in follow.stdout.readline()
        follow.terminate()


def test_bench_fails_when_the_budget_is_not_kept(tmp_path):
    (profile := tmp_path / "tight.yaml").write_text("extends: default\nbudget: {memory_mib: 1}")
    (row,) = rows(run("edgesv", "bench", "--profile", profile, "--json", ok=False))
    assert row["measured"]["memory_mib"] > 1
    assert not row["kept"]
    assert len(row["visit_ms"]) == 5
    assert row["visit_ms"]["prompt"] >= 1400


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("replay", {"scipy", "onnxruntime", "rich", "matplotlib"}),
        ("run", {"scipy", "onnxruntime", "rich", "edgesv.train"}),
        *((name, {"numpy"}) for name in ("people", "log", "status", "relock", "remove", "access")),
    ],
)
def test_commands_import_only_what_they_need(module, unwanted):
    script = f"import sys, edgesv.cli.commands.{module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_log_takes_any_date_and_any_terminal(home):
    with home.log() as log:
        log.append(Entry("unlock", person="李雷", time_s=1.8e9))
    latin = {"env": os.environ | {"PYTHONIOENCODING": "latin-1"}}
    assert "\\u674e" in run("edgesv", "log", "--since", "0001-01-01", home=home, **latin).stdout
    assert "李雷" in run("edgesv", "log", "--csv", home=home, **latin).stdout
    assert "No entries" in run("edgesv", "log", "--since", "9999-12-31", home=home).stdout
