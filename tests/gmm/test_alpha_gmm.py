from itertools import islice

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from edgesv.gmm.alpha_gmm import moments
from edgesv.gmm.em import em_steps, fit_gmm

RNG = np.random.default_rng(0)
FRAMES = (RNG.standard_normal((3000, 5)) + 3 * RNG.integers(3, size=(3000, 1))).astype(np.float32)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_alpha_of_minus_one_trains_and_scores_as_scikit_learn():
    start = fit_gmm(FRAMES, 4, -1, 0, np.random.default_rng(1))
    *_, (_, ours) = islice(em_steps(start, FRAMES), 5)
    theirs = GaussianMixture(
        4, covariance_type="diag", max_iter=5, tol=0, reg_covar=0,
        weights_init=start.weights, means_init=start.means, precisions_init=1 / start.variances,
    ).fit(FRAMES.astype(float))  # fmt: skip
    assert np.allclose(ours.means, theirs.means_, atol=1e-3)
    assert np.allclose(ours.explain(moments(FRAMES))[1], theirs.score_samples(FRAMES), atol=1e-2)


def test_the_compiled_matrix_is_the_formula():
    model = fit_gmm(FRAMES, 4, -6, 3, np.random.default_rng(1))
    densities = norm.logpdf(FRAMES[:, None], model.means, np.sqrt(model.variances)).sum(axis=2)
    expected = logsumexp(np.log(model.weights) + 3.5 * densities, axis=1) / 3.5
    assert np.allclose(model.explain(moments(FRAMES))[1], expected, atol=1e-3)


@pytest.mark.parametrize("alpha", [0, -1, -4, -8])
def test_em_never_lowers_its_objective(alpha):
    start = fit_gmm(FRAMES, 8, alpha, 0, np.random.default_rng(2))
    objectives = [objective for objective, _ in islice(em_steps(start, FRAMES), 25)]
    assert np.diff(objectives).min() > -1e-5
    assert objectives[-1] > objectives[0]
