import numpy as np
import pytest

from fitsheet.stats.factoring import orthonormalise


@pytest.mark.parametrize("twin_of", [2, 17])
def test_a_wide_design_keeps_its_digits_beside_nearly_and_wholly_repeated_columns(twin_of):
    chance = np.random.default_rng(1)
    design = chance.normal(size=(3, 21, 80))
    design[:, 18] = design[:, twin_of] + 1e-9 * chance.normal(size=(3, 80))
    design[:, 19] = design[:, 3] - design[:, 16]
    basis = design.copy()
    factor, is_new = orthonormalise(basis, np.ones((3, 21), dtype=bool), np.full((3, 21), 1e-12))

    assert np.flatnonzero(~is_new.all(axis=0)).tolist() == [19]
    assert basis @ basis.mT == pytest.approx(np.eye(21) * is_new[:, None], abs=1e-14)
    assert factor.mT @ basis == pytest.approx(design, abs=1e-13)
