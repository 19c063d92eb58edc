import json
import zipfile
from pathlib import Path

import pytest
from helpers import demo, logged, rows, run, scene, spoil_model, spoil_record

from edgesv import Home, load_export
from edgesv.store.log import Entry

FORMATS = Path(__file__).parent / "formats"


def as_far_as(old, new):
    """Later releases add keys."""
    return {key: as_far_as(old[key], new[key]) for key in old} if isinstance(old, dict) else new


def state(home, member):
    return home.bundle().score([member]), rows(run("edgesv", "people", "--json", home=home)), logged(home)


def test_a_backup_taken_while_the_log_is_open_restores_everything(home, member, tmp_path):
    run("edgesv", "access", "bob", "--hours", "mon 08:00-09:00", home=home)
    with home.log() as log:
        log.append(Entry("unlock", person="ann", time_s=5))
        run("edgesv", "backup", tmp_path / "backup", home=home)
    run("edgesv", "restore", tmp_path / "backup", home=(elsewhere := Home(tmp_path / "a" / "b")))
    assert state(elsewhere, member) == state(home, member)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "backup", *elsewhere.path.iterdir())} == {0}


def test_restore_replaces_a_home_only_when_asked_and_keeps_the_old(home, tmp_path):
    run("edgesv", "backup", tmp_path / "backup", home=home)
    home.remove("bob")
    assert "--replace" in run("edgesv", "restore", tmp_path / "backup", home=home, ok=False).stderr
    (row,) = rows(run("edgesv", "restore", tmp_path / "backup", "--replace", "--json", home=home))
    assert list(home.bundle().voices) == ["ann", "bob"]
    assert list(Home(row["old_home"]).bundle().voices) == ["ann"]


@pytest.mark.parametrize("spoil", ["cut", "flip", "inner"])
def test_a_damaged_backup_changes_nothing(home, member, tmp_path, spoil):
    run("edgesv", "backup", backup := tmp_path / "backup", home=home)
    data, before = backup.read_bytes(), state(home, member)
    if spoil == "inner":
        with zipfile.ZipFile(backup) as good:
            files = {name: good.read(name) for name in good.namelist()} | {"site.npz": b"x", "../evil": b"x"}
        with zipfile.ZipFile(backup, "w") as bad:
            for name, content in files.items():
                bad.writestr(name, content)
    else:
        backup.write_bytes(data[:-500] if spoil == "cut" else data[:9000] + b"oops" + data[9004:])
    assert "damaged" in run("edgesv", "restore", backup, "--replace", home=home, ok=False).stderr
    assert state(home, member) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup", "home"]


def test_one_exported_file_is_all_that_a_device_needs(home, member, member_file, tmp_path):
    run("edgesv-train", "export", export := tmp_path / "door.npz", home=home)
    assert export.stat().st_size - home.background_file.stat().st_size < 200_000
    assert rows(run("edgesv", "replay", member_file, "--model", export, "--json"))[0]["speaker"] == "ann"
    run("edgesv", "init", "--from", export, home=(device := Home(tmp_path / "pi")))
    assert state(device, member) == state(home, member)


@pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_what_a_release_stored_still_opens_whole(folder, tmp_path):
    member = scene(2, demo("member"), 1.5)
    expected = json.loads((folder / "expected.json").read_text())
    run("edgesv", "restore", folder / "backup.zip", home=(home := Home(tmp_path / "home")))
    for verb in ("people", "log"):
        found = rows(run("edgesv", verb, "--json", home=home))
        assert [as_far_as(old, new) for old, new in zip(expected[verb], found, strict=True)] == expected[verb]
    for bundle in (home.bundle(), load_export(folder / "export.npz")):
        scores = bundle.score([member])
        if folder.name.startswith("v1"):  # which recorded scores before their calibration
            (heard,), (scorer,) = bundle.endpointer().utterances([member]), bundle.backend.scorers
            scores = dict(zip(scores, scorer.scores(scorer.statistics(heard), heard.snr_db), strict=True))
        assert scores == pytest.approx(expected["scores"], rel=0.15, abs=0.03)
        assert {digit for digit, _ in bundle.voices["ann"].words} == set(range(10))
        assert len(bundle.voices["ann"].passphrase) == 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda home: home.site_file.write_bytes(b"x"),
        lambda home: home.people_file.write_bytes(b""),
        lambda home: home.config_file.write_text("{"),
        lambda home: spoil_model(home, "bob"),
        lambda home: spoil_record(home, "bob"),
    ],
)
def test_a_damaged_home_leaves_the_last_good_backup(home, tmp_path, spoil):
    (backup := tmp_path / "backup").write_bytes(b"the last good one")
    spoil(home)
    run("edgesv", "backup", backup, home=home, ok=False)
    assert backup.read_bytes() == b"the last good one"


def test_a_home_that_lost_its_people_leaves_the_backup_that_holds_them(home, tmp_path):
    run("edgesv", "backup", backup := tmp_path / "backup", home=home)
    good = backup.read_bytes()
    home.people_file.unlink()
    assert "lost them all" in run("edgesv", "backup", backup, home=home, ok=False).stderr
    assert backup.read_bytes() == good
    for _ in range(2):
        run("edgesv", "backup", tmp_path / "empty", home=home)


def test_a_damaged_record_is_refused_even_with_no_voiceprint(home, tmp_path):
    with home.people() as people:
        people.update("bob", [], dropping=["voice"])
    spoil_record(home, "bob")
    assert "bob" in run("edgesv", "backup", tmp_path / "backup", home=home, ok=False).stderr
