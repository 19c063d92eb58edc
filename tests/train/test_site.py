import numpy as np
import pytest
from helpers import CORPUS, accepted, need_shared, rows, run, scene, write

from edgesv import create_home, enroll, read_audio

MEMBERS = ("ls116", "ls1272", "ls84")


@pytest.fixture(scope="module")
def others():
    need_shared()
    return [file for file in sorted(CORPUS.glob("eval/*/same/*")) if file.parts[-3] not in MEMBERS]


@pytest.fixture
def real_home(others, tmp_path):
    home = create_home(tmp_path / "real")
    for name in MEMBERS:
        enroll(home, name, sorted((CORPUS / "eval" / name / "enroll").iterdir()))
    return home


def thresholds(home):
    return home.bundle().backend.thresholds(0.01)


def test_too_few_tries_support_no_rate(home, others):
    assert "needs 3000" in run("edgesv-train", "calibrate", *others[:20], home=home, ok=False).stderr
    assert home.bundle().site.offset is None


def test_calibrate_gives_the_rate_that_it_was_asked_for(real_home, others):
    (row,) = rows(run("edgesv-train", "calibrate", *others, "--false-accept-percent", 5, "--json", home=real_home))
    assert not row["too_few_voices"]
    bundle = real_home.bundle()
    let_in = sum(len(accepted(bundle.verifier(), read_audio(file))) for file in others)
    assert 0.04 <= let_in / row["tries"] <= 0.05


def test_a_handful_of_people_cannot_loosen_a_door(real_home, others):
    bundle, before = real_home.bundle(), thresholds(real_home)
    folders = sorted(path for path in CORPUS.glob("eval/*/cross") if path.parent.name not in MEMBERS)
    unlike = sorted(folders, key=lambda path: max(bundle.score([read_audio(min(path.iterdir()))]).values()))[:5]
    done = run("edgesv-train", "calibrate", *unlike * 2, "--false-accept-percent", 5, home=real_home)
    assert "handful" in done.stderr
    assert np.array_equal(thresholds(real_home), before)


def test_a_handful_who_score_high_do_tighten_it(home, member, tmp_path):
    before = thresholds(home)
    twin = write(tmp_path / "twin.wav", scene(*[member] * 60))
    run("edgesv-train", "calibrate", twin, "--false-accept-percent", 5, home=home)
    assert (thresholds(home) > before + 1).all()
