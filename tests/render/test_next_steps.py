"""What page one tells its reader to do."""

import re

import numpy as np
import pytest

from fitsheet.render import digest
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


def test_an_analysts_mail_says_what_to_do(fitted, edition_of):
    x, error, _ = noise(200)
    action = digest([edition_of(fitted({"x": x, "y": error - 2 * x}))]).text.splitlines()[-1]
    assert action.startswith("- Work with")
    assert numbers_in(action)[0] == pytest.approx(-2, abs=0.2)
    few = fitted({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.9]})
    assert digest([edition_of(few)]).text.endswith("\n- Do not use these figures yet.")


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
        assert "raw gap" not in text
    else:
        assert text.startswith("Like for like, claim neither a gap nor the lack of one.")
        assert re.search(rf"Look into the raw gap too: y is [\d.]+ {way} for Female\.", text)


def shops(slopes, rows=40):
    x, error, _ = noise(rows * len(slopes))
    names = np.repeat([f"Shop {letter}" for letter in "ABCDEFGH"[: len(slopes)]], rows)
    return {"shop": names, "x": x, "y": np.repeat(slopes, rows) * x + error}


@pytest.mark.parametrize(
    ("slopes", "advice"),
    [
        ([2] * 6, r"Work with \+[\d.]+ per unit of x for a typical shop\."),
        ([1, 2, 3, 4, 5, 6], r"Use each shop’s own slope\."),
        ([0, 0, 3, 0, 0, 0], r"Act on it only where it is clear\. The slope is positive in Shop C\."),
        ([0, 0, 3, 0, -3, 0], r"Act on it only.* positive in Shop C, and negative in Shop E\."),
    ],
)
def test_groups_share_a_figure_only_if_the_data_allow(steps, slopes, advice):
    assert re.match(advice, steps(shops(slopes), {"by": "shop"}))


def test_an_unreliable_group_is_named(steps):
    text = steps({name: values[:-36] for name, values in shops([2] * 4).items()}, {"by": "shop"})
    assert "Do not use the figures for Shop D yet." in text
    assert "for a typical shop" not in text


@pytest.mark.parametrize(("gain", "opposite"), [(2, "below"), (-2, "above"), (100, None)])
def test_a_forecast_says_when_its_range_allows_the_other_direction(steps, gain, opposite):
    y = 1000 + 5 * noise(60, seed=3)[0]
    y[48:51] = 1000 - gain  # The same three months a year earlier.
    text = steps({"t": months(60), "y": y}, {"x": "t", "time": "t"}, predict={"horizon": 3, "totals": True})
    total, _, _, low, high = numbers_in(text)[:5]
    assert low < total < high
    said = re.search(r"So it could also come in (\w+) the year before", text)
    assert (said and said[1]) == opposite


@pytest.mark.parametrize(("change", "advice"), [(8, "Take the rise as real."), (-8, "Take the fall as real.")])
def test_a_change_since_an_intervention_has_its_direction_and_its_caveat(steps, change, advice):
    x, error, _ = noise(60)
    columns = {"t": months(60), "x": x, "y": 50 + x + error + change * (np.arange(60) >= 48)}
    text = steps(columns, {"time": "t", "intervention": str(months(60)[48])})
    assert text.startswith(advice)
    assert "Check what else changed around Jan 2022." in text


def test_a_change_that_rests_on_an_unfinished_period_is_to_be_checked_first(steps):
    x, error, _ = noise(49)
    y = (100 + x + error) * np.where(np.arange(49) == 48, 0.3, 1)
    text = steps({"t": months(49), "x": x, "y": y}, {"time": "t", "intervention": str(months(49)[48])})
    assert text.startswith("First check that Jan 2022 is complete.")
    assert "as real" not in text


def test_changes_that_cancel_out_are_judged_group_by_group(steps):
    columns = shops([1] * 4, rows=60)
    columns["y"] += 50 + np.repeat([9, -9, 9, -9], 60) * np.tile(np.arange(60) >= 48, 4)
    model = {"by": "shop", "time": "t", "intervention": str(months(60)[48])}
    text = steps(columns | {"t": np.tile(months(60), 4)}, model)
    assert text.startswith("Judge the change shop by shop. It is clear in 4 shops")


def test_a_total_that_mostly_comes_from_an_unreliable_group_is_held_back(steps):
    small = shops([1] * 4, rows=40)
    columns = {
        "shop": [*small["shop"], *["Giant"] * 4],
        "t": [*np.tile(months(40), 4), *months(40)[-4:]],
        "y": [*(50 + small["y"]), 9000, 9400, 8800, 9100],
    }
    model = {"x": "t", "time": "t", "by": "shop"}
    text = steps(columns | {"t": np.array(columns["t"])}, model, predict={"horizon": 3, "totals": True})
    assert text.startswith("Do not use the figure for all shops yet. Most of it comes from Giant")
    assert "Plan on" not in text


