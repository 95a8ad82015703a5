"""Each check, from no fault to a grave one: the level, the verdict, and what the message says."""

import re

import numpy as np
import pytest

import faults
from fitting import finding, regress

UNREFITTED, CLASSICAL = {"intervals": "hac"}, {"intervals": "classical"}
PREDICTING = {"predicts": True}
OWN_CLUSTERS = {"unit": faults.STEPS}  # No refit either, but intervals that allow for carry-over.


def fit(columns):
    columns = dict(columns)
    intervals = columns.pop("intervals", "auto")
    predict = {"at": {"x": 5}} if columns.pop("predicts", False) else None
    return regress(columns, predict=predict, intervals=intervals, cluster="unit" if "unit" in columns else None)


def faint(columns):
    """With a slope that is only just clear, and no refit."""
    return columns | OWN_CLUSTERS | {"y": columns["y"] - 0.9 * columns["x"]}


# The data, the finding's level, the group's verdict, and a pattern that the message matches.
CASES = {
    "sample_size": [
        (faults.few_rows(30), "pass", "sound", None),
        (faults.few_rows(12), "note", "sound", "12 rows"),
        (faults.few_rows(7), "warning", "caution", "7 rows: too few"),
        (faults.few_rows(4), "warning", "unreliable", "4 rows: too few"),
        ({"x": faults.X[:12], "y": faults.NOISE[:12]}, "warning", "caution", "too few to tell whether"),
        ({"x": faults.X, "y": faults.X * 0 + 7}, "warning", "caution", "never varies"),
        ({"x": faults.X, "y": faults.LINE}, "warning", "caution", "exactly"),
    ],
    "linearity": [
        (faults.bend(0), "pass", "sound", None),
        (faults.bend(0.045), "note", "sound", "explain 6%.*too little"),
        (faults.bend(0.12), "warning", "caution", "explain 34%"),
        (faults.bend(0.6), "warning", "unreliable", "explain 93%"),
    ],
    "influence": [
        (faults.far_row(14), "pass", "sound", None),
        (faults.faint_slope(0.25), "note", "sound", "Without row 28, .* would exclude zero"),
        (faults.faint_slope(0.3), "note", "sound", "Without row 13, .* would include zero"),
        (faults.far_row(22), "warning", "sound", "Without row 10, the slope is 0.964, not 0.791"),
        (faults.far_row(27), "warning", "caution", "Without row 10, the slope is 0.964, not 0.7"),
        (faults.far_row(100), "warning", "unreliable", "Without row 10, the slope is 0.964, not 0.113"),
        (faults.lone_lever(-200), "warning", "unreliable", "it changes sign"),
        (
            faults.lone_lever(100, slope=0.06),
            "warning",
            "unreliable",
            r"the slope is [^a-z]+, not [^a-z]+ per unit of x.$",
        ),
        (faults.lone_lever(100, slope=0.06) | CLASSICAL, "warning", "unreliable", "no longer clear of zero"),
    ],
    "outliers": [
        (faults.wild_rows(0), "pass", "sound", None),
        (faults.wild_rows(4.6), "note", "sound", "4.64 above.*hardly changes"),
        (faults.wild_rows(-12), "warning", "sound", "12.0 below.*typical error is 0.999, not 1.26"),
        (faults.wild_rows(-14) | PREDICTING, "warning", "caution", "14.0 below"),
        (faults.wild_rows(-150), "warning", "caution", "150 below"),
        (faults.wild_rows(12, count=40), "warning", "caution", "40 rows"),
        (faults.wild_rows(12, count=55), "warning", "unreliable", "55 rows"),
    ],
    "equal_variance": [
        (faults.fan(1, 1), "pass", "sound", None),
        (faults.fan(1, 2), "note", "sound", "grows as x rises, from about 1.2 to 1.8"),
        (faults.fan(1, 5), "warning", "sound", "grows as x rises, from about 1.5 to 4.4"),
        (faults.fan(5, 1), "warning", "sound", "shrinks as x rises, from about 4.6 to 1.4"),
    ],
    "normality": [
        (faults.lopsided(0.01), "pass", "sound", None),
        (faults.lopsided(0.25), "note", "sound", "above the line.*too little"),
        (faults.lopsided(0.6) | PREDICTING, "warning", "sound", r"above the line \(skewness 1.9"),
        (faults.lopsided(0.6) | CLASSICAL, "warning", "sound", "above the line"),
        (faults.lopsided(0.6) | CLASSICAL | PREDICTING, "warning", "caution", "above the line"),
        (faults.lopsided(-0.6), "warning", "sound", r"below the line \(skewness −1.9"),
        ({"x": faults.X, "y": faults.X + np.sign(faults.NOISE) + faults.OTHER / 5}, "note", "sound", "two bands"),
        ({"x": faults.X, "y": faults.X + np.sinh(faults.NOISE)}, "warning", "sound", "more common than in a bell"),
    ],
    "collinearity": [
        (faults.twin(3), "pass", "sound", None),
        (faults.twin(7), "note", "sound", "2.6 times as wide"),
        (faults.twin(20, noise=10), "warning", "caution", "4.5 times as wide"),
        (faults.twin(400, noise=0.05), "warning", "sound", "20 times as wide"),
        (faults.twin(400, noise=5), "warning", "unreliable", "20 times as wide"),
    ],
    "independence": [
        (faults.carried(0), "pass", "sound", None),
        (faults.carried(-0.5), "note", "sound", "reverse the last.*−0.45"),
        (faults.carried(0.25), "note", "sound", "follow the last.*0.26.*240 periods.* 140 independent"),
        (faults.carried(0.55), "warning", "sound", "follow the last.*0.53.*240 periods.* 73 independent"),
        (faults.carried(0.92), "warning", "sound", "follow the last.*0.94.*blur a plain fit"),
        (faults.carried(0.92) | UNREFITTED, "warning", "caution", "stay on one side.*0.94"),
    ],
    "seasonality": [
        (faults.yearly_wave(0), "pass", "sound", None),
        (faults.yearly_wave(0.48), "note", "sound", "each year explains 9%"),
        (faults.yearly_wave(0.6) | PREDICTING, "warning", "caution", "each year explains 14%"),
        (faults.yearly_wave(2), "warning", "sound", "each year explains 66%"),
        (faults.yearly_wave(12) | UNREFITTED, "warning", "caution", "each year explains 9"),
    ],
    "level_shift": [
        (faults.step(0.7), "pass", "sound", None),
        (faults.step(30), "warning", "caution", "Jan 2010.* 30 above"),
        (faults.step(-3), "warning", "caution", "Jan 2010.* 3.1 below"),
        (faults.step(30, step_in_x=10), "warning", "unreliable", "20 above.*the slope is 0.964, not 2.52"),
    ],
    "spurious_trend": [
        (faults.carried(0), "pass", "sound", None),
        (faults.shared_trend(2), "pass", "caution", None),
        (faults.shared_trend(2) | UNREFITTED, "warning", "unreliable", "with time.*the slope is −0.253, not 0.695"),
        (faults.shared_trend(0), "warning", "unreliable", "move with time.*the slope is −0.0425, not 0.844"),
    ],
    "backtest": [
        (faults.late_drift(1), "pass", "sound", None),
        (faults.late_drift(2.5), "warning", "sound", "last 12 periods.*missed 8"),
        (faults.late_drift(2.5) | PREDICTING, "warning", "caution", "last 12 periods.*missed 8"),
        (faults.late_drift(8), "warning", "caution", "last 12 periods.*missed all"),
    ],
}

