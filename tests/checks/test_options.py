"""Each `checks:` option moves the line that it says it moves."""

import pytest

import faults
from fitsheet.config.model import CheckSettings
from fitting import finding, flagged, regress

# The option, a value, the data, the check, and its level by default and with that value.
THRESHOLDS = [
    ("significance", 1e-9, faults.bend(0.045), "linearity", "note", "pass"),
    ("significance", 1e-9, faults.fan(1, 2), "equal_variance", "note", "pass"),
    ("significance", 1e-9, faults.lopsided(0.25), "normality", "note", "pass"),
    ("significance", 1e-9, faults.carried(0.25), "independence", "note", "pass"),
    ("significance", 1e-9, faults.yearly_wave(0.6), "seasonality", "warning", "pass"),
    ("significance", 1e-9, faults.late_drift(2.5), "backtest", "warning", "pass"),
    ("significance", 1e-200, faults.step(3), "level_shift", "warning", "pass"),
    ("pattern_share", 0.4, faults.bend(0.12), "linearity", "warning", "note"),
    ("pattern_share", 0.2, faults.yearly_wave(0.6), "seasonality", "warning", "note"),
    ("spread_ratio", 1.5, faults.fan(1, 2), "equal_variance", "note", "warning"),
    ("skewness", 0.6, faults.lopsided(0.25), "normality", "note", "warning"),
    ("autocorrelation", 0.2, faults.carried(0.25), "independence", "note", "warning"),
    ("shift_size", 4, faults.step(3), "level_shift", "warning", "pass"),
    ("vif", 6, faults.twin(7), "collinearity", "note", "warning"),
    ("slope_change", 0.3, faults.far_row(22), "influence", "warning", "pass"),
    ("false_alarm_rate", 1e-6, faults.wild_rows(4.6), "outliers", "note", "pass"),
]
TESTED_BELOW = {"outlier_rule", "residual_limit", "influence_rule", "cooks_limit", "gap_size"}


def test_every_option_is_tested():
    assert {case[0] for case in THRESHOLDS} | TESTED_BELOW == set(CheckSettings.model_fields)


@pytest.mark.parametrize(
    ("option", "value", "columns", "check", "usual", "changed"),
    [pytest.param(*case, id=f"{case[0]}-{case[3]}") for case in THRESHOLDS],
)
def test_a_threshold_decides_the_level(option, value, columns, check, usual, changed):
    assert finding(regress(columns), check)["level"] == usual
    found = finding(regress(columns, checks={option: value}), check)
    assert found["level"] == changed
    if option not in ("significance", "false_alarm_rate"):
        assert found["threshold"] == value


@pytest.mark.parametrize(("settings", "limit"), [({}, 2), ({"residual_limit": 2.5}, 2.5)])
def test_the_residual_rule_flags_standardised_residuals_beyond_its_limit(settings, limit):
    result = regress(faults.bend(0), checks={"outlier_rule": "residual", **settings})
    rows = result.rows
    standardised = rows["residual"] / result.groups["sigma"].item() / (1 - rows["leverage"]).sqrt()
    assert flagged(result) == rows.filter(standardised.abs() > limit)["row"].to_list() != []


@pytest.mark.parametrize(("rate", "count"), [(0.04, 1), (1e-4, 0)])
def test_the_bonferroni_rule_follows_the_false_alarm_rate(rate, count):
    result = regress(faults.wild_rows(4.6), checks={"outlier_rule": "bonferroni", "false_alarm_rate": rate})
    assert len(flagged(result)) == count


def test_the_robust_rule_finds_outliers_that_hide_one_another_from_bonferroni():
    columns = faults.wild_rows(12, count=40)
    assert len(flagged(regress(columns))) == 40
    assert flagged(regress(columns, checks={"outlier_rule": "bonferroni"})) == []


@pytest.mark.parametrize(("settings", "limit"), [({}, 4 / faults.ROWS), ({"cooks_limit": 0.025}, 0.025)])
def test_the_cooks_rule_marks_distances_beyond_its_limit(settings, limit):
    assert flagged(regress(faults.bend(0)), "influential") == []
    result = regress(faults.bend(0), checks={"influence_rule": "cooks", **settings})
    expected = result.rows.filter(result.rows["cooks_distance"] > limit)["row"].to_list()
    assert flagged(result, "influential") == expected != []


@pytest.mark.parametrize(("settings", "kinds"), [({}, ["none", "gap"]), ({"gap_size": 1}, ["none", "none"])])
def test_gap_size_decides_how_far_from_any_row_is_a_gap(settings, kinds):
    # The rows leave 10 to 21 empty, and x has a standard deviation of about 10.
    x = faults.X + 20 * (faults.STEPS % 2)
    result = regress({"x": x, "y": x + faults.NOISE}, predict={"at": [{"x": 14.5}, {"x": 15.5}]}, checks=settings)
    assert result.predictions["extrapolation"].to_list() == kinds
