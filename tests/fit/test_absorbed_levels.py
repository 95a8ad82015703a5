"""A control of many levels is absorbed, which must change neither the estimates nor what the checks see."""

import numpy as np
import pytest

from fitting import finding, regress, slope

LEVELS, EACH = 40, 10
LEVEL = np.repeat(np.arange(LEVELS), EACH)


def test_two_categories_that_overlap_only_as_a_chain_are_solved_exactly():
    draw, links = np.random.default_rng(1), 3000
    one = np.repeat(np.arange(links), 4)
    other = one + np.tile([0, 0, 1, 1], links)
    x = one / 100 + draw.normal(size=one.size)
    y = x + one / 10 + draw.normal(size=one.size)
    result = regress({"x": x, "y": y, "a": one, "b": other}, controls=["a", "b"], categories=["a", "b"])
    # A chain has as many effects as pairs of rows, so only the difference within each pair is left.
    across, up = x[::2] - x[1::2], y[::2] - y[1::2]
    assert slope(result)["estimate"] == pytest.approx(across @ up / (across @ across), rel=1e-9)


def test_a_curve_shows_where_x_differs_mostly_between_levels():
    draw = np.random.default_rng(2)
    x = draw.normal(0, 6, LEVELS)[LEVEL] + draw.normal(size=LEVEL.size)
    y = x + 0.06 * x**2 + draw.normal(size=LEVEL.size)
    seen = finding(regress({"x": x, "y": y, "c": LEVEL}, controls="c", categories="c"), "linearity")

    def squared_error(degree):
        columns = np.column_stack([np.eye(LEVELS)[LEVEL], *(x**power for power in range(1, degree + 1))])
        return np.linalg.lstsq(columns, y)[1].item()

    assert seen["level"] == "warning"
    assert seen["measured"] == pytest.approx(1 - squared_error(3) / squared_error(1), abs=0.03)


def test_a_shared_trend_shows_where_levels_come_and_go():
    draw = np.random.default_rng(3)
    time = 5 * LEVEL + np.tile(np.arange(EACH), LEVELS)
    x, y = time + draw.normal(size=(2, LEVEL.size))
    result = regress({"t": time, "x": x, "y": y, "c": LEVEL}, controls="c", categories="c")
    assert finding(result, "spurious_trend")["level"] == "warning"
    assert not slope(result)["significant"]


def test_absorbed_periods_leave_no_trend_to_share():
    draw = np.random.default_rng(4)
    x = LEVEL + draw.normal(size=LEVEL.size)
    y = x + LEVEL + draw.normal(size=LEVEL.size)
    result = regress({"t": LEVEL, "x": x, "y": y, "c": LEVEL}, controls="c", categories="c")
    assert finding(result, "spurious_trend")["level"] == "pass"
    assert slope(result)["significant"]


def test_a_step_has_its_whole_size_where_levels_come_and_go():
    draw = np.random.default_rng(5)
    time = LEVEL + 3 * np.tile(np.arange(EACH), LEVELS)
    x = draw.normal(size=LEVEL.size)
    y = x + 8 * (time >= 33) + draw.normal(size=LEVEL.size)
    result = regress({"t": time, "x": x, "y": y, "c": LEVEL}, controls="c", categories="c")
    assert result.groups["shift_time"].item() == 33
    assert finding(result, "level_shift")["measured"] == pytest.approx(8, rel=0.1)
