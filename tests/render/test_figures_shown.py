"""What the report says and shows agrees with the tables beside it."""

import re

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.meta_analysis import combine_effects

import faults
import fitsheet
from fitting import months
from reports import Published, numbers_in

STORES = {"East": 2, "North": 3, "South": -4, "West": 5, "Wharf": 0}
PERIODS = 48
TRUST = {"sound": "no reason to doubt", "caution": "with caution", "unreliable": "The fit is unreliable"}


def assert_shows(text, *values):
    """`text` holds just these numbers, each rounded to the digits that it shows."""
    written = re.findall(r"−?\d[\d,]*(?:\.\d+)?", text)
    assert len(written) == len(values), text
    for figure, value in zip(written, values, strict=True):
        last_place = 10.0 ** -len(figure.partition(".")[2])
        assert abs(numbers_in(figure)[0] - value) <= 0.501 * last_place, (text, values)


def found(pattern, text):
    match = re.search(pattern, text)
    assert match, pattern
    return " ".join(match.groups())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """North has an outlier and West a fan, so that reported and classical figures differ."""
    draw, frames = np.random.default_rng(1), []
    for name, slope in STORES.items():
        spend = draw.uniform(10, 50, PERIODS).round(1)
        noise = draw.uniform(-9, 9, PERIODS)
        if name == "North":
            noise[20] += 200
        if name == "West":
            noise *= (spend / 20) ** 2
        sales = 400 + slope * spend + noise
        frames.append(pl.DataFrame({"store": name, "month": months(PERIODS), "spend": spend, "sales": sales}))
    result = fitsheet.analyse(
        pl.concat(frames),
        model={"y": "sales", "x": "spend", "by": "store", "time": "month"},
        predict={"at": [{"spend": 30}, {"spend": 70}]},
        report={"formats": "html"},
    )
    return Published(result, tmp_path_factory.mktemp("run"))


def one(run, table, **keys):
    (row,) = run.table(table).filter(**keys).to_dicts()
    return row


def common_slope(run):
    """By statsmodels, from the variances of the slopes' t distributions."""
    slopes = run.table("coefficients").filter(term="spend")
    variances = slopes["reported_std_error"] ** 2 * slopes["df"] / (slopes["df"] - 2)
    return combine_effects(slopes["reported_estimate"].to_numpy(), variances.to_numpy(), method_re="dl").mean_effect_re


def test_page_one(run):
    groups, slopes = run.table("groups"), run.table("coefficients").filter(term="spend")["estimate"]
    assert_shows(found(r"median slope is (\S+)", run.text), slopes.median())
    assert_shows(found(r"(\S+) per unit of spend\.? The average slope within stores", run.text), common_slope(run))
    assert_shows(found(r"stores differ, from (\S+ to \S+)", run.text), slopes.min(), slopes.max())
    assert_shows(found(r"(\S+) Median R²", run.text), 100 * groups["r_squared"].median())
    assert_shows(found(r"(\S+) Outliers (\S+) Influential", run.text), 1, groups["influential_count"].sum())
    assert_shows(found(r"Leave out (\d+ of the \d+) predictions\. They go beyond", run.text), 5, 10)
    for verdict in TRUST:
        assert_shows(found(rf"(\d+) . {verdict.capitalize()}", run.text), groups.filter(verdict=verdict).height)


def test_the_closing_lines(run):
    slopes = run.table("coefficients").filter(term="spend")
    assert_shows(found(r"(\S+) per unit of spend", run.summary), slopes["estimate"].median())
    assert_shows(found(r"significant in (\d+ of \d+)", run.summary), slopes["significant"].sum(), 5)
    assert_shows(found(r"(\d+) sound", run.summary), run.table("groups").filter(verdict="sound").height)


def test_a_pooled_slope_that_does_not_mislead_is_not_given(run):
    assert "through all the rows" not in run.text


def test_the_table_of_groups(run):
    shown = run.shown("store", "Verdict", "Slope")
    assert [row["store"] for row in shown] == run.table("groups").sort("attention_rank")["store"].to_list()
    for row in shown:
        group, slope = (
            one(run, "groups", store=row["store"]),
            one(run, "coefficients", store=row["store"], term="spend"),
        )
        assert group["verdict"] in row["Verdict"].lower()
        assert_shows(row["Rows"], group["n"])
        assert_shows(row["Slope"], slope["estimate"])
        assert_shows(row["95% interval"], slope["reported_low"], slope["reported_high"])
        assert_shows(row["R²"], 100 * group["r_squared"])


