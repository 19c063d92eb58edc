import numpy as np
import pytest
from helpers import RATE
from scipy.signal import welch
from scipy.stats import norm
from sklearn.metrics import roc_curve

from edgesv.augment.noises import coloured_noise
from edgesv.evaluate.metrics import ErrorCurve, Trials
from edgesv.train.sampling import Reservoir


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_coloured_noise_has_the_slope_asked_for(beta):
    hertz, power = welch(coloured_noise(beta, 30 * RATE, np.random.default_rng(0)), RATE, nperseg=2048)
    band = (hertz > 100) & (hertz < 6000)
    assert np.polyfit(np.log(hertz[band]), np.log(power[band]), 1)[0] == pytest.approx(-beta, abs=0.05)


def test_error_rates_agree_with_scikit_learn_and_with_theory():
    rng = np.random.default_rng(0)
    is_target = rng.random(40000) < 0.3
    scores = (rng.standard_normal(40000) + 2 * is_target).round(2)
    curve = ErrorCurve(Trials(scores, is_target, rng.integers(50, size=40000)))
    let_in, hit, _ = roc_curve(is_target, scores, drop_intermediate=False)
    figures = curve.figures(0.01)
    assert figures["eer_percent"] == pytest.approx(100 * norm.sf(1), abs=0.5)
    assert figures["min_dcf"] == pytest.approx((1 - hit + 99 * let_in).min())
    assert figures["refused_percent"] == pytest.approx(100 * (1 - hit[let_in <= 0.01].max()))
    low, high = curve.bounds(0.01, rng)["eer_percent"]
    assert low < figures["eer_percent"] < high < low + 2


def test_a_reservoir_samples_evenly():
    reservoir = Reservoir(2000, np.random.default_rng(0))
    for rows in np.split(np.arange(100_000.0)[:, None], 100):
        reservoir.add(rows)
    assert len(np.unique(reservoir.rows)) == 2000
    assert reservoir.rows.mean() == pytest.approx(50_000, rel=0.04)