@pytest.mark.parametrize(("bend", "advice"), [(0, "Neither rely on x"), (2, "For x, go by the chart.")])
def test_only_a_curve_that_is_there_is_to_be_followed(steps, bend, advice):
    x, error, _ = noise(60)
    assert steps({"x": x, "y": bend * x**2 + error}, {"degree": 2}).startswith(advice)


def test_a_curve_gets_no_credit_for_what_a_control_explains(steps, fitted, edition_of):
    x, error, control = noise(200)
    columns, model = {"x": x, "c": control, "y": 5 * control + error}, {"degree": 2, "controls": "c"}
    assert steps(columns, model).startswith("Neither rely on x")
    brief = digest([edition_of(fitted(columns, model, report={"audience": "manager"}))]).text
    assert "cannot tell whether x makes a difference" in brief


@pytest.mark.parametrize("slope", [0, 2])
def test_a_fit_with_no_error_sends_the_reader_to_the_data(steps, slope):
    x = np.arange(30.0)
    assert steps({"x": x, "y": 5 + slope * x}).startswith("Check the data")


@pytest.mark.parametrize(("bend", "step", "said"), [(0, "Neither rely", "cannot tell"), (2, "For x", "low point")])
def test_pooled_curves_are_judged_by_the_groups_that_can_be_tested(steps, fitted, edition_of, bend, step, said):
    group = np.repeat(np.arange(17), [60] * 5 + [3] * 12)
    x, error, _ = noise(len(group), seed=3)
    columns, model = {"g": group, "x": x, "y": bend * x * x + error}, {"by": "g", "degree": 2, "pool": True}
    assert step in steps(columns, model)
    assert said in digest([edition_of(fitted(columns, model, report={"audience": "manager"}))]).text


def test_a_very_precise_fit_keeps_its_answer(steps):
    x = np.linspace(0, 1000, 50)
    assert steps({"x": x, "y": x + 0.005 * noise(50)[0]}).startswith("Work with")


def test_where_every_group_is_unreliable_no_step_seems_to_clear_some_predictions(steps):
    x = np.tile([1.0, 2, 3, 4], 3)
    columns = {"g": np.repeat(list("ABC"), 4), "x": x, "y": 2 * x + noise(12)[0] / 5}
    text = steps(columns, {"by": "g"}, predict={"at": [{"x": 2}, {"x": 40}]})
    assert text.startswith("Do not use these figures yet.")
    assert "Leave out" not in text


def test_forecasts_that_are_all_to_be_left_out_are_not_to_be_planned_on(steps):
    trend = np.tile(np.arange(40), 3) + noise(120)[0] + 50
    columns = {"g": np.repeat(list("ABC"), 40), "t": np.tile(months(40), 3), "y": trend}
    text = steps(columns, {"by": "g", "x": "t", "time": "t"}, predict={"at": [{"t": "2040-01-01"}]})
    assert text.startswith("Leave out 3 of the 3 predictions.")
    assert text.count("Leave out") == 1
    alone = {name: values[:40] for name, values in columns.items()}
    assert steps(alone, {"x": "t", "time": "t"}, predict={"at": [{"t": "2040-01-01"}]}).startswith("Leave out")


def test_an_unreliable_group_is_named_however_many_effects_there_are(steps):
    group = np.array([*np.repeat(list("ABCD"), 1500), *["Tiny"] * 5])
    a, b, c = noise(len(group))
    y = 2 * a + c * (group == "A") + noise(len(group), seed=2)[0]
    text = steps({"g": group, "a": a, "b": b, "c": c, "y": y}, {"by": "g", "x": ["a", "b", "c"]})
    assert "Do not use the figures for Tiny yet." in text


@pytest.mark.parametrize(("tie", "is_moved"), [(1, True), (0, False)])
def test_a_better_form_says_if_it_changes_the_answer(fitted, composed, tie, is_moved):
    own, error, control = noise(400)
    x = own + tie * np.abs(control)
    columns = {"x": x, "c": control, "y": -5 * x + 4 * np.abs(control) + error / 2}
    text, _ = composed(fitted(columns, {"controls": "c"}))
    assert "A better form" in text
    moved = re.search("It also changes the answer, to (.*?) per", text)
    assert bool(moved) == is_moved == ("What to do Try the better form" in text)
    if moved:
        assert numbers_in(moved[1]) == pytest.approx([-5], abs=0.15)


def test_a_link_that_pairing_shows_in_the_groups_needs_a_config_line_and_no_more_data(steps):
    chance = np.random.default_rng(1)
    person, x = np.repeat(np.arange(28), 2), np.tile([0.0, 1.0], 28)
    y = 1.5 * x + 5 * chance.normal(size=28)[person] + chance.normal(size=56) / 2
    columns = {"x": x, "y": y, "person": [f"P{one}" for one in person], "site": np.where(person < 14, "A", "B")}
    text = steps(columns, {"by": "site"})
    assert text.startswith("Change the config, and run it again.")
    assert "controls: [person]" in text
