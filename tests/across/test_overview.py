"""What the groups say together."""

import numpy as np
import polars as pl
import pytest

from fitsheet.config import make_config
from fitting import months


@pytest.fixture
def overview_of(analysed):
    def overview(x, y, **model):
        groups, n = x.shape
        frame = pl.DataFrame(
            {"g": np.repeat(np.arange(groups), n), "t": np.tile(months(n), groups), "x": x.ravel(), "y": y.ravel()}
        )
        return analysed(make_config({"model": {"y": "y", "x": "x", "by": "g", **model}}), frame).overview

    return overview


def test_a_pooled_slope_that_contradicts_the_groups(overview_of):
    rng = np.random.default_rng(41)
    centre = 5 * np.arange(3)[:, None]
    x = centre + rng.normal(size=(3, 50))
    y = x - 3 * centre + rng.normal(size=x.shape)
    (summary,) = overview_of(x, y).slopes
    assert summary.pooled == pytest.approx(np.polyfit(x.ravel(), y.ravel(), 1)[0])
    assert (summary.pooled_contradicts, summary.positive, summary.negative) == (True, 3, 0)


@pytest.mark.parametrize(("clear", "contradicts"), [(1, False), (2, True)])
def test_a_quarter_of_the_groups_must_clearly_oppose_the_pooled_slope(overview_of, clear, contradicts):
    places = np.arange(8)[:, None]
    within = np.linspace(-1, 1, 40)
    slopes = np.where(places < clear, 3, 0.01)
    noise = np.resize([1, -1, -1, 1], 40)
    (summary,) = overview_of(5 * places + within, slopes * within - 15 * places + noise).slopes
    assert (summary.positive, summary.pooled_contradicts) == (clear, contradicts)


def test_the_pooled_fit_has_the_same_terms(overview_of):
    rng = np.random.default_rng(42)
    quarter = np.arange(36) % 12 // 3
    x = quarter + rng.normal(size=(4, 36))
    y = x + 3 * quarter + rng.normal(size=x.shape)
    design = np.column_stack([x.ravel(), np.eye(4)[np.tile(quarter, 4)]])
    (summary,) = overview_of(x, y, time="t", season="quarter").slopes
    assert summary.pooled == pytest.approx(np.linalg.lstsq(design, y.ravel())[0][0])


@pytest.mark.parametrize("spread", [0, 0.5])
def test_whether_slopes_differ(overview_of, spread):
    rng = np.random.default_rng(43)
    x = rng.normal(size=(200, 10))
    (summary,) = overview_of(x, rng.normal(1, spread, (200, 1)) * x + rng.normal(size=x.shape)).slopes
    assert (summary.slopes_differ, summary.pooled_contradicts) == (spread > 0, False)


@pytest.mark.parametrize("shared", [{}, {"time": "t"}, {"cluster": "t"}], ids=str)
def test_groups_that_may_err_alike_do_not_narrow_the_common_slope(overview_of, shared):
    """Nine copies of a group are worth nine only if they share no periods or clusters."""
    x, noise = np.random.default_rng(45).normal(size=(2, 1, 60))
    (two,), (nine,) = (overview_of(x.repeat(n, 0), (x + noise).repeat(n, 0), **shared).slopes for n in (2, 9))
    narrowing = np.ptp(nine.common_interval) / np.ptp(two.common_interval)
    assert narrowing == pytest.approx(1 if shared else np.sqrt(2 / 9), rel=0.02)
    assert np.mean(nine.common_interval) == pytest.approx(np.polyfit(x[0], (x + noise)[0], 1)[0])


@pytest.mark.parametrize(("against", "is_typical"), [(1, True), (3, False)])
def test_no_slope_is_typical_once_a_tenth_of_the_groups_run_against_it(overview_of, against, is_typical):
    slopes = np.linspace(1, 9, 20)[:, None]
    slopes[:against] = -1
    x = np.tile(np.linspace(-1, 1, 40), (20, 1))
    (summary,) = overview_of(x, slopes * x + np.resize([1, -1, -1, 1], 40)).slopes
    assert (summary.negative, summary.common_is_typical) == (against, is_typical)


def test_outliers_in_one_period_are_one_event(overview_of):
    rng = np.random.default_rng(44)
    x = rng.normal(size=(30, 48))
    y = x + rng.normal(size=x.shape)
    y[:12, 27] -= 12
    overview = overview_of(x, y, time="t")
    (event,) = overview.events
    assert (event.time_value, len(event.group_ids), event.above) == (months(48)[27].astype(float), 12, 0)
    assert overview.chance_outliers == pytest.approx(30 * 0.04)