# Data just short of a threshold and just past it, and the level or the verdict on each side.
EDGES = [
    ("sample_size", faults.few_rows(15), faults.few_rows(14), "pass", "note"),
    ("sample_size", faults.few_rows(5), faults.few_rows(4), "caution", "unreliable"),
    ("sample_size", faults.many_terms(36), faults.many_terms(34), "pass", "note"),
    ("sample_size", faults.many_terms(18), faults.many_terms(17), "note", "warning"),
    ("linearity", faults.bend(0.055), faults.bend(0.06), "note", "warning"),
    ("linearity", faults.bend(0.12, slope=3), faults.bend(0.12, slope=2.5), "note", "warning"),
    ("linearity", faults.bend(0.2), faults.bend(0.23), "caution", "unreliable"),
    ("influence", faults.far_row(33), faults.far_row(37), "caution", "unreliable"),
    ("outliers", faults.wild_rows(4.6), faults.wild_rows(5.3), "note", "warning"),
    ("outliers", faults.wild_rows(12, count=47), faults.wild_rows(12, count=49), "caution", "unreliable"),
    ("collinearity", faults.twin(4.7), faults.twin(5.4), "pass", "note"),
    ("collinearity", faults.twin(9.5), faults.twin(10.5), "note", "warning"),
    ("collinearity", faults.twin(90, noise=10), faults.twin(110, noise=10), "caution", "unreliable"),
    ("independence", faults.carried(0.28), faults.carried(0.32), "note", "warning"),
    ("independence", faint(faults.carried(0.76)), faint(faults.carried(0.82)), "sound", "caution"),
    ("level_shift", faults.step(6, 3) | UNREFITTED, faults.step(-3, 3) | UNREFITTED, "caution", "unreliable"),
    ("spurious_trend", faults.partly_shared_trend(0.25), faults.partly_shared_trend(0.2), "pass", "warning"),
]


