"""`pool: true` is recommended where it clearly predicts better, and only there."""

import numpy as np
import pytest

from fitting import regress


def analysed(groups, rows, spread, **model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(groups, rows))
    level, slope = spread * rng.normal(size=(2, groups, 1))
    return regress({"x": x, "y": level + (2 + slope) * x + rng.normal(size=x.shape)}, **model)


def test_small_groups_that_are_alike_are_told_to_pool():
    result = analysed(12, 7, spread=0.1)
    row = result.alternatives.filter(config="pool: true").row(0, named=True)
    assert row["recommended"]
    assert 0.7 < row["error_ratio"] < 0.95
    assert f"predicts held-out rows {1 - row['error_ratio']:.0%} better" in result._repr_html_()


@pytest.mark.parametrize("wild", [1e14, 1e150])
@pytest.mark.parametrize("column", ["x", "y"])
def test_a_wild_value_in_one_group_does_not_harm_the_others(column, wild):
    x, noise = np.random.default_rng(2).normal(size=(2, 10, 6))
    columns = {"x": x, "y": 2 * x + noise / 10}
    columns[column][0, 0] = wild
    slopes = regress(columns, pool=True).coefficients.filter(term="x")["reported_estimate"][1:]
    assert slopes.to_list() == pytest.approx([2] * 9, abs=0.1)


@pytest.mark.parametrize(
    ("groups", "rows", "spread", "model"),
    [(40, 8, 10, {}), (10, 120, 0, {}), (2, 8, 0, {}), (12, 7, 0.1, {"pool": True})],
    ids=["unlike", "large", "two", "pooled already"],
)
def test_others_are_not(groups, rows, spread, model):
    assert analysed(groups, rows, spread, **model).alternatives.filter(config="pool: true", recommended=True).is_empty()
