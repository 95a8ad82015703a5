"""What page one tells its reader to do."""

import re

import numpy as np
import pytest

from fitting import months
from reports import numbers_in


@pytest.fixture
def steps(fitted, composed):
    def steps(columns, model=None, **settings):
        text, _ = composed(fitted(columns, model, **settings))
        return re.search(r"What to do (.*)", text)[1]

    return steps


def noise(rows, seed=1):
    return np.random.default_rng(seed).normal(size=(3, rows))


@pytest.mark.parametrize("slope", [2, -2])
def test_a_clear_slope_is_to_be_used_with_its_interval(steps, slope):
    x, error, _ = noise(200)
    text = steps({"x": x, "y": slope * x + error})
    assert text.startswith("Work with")
    size, low, high = numbers_in(text)[:3]
    assert low < size < high
    assert size == pytest.approx(slope, abs=0.2)


def test_a_wide_interval_is_not_taken_for_no_effect_and_a_narrow_one_is(steps):
    x, y, _ = noise(25)
    text = steps({"x": x, "y": y})
    assert text.startswith("Do not read this as “no effect”.")
    low, high = numbers_in(text)[:2]
    assert low < 0 < high
    assert "Could be zero" in text
    x, y, _ = noise(5000, seed=2)
    assert steps({"x": x, "y": y}).startswith("Do not count on x to move y.")


def test_an_unreliable_fit_gives_nothing_to_work_with(steps):
    text = steps({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.9]})
    assert text.startswith("Do not use these figures yet.")
    assert "Work with" not in text
    assert "too few to check the fit or to rely on it. Use more data." in text


def test_each_x_is_advised_by_its_own_claim(steps):
    x, other, error = noise(30, seed=2)
    text = steps({"x": x, "other": other, "y": 0.8 * x + error}, {"x": ["other", "x"]})
    assert re.match(r"Work with the figures for x\..*Neither rely on other nor rule it out\.", text)


@pytest.mark.parametrize(("by_grade", "way"), [(-3, "lower"), (3, "higher"), (0, None)])
def test_a_gap_that_the_controls_take_away_is_a_question_of_its_own(steps, by_grade, way):
    grade, error, _ = noise(120)
    is_female = np.arange(120) % 3 == 0
    grade = grade + is_female
    y = 50 + by_grade * grade + error - (4 * is_female if way is None else 0)
    columns = {"x": np.where(is_female, "Female", "Male"), "grade": grade, "y": y}
    text = steps(columns, {"controls": "grade"})
    if way is None:
        assert re.match(r"Treat the gap as real.* to [\d.]+ lower", text)
        assert "Ask why" not in text
    else:
        assert text.startswith("Treat a gap as neither shown nor ruled out.")
        assert re.search(rf"Ask why Female and Male differ.*With nothing held fixed, Female is [\d.]+ {way}\.", text)


def shops(slopes, rows=40):
    x, error, _ = noise(rows * len(slopes))
    names = np.repeat([f"Shop {letter}" for letter in "ABCDEFGH"[: len(slopes)]], rows)
    return {"shop": names, "x": x, "y": np.repeat(slopes, rows) * x + error}


@pytest.mark.parametrize(
    ("slopes", "advice"),
    [
        ([2] * 6, r"Work with \+[\d.]+ per unit of x in every shop\."),
        ([1, 2, 3, 4, 5, 6], r"Use each shop’s own slope\."),
        ([0, 0, 3, 0, 0, 0], r"Act on it only in Shop C\."),
    ],
)
def test_groups_share_a_figure_only_if_the_data_allow(steps, slopes, advice):
    assert re.match(advice, steps(shops(slopes), {"by": "shop"}))


def test_an_unreliable_group_is_named(steps):
    text = steps({name: values[:-36] for name, values in shops([2] * 4).items()}, {"by": "shop"})
    assert "Do not use the figures for Shop D yet." in text
    assert "in every shop" not in text


@pytest.mark.parametrize(("gain", "opposite"), [(2, "fall"), (-2, "rise"), (100, None)])
def test_a_forecast_says_when_its_range_allows_the_other_direction(steps, gain, opposite):
    y = 1000 + 5 * noise(60, seed=3)[0]
    y[48:51] = 1000 - gain  # The same three months a year earlier.
    text = steps({"t": months(60), "y": y}, {"x": "t", "time": "t"}, predict={"horizon": 3, "totals": True})
    total, _, _, low, high = numbers_in(text)[:5]
    assert low < total < high
    said = re.search(r"So a (\w+) on a year earlier is possible too", text)
    assert (said and said[1]) == opposite


@pytest.mark.parametrize(("change", "advice"), [(8, "Take the rise as real."), (-8, "Take the fall as real.")])
def test_a_change_since_an_intervention_has_its_direction_and_its_caveat(steps, change, advice):
    x, error, _ = noise(60)
    columns = {"t": months(60), "x": x, "y": 50 + x + error + change * (np.arange(60) >= 48)}
    text = steps(columns, {"time": "t", "intervention": str(months(60)[48])})
    assert text.startswith(advice)
    assert "Check what else changed around Jan 2022." in text
