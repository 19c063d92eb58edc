import numpy as np
import pytest
from helpers import CAMPPLUS, CORPUS, need_shared, scene
from scipy.signal import butter, sosfilt

from edgesv import create_home, enroll, read_audio
from edgesv.augment.filters import in_room
from edgesv.augment.scenes import impulse_response
from edgesv.door.system.checks import CHECKS


def cut(kind, hertz):
    return lambda wave: sosfilt(butter(6, hertz, kind, fs=16000, output="sos"), wave).astype(np.float32)


def enrolled(path, door, **options):
    need_shared()
    home = create_home(path, **options)
    speech = np.concatenate([read_audio(file) for file in sorted((CORPUS / "eval/ls1272/enroll").iterdir())])
    return home, enroll(home, "ann", [door(scene(1, speech, 1, level=1e-4))]).warnings


def doctors_warnings(home):
    return [one for one in CHECKS["acoustics"][0](home, home.config()) if one.level == "warning"]


@pytest.mark.parametrize(
    ("door", "cause"),
    [
        (cut("lowpass", 3000), "high notes"),
        (cut("highpass", 500), "low notes"),
        (lambda wave: in_room(wave, impulse_response(1.2, -4, np.random.default_rng(0))), "echoes"),
    ],
)
def test_enrolment_and_doctor_say_what_costs_refusals(tmp_path, door, cause):
    home, warnings = enrolled(tmp_path / "home", door)
    assert [one for one in warnings if cause in one and "enrol again" in one]
    (finding,) = doctors_warnings(home)
    assert cause in finding.text
    assert "ann" in finding.text


@pytest.mark.parametrize("options", [{}, {"confirm_model": CAMPPLUS}], ids=["mixtures", "confirm"])
def test_one_member_behind_a_telephone_gets_a_stricter_threshold(tmp_path, options):
    plain, warnings = enrolled(tmp_path / "plain", np.asarray, **options)
    assert warnings == doctors_warnings(plain) == []
    telephone, _ = enrolled(tmp_path / "telephone", cut("bandpass", (300, 3400)), **options)
    assert telephone.bundle().backend.thresholds(0.001) > plain.bundle().backend.thresholds(0.001) + 1
