"""Site files as 0.1.0 wrote them. Whole homes of each version are in test_backup.py."""

import numpy as np
from helpers import accepted, digits, scene

from edgesv.store.archive import nested, pack

TAIL = {"rates": [0.5, 0.01, 0.001], "scores": [-0.3, 0.0, 0.1]}


def store_version_1(home, calibrated_by=None):
    site = home.bundle().site
    measured = calibrated_by and {**TAIL, "scores": [score + calibrated_by for score in TAIL["scores"]]}
    header = {"background_id": site.background_id, "confirm": TAIL, "calibration": measured}
    arrays = {"fingerprint": site.confirm.fingerprint, "cohort": np.eye(100, 192, dtype=np.float32)}
    home.site_file.write_bytes(pack("site file", header, nested("confirm", arrays)))
    return home.bundle().backend.thresholds(0.001)


def test_an_old_home_with_campplus_gets_todays_threshold_and_its_people_get_in(confirm_home):
    todays = confirm_home.bundle().backend.thresholds(0.001)
    assert np.allclose(store_version_1(confirm_home), todays, atol=0.05)
    for who, expected in (("jackson", ["jackson"]), ("george", [])):
        assert accepted(confirm_home.verifier(), scene(2, digits(who, range(7), gap_s=0), 1)) == expected


def test_an_old_calibration_holds_the_threshold_up_but_not_down(confirm_home):
    usual = store_version_1(confirm_home)
    assert np.array_equal(store_version_1(confirm_home, calibrated_by=-0.5), usual)
    assert (store_version_1(confirm_home, calibrated_by=0.5) > usual + 1).all()
