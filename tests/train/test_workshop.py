import shutil

import numpy as np
import pytest
from helpers import CORPUS, RATE, accepted, demo, hiss, need_shared, rows, run, scene, write

from edgesv import Home, enroll, read_audio
from edgesv.train.speakers import find_speakers

SMALL_PROFILE = "extends: default\nmixture: {components: 8}\n"
FLAGS = ("hurst", "alpha", "coloured_noise", "max_rule")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    need_shared()
    folder = tmp_path_factory.mktemp("corpus")
    for speaker in sorted((CORPUS / "background").glob("so*"))[:12]:
        write(folder / "background" / speaker.name / "a.flac", read_audio(speaker / "00.opus")[: 6 * RATE])
    for name in ("ls116", "ls1272", "ls84"):
        for part in ("enroll", "same"):
            shutil.copytree(CORPUS / "eval" / name / part, folder / "eval" / name / part, copy_function=shutil.copyfile)
    write(folder / "noise" / "hiss.wav", hiss(5))
    return folder


def test_timit_and_librispeech_are_read_as_they_come(tmp_path):
    for name in (
        "TRAIN/DR1/FCJF0/SA1.WAV",
        "TEST/DR2/MDAB0/SA1.WAV",
        "dev-clean/84/121123/0.flac",
        "dev-clean/84/5/0.flac",
    ):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    found = {name: len(files) for name, files in find_speakers(tmp_path).items()}
    assert found == {"TRAIN/DR1/FCJF0": 1, "TEST/DR2/MDAB0": 1, "dev-clean/84": 2}


def test_a_background_model_is_seeded_and_makes_a_working_home(corpus, member, tmp_path):
    (profile := tmp_path / "small.yaml").write_text(SMALL_PROFILE)
    for name in ("a.npz", "b.npz"):
        run("edgesv-train", "background", corpus / "background", "--profile", profile, "--out", tmp_path / name)
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    home = Home(tmp_path / "home")
    assert "--background" in run("edgesv", "init", "--profile", profile, home=home, ok=False).stderr
    run("edgesv", "init", "--profile", profile, "--background", tmp_path / "a.npz", home=home)
    for name in ("voice-a", "voice-b"):
        enroll(home, name, [demo(name)])
    scores = home.bundle().score([member])
    assert scores["voice-a"] > scores["voice-b"]


def test_a_bad_corpus_is_named_and_leaves_no_model(tmp_path):
    def message():
        return run("edgesv-train", "background", folder, "--out", tmp_path / "model.npz", ok=False).stderr

    (folder := tmp_path / "corpus").mkdir()
    assert "no recordings" in message()
    write(folder / "ann" / "a.wav", demo("member"))
    assert "1 speakers" in message()
    write(folder / "bob" / "b.wav", demo("member")).write_text("oops")
    assert "b.wav" in message()
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_evaluate_reports_each_condition(corpus, tmp_path):
    noise, report = ("--noise", corpus / "noise", "--snr", "5"), tmp_path / "report.html"
    quiet, noisy = rows(run("edgesv-train", "evaluate", corpus / "eval", *noise, "--report", report, "--json"))
    assert (quiet["target_trials"], quiet["stranger_trials"], quiet["eer_percent"]) == (12, 24, 0)
    assert noisy["frames_counted_percent"] < quiet["frames_counted_percent"]
    assert quiet["refused_percent"] is None
    assert quiet["cllr"] < 0.5
    assert all(fact in report.read_text() for fact in ("edgesv-train evaluate", "hiss.wav", "the whole recording"))
    assert report.read_text().count('src="data:image/png') == 2
    assert "http" not in report.read_text().split("base64")[0]


def test_evaluate_takes_a_trial_list(corpus, tmp_path):
    lines = ["1 ls84/enroll/00.flac ls84/same/00.flac", "0 ls84/enroll/00.flac ls116/same/00.flac"]
    (trials := tmp_path / "trials.txt").write_text("\r\n".join(lines), "utf-8-sig")
    (row,) = rows(run("edgesv-train", "evaluate", corpus / "eval", "--trials", trials, "--json"))
    assert (row["target_trials"], row["stranger_trials"], row["eer_percent"]) == (1, 1, 0)
    trials.write_text("\n".join([*lines, "1 ls84/enroll/00.flac gone.flac"]))
    done = run("edgesv-train", "evaluate", corpus / "eval", "--trials", trials, ok=False)
    assert "line 3" in done.stderr
    assert "gone.flac" in done.stderr


def test_the_experiments_cover_every_variant(corpus, tmp_path):
    found = rows(run("edgesv-train", "experiments", corpus, "--json", "--report", tmp_path / "a.html"))
    assert (tmp_path / "a.html").read_text().count("<tr>") == 33
    assert len({tuple(row[key] for key in FLAGS) for row in found}) == 32
    assert list(found[0]["eer_percent"]) == ["quiet", "20 dB", "15 dB", "10 dB", "5 dB"]
    assert np.mean([row["eer_percent"]["quiet"] for row in found]) < 10


def test_the_sites_noise_is_where_a_stream_starts(home, member, tmp_path):
    run("edgesv-train", "noise", write(tmp_path / "porch.wav", hiss(5)), home=home)
    assert home.bundle().endpointer().noise is not None
    assert accepted(home.verifier(), member[2 * RATE :]) == ["ann"]
    for wave, cause in ((hiss(1), "needs 2 s"), (scene(demo("voice-a")), "mostly speech")):
        assert cause in run("edgesv-train", "noise", write(tmp_path / "bad.wav", wave), home=home, ok=False).stderr
