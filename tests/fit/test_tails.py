"""Many groups can tell heavy tails from bad rows."""

import numpy as np
import polars as pl
import pytest

from fitting import regress

GROUPS, ROWS = 150, 100


def flags(errors, planted=0, size=0):
    """The share of groups with a false flag, and that of the planted rows that are found."""
    x = np.random.default_rng(1).uniform(1, 10, errors.shape)
    errors[:, :planted] = size
    found = regress({"x": x, "y": 2 * x + errors}).rows.filter("outlier")
    is_planted = (pl.col("row") - 1) % ROWS < planted
    return found.filter(~is_planted)["g"].n_unique() / GROUPS, found.filter(is_planted).height / GROUPS / max(
        planted, 1
    )


def test_heavy_tails_are_no_outliers_but_a_wild_row_among_them_is():
    false, found = flags(np.random.default_rng(2).standard_t(5, (GROUPS, ROWS)), planted=1, size=15)
    assert false <= 0.15
    assert found >= 0.97


@pytest.mark.parametrize(("planted", "size"), [(1, 6), (10, 8)])
def test_outliers_in_every_group_do_not_pass_for_heavy_tails(planted, size):
    assert flags(np.random.default_rng(3).normal(size=(GROUPS, ROWS)), planted, size)[1] >= 0.95


def test_a_long_side_excuses_nothing_on_the_short_side():
    false, found = flags(np.random.default_rng(4).exponential(size=(GROUPS, ROWS)), planted=1, size=-5)
    assert false <= 0.15
    assert found >= 0.9


def test_small_counts_do_not_pass_for_heavy_tails():
    draw = np.random.default_rng(5)
    x = draw.integers(1, 6, (GROUPS, ROWS))
    y = draw.poisson(x)
    y[:, 0] = np.rint(x[:, 0] + 9 * np.sqrt(x[:, 0]))
    assert regress({"x": x, "y": y}).rows.filter((pl.col("row") - 1) % ROWS == 0)["outlier"].mean() >= 0.95
