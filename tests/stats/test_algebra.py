import numpy as np
import pytest

from fitsheet.fit.robust_start import trimmed_fit
from fitsheet.stats.algebra import downdate, inverse, refit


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
    coefficients, _ = trimmed_fit(columns, target, np.full(20, 45), np.zeros(target.shape, bool), intercept=True)
    np.testing.assert_allclose(coefficients, truth, atol=0.03)


def basis_of(columns):
    return np.linalg.qr(columns.mT).Q.mT


@pytest.mark.parametrize("terms", [2, 12])
def test_a_downdate_is_the_refit_without_those_rows(terms):
    rng = np.random.default_rng(terms)
    basis, target = basis_of(rng.normal(size=(6, terms, 300))), rng.normal(size=(6, 300))
    basis[0, -1] = 0  # As for a redundant control.
    left_out = rng.random((6, 300)) < np.linspace(0, 0.2, 6)[:, None]
    quick, full = downdate(basis, basis.any(axis=2), target, left_out), refit(basis, target, 1.0 - left_out, False)
    np.testing.assert_allclose(quick.residual, full.residual, atol=1e-10)
    np.testing.assert_allclose(quick.leverage(), full.leverage(), rtol=1e-9)


def test_a_downdate_declines_to_leave_out_a_wild_x():
    columns = np.stack([np.ones(300), np.r_[1e9, np.arange(299.0)]])[None]
    assert downdate(basis_of(columns), np.ones((1, 2), bool), np.zeros((1, 300)), np.arange(300)[None] == 0) is None
