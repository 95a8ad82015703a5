"""What the pages say of an intervention, a scenario and a plan."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest

import fitsheet
from questions import shops
from reports import Published

MODEL = {"y": "sales", "x": "spend", "by": "store", "time": "month"}
SINCE = {"intervention": "2024-01-01"}
IS_LATE = pl.col("month") >= date(2024, 1, 1)
WAYS = pytest.mark.parametrize(("sign", "way", "mark"), [(1, "higher", "+"), (-1, "lower", "−")])


@pytest.fixture
def publish(tmp_path):
    def published(frame, predict=None, report=None, **model):
        report = {"formats": ["html"]} | (report or {})
        return Published(fitsheet.analyse(frame, model=MODEL | model, predict=predict or {}, report=report), tmp_path)

    return published


def exact(step=0):
    """Sales are 1,000 + 3 spend + 2 price, and `step` more in 2024, but for a wobble that rounds away."""
    wobble = pl.Series(np.random.default_rng(0).normal(0, 0.0001, shops().height))
    return shops().with_columns(sales=1000 + 3 * pl.col("spend") + 2 * pl.col("price") + step * IS_LATE + wobble)


@WAYS
def test_an_intervention_is_the_headline(publish, tmp_path, sign, way, mark):
    run = publish(exact(sign * 50).filter(store="East"), controls="price", by=[], **SINCE)
    assert f"{way} than the earlier data predict: by 600 in 12 months, or 50 a month" in run.text
    assert f"{mark}50 a month" in run.text
    assert f"summed since Jan 2024. It ends 600 {way}" in (tmp_path / "latest/report.html").read_text()
    assert f"sales since 2024-01-01: 600 {way}" in run.summary


def test_a_date_at_which_nothing_happened_is_not_claimed(publish):
    run = publish(shops(), controls="kind", **SINCE)
    assert "The data cannot tell whether sales in all stores changed since Jan 2024" in run.text


def test_groups_are_counted_by_their_own_direction(publish):
    frame = exact().with_columns(pl.col("sales") + IS_LATE * pl.when(store="East").then(50).otherwise(-20))
    run = publish(frame, controls="price", **SINCE)
    assert "one by one, it is clearly lower in Yonder, and higher in East" in run.text
    shown = {row["store"]: row["Difference"] for row in run.shown("Baseline", "Difference")}
    assert shown == {"All": "+360", "East": "+600", "Yonder": "−240"}
    assert "−20 a month" in run.group_page("Yonder")


def test_without_rows_since_the_page_says_so(publish):
    frame = exact().with_columns(kind=pl.when(IS_LATE).then(pl.lit("new")).otherwise("kind"))
    assert (
        "has a row since the intervention that its baseline can predict"
        in publish(frame, controls="kind", **SINCE).text
    )


@WAYS
def test_a_scenario_says_which_way_and_by_how_much(publish, sign, way, mark):
    predict = {"scenarios": {"shift": {"spend": f"{sign * 2:+}", "price": f"{sign:+}"}}}
    run = publish(exact(), predict, x=["spend", "price"])
    assert f"With spend 2 {way} and price 1 {way}, sales would be 1,920 {way}" in run.text
    parts = {row["Each change alone"]: row["Difference"] for row in run.shown("Each change alone")}
    assert parts == {f"spend 2 {way}": f"{mark}1,440", f"price 1 {way}": f"{mark}480"}
    returns = {row["x"]: row["Per unit of x"] for row in run.shown("Against")}
    assert {name: float(text) for name, text in returns.items()} == {"spend": 3, "price": 2}


def test_a_scenario_gives_its_outlay_and_the_range_of_the_groups(publish):
    frame = exact().with_columns(pl.col("spend") - 10, pl.col("sales") * pl.when(store="East").then(1).otherwise(2))
    frame = frame.with_columns(pl.col("sales") + pl.when(store="East").then(2000).otherwise(0))
    run = publish(frame, {"scenarios": {"less": {"spend": "-5"}}}, controls="price")
    assert "That is 1,200 less spend in all. By store it runs from −1.3% (Yonder) to −0.5% (East)." in run.text


@WAYS
def test_a_scenario_averages_a_percentage_and_tells_it_in_points(tmp_path, sign, way, mark):
    frame = exact().with_columns(sales=(pl.col("sales") - 1000) / 10).slice(20)
    result = fitsheet.analyse(
        frame,
        model=MODEL | {"x": ["spend", "price"]},
        predict={"scenarios": {"shift": {"spend": f"{sign * 5:+}"}}},
        columns={"sales": {"unit": "%"}},
        report={"formats": ["html"]},
    )
    totals = result.totals.filter(kind="scenario")
    assert totals["reported_estimate"].to_list() == pytest.approx([sign * 1.5] * 3, rel=1e-4)
    assert totals.filter(pl.col("store").is_null())["base"].item() == pytest.approx(frame["sales"].mean())
    run = Published(result, tmp_path)
    text = " ".join(run.text.split())
    assert f"sales would be 1.5 points {way} on average (1.5 to 1.5 points), between" in text
    assert "+0.300 points per unit of spend" in text
    assert {row["x"]: float(row["Per unit of x"]) for row in run.shown("Against")} == {"spend": 0.3, "price": 0.2}


@pytest.mark.parametrize(
    ("totals", "time", "lead", "beside"),
    [
        (None, None, "6 lower on average", "Summed over the rows, that is 1,440 lower."),
        (None, "month", "1,440 lower in all", "On average, each row would be 6 lower."),
        (True, None, "1,440 lower in all", "On average, each row would be 6 lower."),
        (False, "month", "6 lower on average", "Each average of sales"),
    ],
)
def test_a_scenario_says_whether_it_sums_or_averages(publish, totals, time, lead, beside):
    predict = {"scenarios": {"less": {"spend": "-2"}}} | ({} if totals is None else {"totals": totals})
    text = publish(exact(), predict, controls="price", time=time, by=[]).text
    assert f"sales would be {lead}" in text
    assert beside in text


def test_an_intervention_says_how_to_get_the_average(publish):
    frame, model = exact(50).filter(store="East"), {"controls": "price", "by": []} | SINCE
    assert "set predict.totals: false to get their averages" in publish(frame, **model).text
    assert "by 50 on average over 12 months" in publish(frame, {"totals": False}, **model).text


def test_a_scenario_beyond_the_data_says_so(publish):
    run = publish(exact(), {"scenarios": {"far": {"spend": "+100"}}}, controls="price")
    assert "In 100% of the rows, it rests on values beyond those fitted" in run.text


def test_a_scenario_claims_no_more_than_its_slope(publish):
    steps, (wobble, noise) = np.arange(120), np.random.default_rng(0).normal(size=(2, 120))
    frame = shops().filter(store="East").with_columns(spend=steps + 3 * wobble, sales=steps + 3 * noise)
    run = publish(frame, {"scenarios": {"more": {"spend": "+1"}}}, by=[])
    assert "Do not act on it: the link with spend may only be that both move with time" in run.text


def test_a_plan_has_a_total_and_its_own_labels(publish, tmp_path_factory):
    plan = tmp_path_factory.mktemp("plans") / "plan.csv"
    plan.write_text("campaign,spend,price\n<b>Spring</b>,20,20\nAutumn,30,20\n")
    run = publish(exact(), {"path": str(plan), "totals": True}, controls="price", by=[], time=None)
    assert "sales would total 2,230 (2,230 to 2,230) over the 2 rows of the plan" in run.text
    assert [row["Predictions by campaign"] for row in run.shown("Predictions by campaign")] == [
        "<b>Spring</b>",
        "Autumn",
    ]


def test_a_share_of_a_centred_x_is_not_called_a_rise(fitted, composed):
    x, noise = np.random.default_rng(1).normal(size=(2, 60))
    predict = {"scenarios": {"more": {"x": "+10%"}}}
    assert "With x 10% further from zero" in composed(fitted({"x": x, "y": x + noise}, predict=predict))[0]
    assert "With x 10% higher" in composed(fitted({"x": x + 9, "y": x + noise}, predict=predict))[0]


def test_millions_of_millions_are_written_out(fitted, composed):
    x, noise = np.random.default_rng(1).normal(9, 1, size=(2, 60))
    settings = {"predict": {"scenarios": {"more": {"x": "+1"}}, "totals": True}, "columns": {"y": {"unit": "$m"}}}
    text, _ = composed(fitted({"x": x, "y": 50_000 * x + 100 * noise}, **settings))
    assert re.search(r"\$(3,00|2,99)\d,\d{3}m higher", text)


def test_predictions_name_the_controls_that_set_them_apart(fitted, composed):
    columns = dict(zip("abcdefy", np.random.default_rng(1).normal(size=(7, 60)), strict=True))
    points = [dict.fromkeys("abcdef", 0) | {"e": value} for value in (0, 1)]
    text, _ = composed(fitted(columns, {"x": list("abcd"), "controls": ["e", "f"]}, predict={"at": points}))
    assert "a = 0, b = 0, c = 0, d = 0, e = 1 " in text
    assert "f = 0" not in text


def test_a_temperature_is_not_measured_from_zero_or_logged(fitted, composed):
    rng = np.random.default_rng(1)
    columns = {"temp": rng.uniform(1, 90, 200), "x": rng.uniform(0, 9, 200)}
    columns["y"] = 10 * np.log(columns["temp"]) + columns["x"] + rng.normal(size=200)
    text, _ = composed(fitted(columns, {"x": ["temp", "x"]}, predict={"totals": True}))
    assert "with temp at its lowest" in text
    assert "log: [temp" not in text


def test_an_average_of_groups_is_not_said_to_be_of_all(fitted, composed):
    noise = np.random.default_rng(1).normal(size=80)
    columns = {"g": np.repeat(["a", "b"], 40), "x": np.tile(np.arange(40), 2)}
    columns["y"] = 50 + 9 * (columns["x"] >= 30) + noise
    model = {"by": "g", "time": "x", "intervention": 30}
    assert "y in the average group came out" in composed(fitted(columns, model, predict={"totals": False}))[0]
    assert "y in all groups came out" in composed(fitted(columns, model))[0]
