import stat

import pytest
from helpers import CAMPPLUS, accepted, demo, logged, need_shared, rows, run, scene

from edgesv import create_home, enroll, move_person
from edgesv.enrolment import rebuild as rebuilding
from edgesv.enrolment.rebuild import rebuild
from edgesv.errors import EnrolmentError, StorageError
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import passphrase, spoken_digits
from edgesv.store.files import held
from edgesv.store.log import Entry


@pytest.fixture
def kept(talking_home_copy):
    """ann has agreed to recordings, and bob has not."""
    enroll(talking_home_copy, "ann", scene(1, demo("voice-a")), "replace", keep_recordings=True)
    return talking_home_copy


def recording_of(home, name):
    with home.people() as people:
        return [model.recording for model in people.models_of(name) if model.recording]


def test_it_changes_nothing_while_someone_has_no_recordings(kept):
    before = {file.name: file.read_bytes() for file in kept.path.iterdir()}
    assert "kept of bob;" in run("edgesv-train", "rebuild", "--profile", "paper", home=kept, ok=False).stderr
    assert {file.name: file.read_bytes() for file in kept.path.iterdir() if file.name in before} == before


def test_a_home_gains_a_confirm_model_and_keeps_its_people_words_hours_and_log(kept):
    need_shared()
    run("edgesv", "access", "bob", "--hours", "mon 08:00-09:00", home=kept)
    with kept.log() as log:
        log.append(Entry("unlock", person="ann"))
    kept.profile_file.write_text(
        kept.profile_file.read_text().replace("confirm_model: null", f"confirm_model: {CAMPPLUS}")
    )
    assert "rebuild" in kept.bundle().unheeded_setting
    assert "bob cannot get in" in run("edgesv-train", "rebuild", "--go-on", home=kept).stderr
    assert kept.bundle().site.confirm and not kept.bundle().unheeded_setting
    assert list(visit(kept.dialogue(), passphrase(), spoken_digits, scene(10)))[-1][1].speaker == "ann"
    enroll(kept, "bob", demo("voice-b"), "replace")
    assert [len(row["access"]["hours"]) for row in rows(run("edgesv", "people", "--json", home=kept))] == [0, 1]
    assert len(logged(kept)) == 1
    assert {stat.S_IMODE(file.stat().st_mode) for file in kept.path.iterdir()} == {0o600}


def test_there_and_back_gives_the_same_voiceprint(kept, member):
    before = kept.bundle().score(member)["ann"]
    rebuild(kept, "paper", go_on=True)
    assert kept.bundle().is_for_experiments
    rebuild(kept, "default")
    assert kept.bundle().score(member)["ann"] == pytest.approx(before, abs=0.3)


def test_the_same_models_need_no_recordings(home, member):
    before = home.bundle().score(member)
    rebuild(home, "pi-32bit")
    assert (home.bundle().profile.budget.cpu_percent, home.bundle().score(member)) == (25, before)


def test_a_running_daemon_or_a_person_erased_meanwhile_stops_it(kept, monkeypatch):
    with held(kept.daemon_lock), pytest.raises(StorageError, match="running"):
        rebuild(kept, "paper", go_on=True)
    monkeypatch.setattr(rebuilding, "_stage_people", lambda *_: kept.remove("bob"))
    with pytest.raises(StorageError, match="changed meanwhile"):
        rebuild(kept, "paper", go_on=True)
    assert list(kept.bundle().voices) == ["ann"]


def test_recordings_need_consent_are_never_exported_and_can_be_erased(kept, tmp_path):
    (recording,) = recording_of(kept, "ann")
    assert recording_of(kept, "bob") == []
    run("edgesv-train", "export", export := tmp_path / "door.npz", home=kept)
    assert export.stat().st_size - kept.background_file.stat().st_size < len(recording) / 2
    run("edgesv", "remove", "ann", "--recordings-only", "--yes", home=kept)
    assert recording[5000:5032] not in kept.people_file.read_bytes()
    assert "ann" in kept.bundle().voices


@pytest.mark.parametrize("options", [[], ["--recordings-only"]])
def test_erasing_reaches_the_copy_that_a_killed_rebuild_left(kept, monkeypatch, options):
    def files_with_recording():
        return [file for file in kept.path.rglob("*") if file.is_file() and recording[5000:5032] in file.read_bytes()]

    def killed(*_):
        monkeypatch.setattr(rebuilding.shutil, "rmtree", lambda *_, **__: None)  # SIGKILL runs no clean-up
        raise SystemExit

    (recording,) = recording_of(kept, "ann")
    monkeypatch.setattr(rebuilding, "_stage_people", killed)
    with pytest.raises(SystemExit):
        rebuild(kept, "paper", go_on=True)
    monkeypatch.undo()
    assert kept.rebuilding_folder in [file.parent for file in files_with_recording()]
    run("edgesv", "remove", "ann", *options, "--yes", home=kept)
    assert files_with_recording() == []


def test_a_person_moves_between_homes(kept, tmp_path, member):
    same, other = create_home(tmp_path / "same"), create_home(tmp_path / "other", "paper")
    with pytest.raises(EnrolmentError, match="no recordings of bob"):
        move_person("bob", kept, other)
    move_person("ann", kept, other, keep=True)
    move_person("ann", kept, same)
    assert accepted(same.verifier(), member) == ["ann"]
    assert [list(home.bundle().voices) for home in (kept, other)] == [["bob"], ["ann"]]
    assert len(other.bundle().voices["ann"].words) == 20


def test_speech_with_no_recording_is_not_dropped_in_silence(kept, member):
    enroll(kept, "ann", [member, member], "add")
    assert [warning.split(":")[0] for warning in rebuild(kept, "paper", go_on=True).warnings] == ["ann"]
