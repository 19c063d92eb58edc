import numpy as np
import pytest
from scipy.stats import norm

from edgesv.decision.calibration import PAIR_QUALITY, StrangerTail
from edgesv.decision.door_offset import door_offsets
from edgesv.train.calibration import fit_calibrations
from edgesv.train.door_trials import DoorTrials

PEOPLE, TRIES = 20, 200


def door(level, rng):
    """Everyone scores `level` higher here, which the cues show. The second scorer is noise."""
    speakers = np.arange(TRIES) % PEOPLE
    scores = rng.standard_normal((2, TRIES, PEOPLE))
    scores[0] += level + 4 * (speakers[:, None] == np.arange(PEOPLE))
    cues = list(level + 0.3 * rng.standard_normal((2, PEOPLE, 1)))
    pair_scores, never = level + rng.standard_normal((2, PEOPLE, PEOPLE)), np.zeros(TRIES, bool)
    return DoorTrials(scores, rng.random((2, TRIES)), never, np.arange(TRIES), speakers, ~never, cues, pair_scores)


@pytest.fixture(scope="module")
def calibration():
    rng = np.random.default_rng(0)
    doors = [door(level, rng) for level in rng.uniform(0, 2, 40)]
    return fit_calibrations(doors, doors, n_mixtures=2)[0]


def test_a_score_is_weighed_by_its_worth(calibration):
    useful, *useless = calibration.weights
    assert 2.5 < useful < 4.5
    assert np.abs(useless).max() < 0.4


@pytest.mark.parametrize("people", [1, 5])
@pytest.mark.parametrize("level", [0, 1, 2, 3])
def test_the_rate_holds_at_easy_doors_and_at_harder_ones_than_were_fitted(calibration, level, people):
    rng, passes = np.random.default_rng(1), []
    for _ in range(10):
        new = door(level, rng)
        llrs = calibration.llrs([*new.scores, *new.quality[:, :, None]])
        pair_llrs = calibration.llrs([*new.pair_scores, *PAIR_QUALITY])
        for home in np.arange(PEOPLE).reshape(-1, people):
            offsets = door_offsets(calibration.doors, np.hstack(new.cues)[home], pair_llrs[home][:, home])
            passes.append((llrs[:, home] - offsets)[new.is_stranger[:, home]] >= calibration.tail.score_at(0.01))
    is_held_to_the_median = (level, people) == (0, 1)
    lowest, highest = (0, 0.001) if is_held_to_the_median else (0.001, 0.025)
    assert lowest < np.concatenate(passes).mean() < highest


def test_a_tail_errs_on_the_safe_side_beyond_its_trials():
    tail = StrangerTail.fit(np.random.default_rng(0).standard_normal(200_000), 1e-3)
    assert tail.score_at(0.01) == pytest.approx(norm.isf(0.01), abs=0.03)
    assert norm.isf(1e-5) < tail.score_at(1e-5) < norm.isf(1e-5) + 0.6