@pytest.mark.parametrize(("check", "short", "past", "before", "after"), EDGES)
def test_a_threshold_lies_where_it_should(check, short, past, before, after):
    for columns, expected in ((short, before), (past, after)):
        result = fit(columns)
        assert expected in (finding(result, check)["level"], result.groups["verdict"].item())


@pytest.mark.parametrize(
    ("check", "columns", "level", "verdict", "pattern"),
    [pytest.param(check, *case, id=f"{check}-{place}") for check in CASES for place, case in enumerate(CASES[check])],
)
def test_a_fault_is_graded_by_its_size(check, columns, level, verdict, pattern):
    result = fit(columns)
    found, (group,) = finding(result, check), result.groups.to_dicts()
    assert (found["level"], group["verdict"]) == (level, verdict)
    if pattern:
        assert re.search(pattern, " ".join(found["message"].split()))
    if verdict == "unreliable":
        assert (group["verdict_check"], group["reason"]) == (check, found["message"])


def test_every_check_has_cases():
    tested_apart = {"limits", "omitted_category", "repeated_units"}
    assert set(regress(faults.carried(0)).findings["check"]) == set(CASES) | tested_apart


def test_a_sound_group_says_whether_anything_was_allowed_for():
    assert "found nothing" in regress(faults.fan(1, 1)).groups["reason"].item()
    assert "intervals allow for" in regress(faults.fan(1, 5)).groups["reason"].item()


def test_a_simpler_forecast_that_wins_leaves_a_note():
    result = regress(faults.yearly_wave(4))
    found, (group,) = finding(result, "backtest"), result.groups.to_dicts()
    assert found["level"] == "note"
    assert group["backtest_naive_error"] < group["backtest_error"]
    ours, naive = group["backtest_error"], group["backtest_naive_error"]
    assert re.search(f"model was off by {ours:.2f}.*a cycle earlier by {naive:.2f}", found["message"])


def test_the_advice_sides_with_the_simpler_forecast_that_won():
    assert "the simpler guess would have done better" in finding(regress(faults.yearly_wave(4)), "backtest")["advice"]


def test_the_year_that_a_house_was_built_is_no_unit_to_cluster_by(sales):
    assert sales.results.findings.filter(check="repeated_units", level="warning").is_empty()
