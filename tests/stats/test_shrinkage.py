"""The mixed model, from each group's sums."""

import numpy as np
import pytest
import statsmodels.api as sm

from fitsheet.stats.shrinkage import Regressions, learn_population, posterior


def reduced(x, y):
    """(G, N) each."""
    basis, design = np.linalg.qr(np.stack([np.ones_like(x), x], axis=2))
    observed = np.einsum("gnp,gn->gp", basis, y)
    rss, groups = (y**2).sum(axis=1) - (observed**2).sum(axis=1), len(x)
    return Regressions(design, observed, np.full(groups, 2), rss, np.full(groups, x.shape[1] - 2), np.arange(0))


def simulated(slopes, rows=8):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(len(slopes), rows))
    return x, rng.normal(size=(len(slopes), 1)) + slopes[:, None] * x + rng.normal(size=x.shape)


def test_slopes_agree_with_statsmodels_mixed_model():
    x, y = simulated(np.random.default_rng(1).normal(1, 0.5, 60))
    columns = sm.add_constant(x.ravel())
    theirs = sm.MixedLM(y.ravel(), columns, np.repeat(np.arange(60), 8), columns).fit()
    expected = np.array([theirs.fe_params[1] + effects.iloc[1] for effects in theirs.random_effects.values()])
    groups = reduced(x, y)
    population = learn_population(groups)
    assert population.spread == pytest.approx(np.asarray(theirs.cov_re), abs=0.06)
    # Each group's error variance is partly its own here, and one for all there.
    assert np.std(posterior(groups, population).estimate[:, 1] - expected) < 0.04


def test_a_group_that_is_plainly_unlike_the_rest_keeps_its_slope():
    population = learn_population(reduced(*simulated(np.ones(200))))
    slopes = posterior(reduced(*simulated(np.array([1.0, -9]))), population).estimate[:, 1]
    assert slopes == pytest.approx([1, -9], abs=0.7)


def test_a_far_noisier_group_is_not_lent_the_others_small_errors():
    population = learn_population(reduced(*simulated(np.ones(200))))
    x, y = simulated(np.zeros(1), rows=6)
    groups = reduced(x, 100 * y)
    assert posterior(groups, population).variance > groups.rss / groups.df / 4


def test_two_rows_with_a_wild_slope_may_as_well_be_noisy():
    population = learn_population(reduced(*simulated(np.ones(200))))
    found = posterior(reduced(np.array([[0.0, 1]]), np.array([[0.0, 30]])), population)
    error = np.sqrt(found.borrowed_covariance[0, 1, 1] + found.variance[0] * (found.gain[0, 1] ** 2).sum())
    assert abs(found.estimate[0, 1] - 1) < 2 * error