@pytest.mark.parametrize("store", STORES)
def test_a_group_page(run, store):
    page, group = run.group_page(store), one(run, "groups", store=store)
    intercept, slope = run.table("coefficients").filter(store=store).to_dicts()
    assert f"{group['verdict'].capitalize()} {' '.join(group['reason'].split())}" in page
    assert ("went with" in page) is slope["significant"]
    equation = found(r"sales = (.*?) × spend", page).replace("− ", "−")
    assert_shows(equation, intercept["estimate"], slope["estimate"])
    assert_shows(found(r"(\S+) per unit of spend", page), slope["estimate"])
    assert_shows(found(r"95% interval is (\S+ to \S+)", page), slope["reported_low"], slope["reported_high"])
    assert_shows(found(r"R² (\S+)", page), 100 * group["r_squared"])
    assert_shows(found(r"Typical error (\S+)", page), group["sigma"])
    assert_shows(
        found(r"Forecast error (\S+) .*? (\S+) within the interval.*? off by (\S+)", page),
        group["backtest_error"],
        100 * group["backtest_coverage"],
        group["backtest_naive_error"],
    )


def test_the_tables_of_coefficients(run):
    for row, term in zip(run.shown("Coefficients"), run.table("coefficients").to_dicts(), strict=True):
        assert_shows(row["Estimate"], term["estimate"])
        assert_shows(row["Standard error"], term["reported_std_error"])
        assert_shows(row["95% interval"], term["reported_low"], term["reported_high"])
        if term["q_value"] < 0.001:
            assert row["Adjusted p"] == "< 0.001"
        else:
            assert_shows(row["Adjusted p"], term["q_value"])


def test_the_predictions(run):
    points, at_risk = run.table("predictions").to_dicts(), run.shown("store", "Predicted")
    assert len(at_risk) == len(STORES)
    pairs = [*zip(run.shown("Predictions"), points, strict=True)]
    pairs += [(row, one(run, "predictions", store=row["store"], spend=70)) for row in at_risk]
    for row, point in pairs:
        assert_shows(row["Predicted"], point["fitted"])
        assert_shows(row["95% interval"], point["reported_low"], point["reported_high"])
        assert ("above the data" in row["Risk"]) is (point["extrapolation"] == "outside")


def test_the_outliers(run):
    outlier = one(run, "rows", outlier=True)
    (row,) = run.shown("store", "Expected")
    assert (row["store"], row["month"]) == ("North", "Sep 2019")
    assert_shows(row["sales"], outlier["y_value"])
    assert_shows(row["Expected"], outlier["y_expected"])
    assert_shows(row["Residual"], outlier["y_value"] - outlier["y_expected"])


def test_the_backtests(run):
    groups = run.table("groups")
    beaten = (groups["backtest_error"] < groups["backtest_naive_error"]).sum()
    text = found(r"the model came closer than .*? in (\d+ of \d+) stores.*? held (\S+)", run.text)
    assert_shows(text, beaten, 5, 100 * groups["backtest_coverage"].mean())


def test_the_worked_calculation(run):
    store = found(r"least-squares line for (\w+)", run.text)
    x, y = run.table("rows").filter(store=store).select("spend", "y_value").to_numpy().T
    (sxx, sxy), (_, syy) = np.cov(x, y) * (PERIODS - 1)
    results = {row["Step"]: row["Result"] for row in run.shown("Step", "Result")}
    expected = {"Mean of x": x.mean(), "Mean of y": y.mean(), "Sxx": sxx, "Sxy": sxy, "Syy": syy, "Slope": sxy / sxx}
    for step, value in (expected | {"Intercept": y.mean() - sxy / sxx * x.mean()}).items():
        assert_shows(results[step], value)


def published(columns, folder):
    frame = pl.DataFrame(columns)
    model = {"y": "y", "x": "x", "by": [name for name in frame.columns if name == "g"]}
    return Published(fitsheet.analyse(frame, model=model, report={"formats": "html"}), folder)


CASES = {"sound": faults.bend(0), "caution": faults.bend(0.12), "unreliable": faults.bend(0.6)}


@pytest.mark.parametrize("verdict", CASES)
def test_one_fit_says_how_far_to_trust_it(verdict, tmp_path):
    run = published(CASES[verdict], tmp_path)
    (group,) = run.table("groups").to_dicts()
    assert group["verdict"] == verdict
    assert [name for name, words in TRUST.items() if words in run.text] == [verdict]
    if verdict == "unreliable":
        assert "The fit accounts for" not in run.text
        return
    text = found(r"accounts for (\S+) of the variation, and most rows lie within (\S+)", run.text)
    assert_shows(text, 100 * group["r_squared"], group["sigma"])


@pytest.mark.parametrize(
    ("verdicts", "sentence"),
    [
        (["sound", "sound"], "Every fit is sound"),
        (["caution", "caution"], "Every fit needs caution"),
        (["unreliable", "unreliable"], "None of the fits is reliable"),
        (["sound", "sound", "caution"], "needs caution in 1 group"),
        (["unreliable", "caution", "caution"], "unreliable in 1 group, and 2 more need caution"),
    ],
)
def test_many_fits_say_how_far_to_trust_them(verdicts, sentence, tmp_path, undrawn):
    columns = {name: np.concatenate([CASES[verdict][name] for verdict in verdicts]) for name in "xy"}
    assert sentence in published(columns | {"g": np.repeat(range(len(verdicts)), faults.ROWS)}, tmp_path).text
