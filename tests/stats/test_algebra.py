import numpy as np
import pytest

from fitsheet.fit.robust_start import trimmed_fit
from fitsheet.stats.algebra import inverse


@pytest.mark.parametrize("terms", [1, 2, 3])
def test_inverse_agrees_with_lapack(terms):
    columns = np.random.default_rng(terms).normal(size=(50, terms, 9)) * np.logspace(-3, 3, terms)[:, None]
    products = columns @ columns.mT
    np.testing.assert_allclose(inverse(products), np.linalg.inv(products), rtol=1e-8)


@pytest.mark.parametrize("terms", [2, 3])
def test_a_trimmed_fit_ignores_a_third_of_the_rows_far_out(terms):
    rng = np.random.default_rng(terms)
    columns = rng.normal(size=(20, terms, 45))
    columns[:, 0] = 1
    truth = rng.normal(size=(20, terms))
    target = np.einsum("gp,gpn->gn", truth, columns) + rng.normal(0, 0.01, (20, 45))
    columns[:, 1, :15] += 30
    target[:, :15] = 200
    coefficients, _ = trimmed_fit(columns, target, np.full(20, 45), intercept=True)
    np.testing.assert_allclose(coefficients, truth, atol=0.03)
