import json

import numpy as np
import pytest
from helpers import demo, rows, run, scene, write

from edgesv.errors import ConfigError
from edgesv.evaluate.metrics import Trials, cllr
from edgesv.evaluate.synthetic import spoken_digits
from edgesv.evaluate.trial_lists import list_protocol


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speakers")
    for name in ("voice-a", "voice-b"):
        write(folder / name / "enroll" / f"{name}1.wav", talk := demo(name))
        write(folder / name / "later" / f"{name}2.wav", talk[:64000])
        for take in range(3):
            write(folder / name / "passphrase" / f"{take}.wav", scene(1, talk[:40000], 1))
        for digit, take in np.ndindex(10, 2):
            write(folder / name / "digits" / f"{digit}_{take}.wav", scene(0.5, spoken_digits([digit], name), 0.5))
    return folder


def test_doors_and_visits_are_measured(folder):
    _, doors, visits = rows(run("edgesv-train", "evaluate", folder, "--doors", "--visits", "--household", 1, "--json"))
    assert [doors[key] for key in ("member_tries", "refused_percent", "stranger_tries", "strangers_let_in")] == [
        2,
        0,
        2,
        0,
    ]
    assert (visits["visits"], visits["opened_by_recordings"], visits["opened_by_strangers"]) == (10, 0, 0)
    assert visits["opened_percent"] >= 80


def test_a_kaldi_list_gives_each_trials_score_and_its_duplicates_are_counted_aloud(folder, tmp_path):
    (trials := tmp_path / "trials").write_text("voice-a1 voice-a2 target\n" * 3 + "voice-a1 voice-b2 nontarget\n")
    done = run("edgesv-train", "evaluate", folder, "--trials", trials, "--scores", tmp_path / "scores")
    assert "2 lines repeat" in done.stderr
    assert "too few trials" in done.stdout
    own, other = map(json.loads, (tmp_path / "scores").read_text().splitlines())
    assert (own["test"], own["target"], own["score"] > other["score"]) == ("voice-a2", True, True)


def test_a_kaldi_data_folder_names_utterances_and_speakers_and_runs_no_command(folder, tmp_path):
    files = sorted(folder.glob("*/*/voice*.wav"))
    (tmp_path / "wav.scp").write_text("".join(f"u{at} {file}\n" for at, file in enumerate(files)))
    (tmp_path / "utt2spk").write_text("u0 ann\nu1 ann\n")
    (trials := tmp_path / "trials").write_text("ann u1 target\nann u3 nontarget\n")
    assert list_protocol(tmp_path, trials).models == {"ann": files[:2]}
    trials.write_text("ann u1 target\nann u1 nontarget\n")
    with pytest.raises(ConfigError, match="line 2: an earlier line says the opposite"):
        list_protocol(tmp_path, trials)
    (tmp_path / "wav.scp").write_text("u0 sox a.wav -t wav - |\n")
    with pytest.raises(ConfigError, match="commands are not run"):
        list_protocol(tmp_path, trials)


@pytest.mark.parametrize(("llrs", "bits"), [([0, -np.inf], 1), ([50, -50], 0), ([np.log(3), np.log(3)], 1.2075)])
def test_cllr(llrs, bits):
    assert cllr(Trials(np.array(llrs, float), np.array([True, False]), np.zeros(2, int))) == pytest.approx(
        bits, abs=1e-3
    )
