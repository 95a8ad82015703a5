"""Negate y, and every direction turns over. Each test runs both ways up and names the true direction of each."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

import faults
import fitsheet
from fitting import finding, months, regress
from reports import Published

MODEL = {"y": "sales", "x": "spend", "by": "store", "time": "month"}
PERIODS = 48
STEPS = np.arange(PERIODS)
SPEND, NOISE = faults.X[:PERIODS] * 5, faults.NOISE[:PERIODS]


@dataclass(frozen=True)
class Way:
    sign: int
    mark: str
    higher: str
    above: str
    rose: str
    upward: str
    positive: str


UP = Way(1, "+", "higher", "above", "rose", "upward", "positive")
DOWN = Way(-1, "−", "lower", "below", "fell", "downward", "negative")
OPPOSITE = {UP: DOWN, DOWN: UP}


@pytest.fixture(params=[UP, DOWN], ids=["up", "down"])
def way(request):
    return request.param


def stores(way, spend=None, **sales):
    """Each keyword is a store and its sales, before they are turned `way` up."""
    return pl.concat(
        pl.DataFrame(
            {"store": name, "month": months(len(y)), "spend": (spend or {}).get(name, SPEND), "sales": way.sign * y}
        )
        for name, y in sales.items()
    )


@pytest.fixture
def publish(tmp_path, undrawn):
    def published(frame, formats=("html",), **model):
        result = fitsheet.analyse(frame, model=MODEL | model, report={"formats": formats})
        return Published(result, tmp_path)

    return published


def test_the_tables_turn_over_and_the_judgement_stays():
    cases = [faults.step(3), faults.carried(0.6), faults.late_drift(8), faults.yearly_wave(2), faults.shared_trend(0)]
    cases += [faults.wild_rows(12), faults.far_row(100), faults.lopsided(0.6), faults.bend(0.6), faults.fan(1, 5)]
    x, y = (np.stack([case[name] for case in cases]) for name in "xy")
    up, down = (
        regress({"t": cases[0]["t"], "x": x, "y": sign * y}, predict={"at": [{"x": 5}, {"x": 15}]}) for sign in (1, -1)
    )
    for table, turned, kept in [
        ("coefficients", ["estimate", "t_value"], ["reported_std_error", "q_value", "significant"]),
        ("rows", ["fitted", "residual", "y_expected", "outlier_score"], ["outlier", "influential"]),
        ("predictions", ["fitted"], ["extrapolation", "distance_outside"]),
        ("groups", ["y_mean"], ["verdict", "verdict_check", "attention_rank", "sigma", "backtest_error"]),
        ("findings", [], ["check", "level", "measured"]),
    ]:
        first, second = getattr(up, table), getattr(down, table)
        for name in turned:
            assert (-first[name]).to_list() == pytest.approx(second[name].to_list()), name
        for name in kept:
            assert first[name].to_list() == pytest.approx(second[name].to_list()), name
        if "reported_low" in first.columns:
            assert (-first["reported_low"]).to_list() == pytest.approx(second["reported_high"].to_list())


@pytest.mark.parametrize(
    ("check", "columns"),
    [
        ("outliers", faults.wild_rows(12)),
        ("outliers", faults.wild_rows(12, count=3)),
        ("normality", faults.lopsided(0.6)),
        ("level_shift", faults.step(3)),
    ],
)
def test_a_finding_names_the_side(way, check, columns):
    message = finding(regress(columns | {"y": way.sign * columns["y"]}), check)["message"]
    assert way.above in message
    assert OPPOSITE[way].above not in message


def test_a_risk_names_the_side_of_x_whichever_way_y_runs(way):
    columns = {"x": np.linspace(10, 20, PERIODS), "y": way.sign * (1000 + STEPS + NOISE)}
    low, high = regress(columns, predict={"at": [{"x": 7}, {"x": 25}]}).predictions["risk_message"]
    assert "3 below the data (10 to 20)" in low
    assert "5 above the data (10 to 20)" in high


def test_an_impossible_prediction_names_the_bound():
    frame = pl.DataFrame({"x": STEPS, "y": 10 + STEPS + NOISE})
    at = [{"x": -30}, {"x": 60}, {"x": 120}]
    result = fitsheet.analyse(frame, model={"y": "y", "x": "x"}, columns={"y": {"unit": "%"}}, predict={"at": at})
    low, _, high = result.predictions["risk_message"]
    assert result.predictions["impossible"].to_list() == [True, False, True]
    assert "is negative" in low
    assert "is above 100%" in high


def test_a_risk_names_the_side_in_time():
    columns = {"t": months(PERIODS), "y": 1000 + STEPS + NOISE}
    result = regress(columns, x="t", predict={"at": [{"t": "2017-07-01"}, {"t": "2022-03-01"}]})
    early, late = result.predictions["risk_message"]
    assert "6 months before the data" in early
    assert "3 months after the data" in late


def test_one_fit_says_which_way_y_went(way, publish):
    run = publish(stores(way, East=100 + 3 * SPEND + NOISE / 100), by=[])
    assert f"Higher spend went with {way.higher} sales" in run.text
    assert f"went with {OPPOSITE[way].higher}" not in run.text
    sign, size = re.search(r"on average (\S)([\d.]+) per unit of spend", run.text).groups()
    assert (sign, round(float(size), 2)) == (way.mark, 3)
    assert re.search(r"(\S) [\d.]+ × spend", run.text)[1] == way.mark
    assert re.search(r"(\S+) per unit of spend", run.summary)[1].lstrip("+") == f"{way.mark}3.00".lstrip("+")


def test_a_slope_of_log_y_is_a_percentage(way, publish):
    """Negating log y inverts y, so 25% more mirrors 20% less."""
    logs = stores(way, {"East": SPEND / 10}, East=np.log(1.25) * SPEND / 10 + NOISE / 1e4)
    run = publish(logs.with_columns(pl.col("sales").exp()), by=[], log="sales")
    assert f"went with {way.higher} sales" in run.text
    assert {UP: "+25.0% per unit", DOWN: "−20.0% per unit"}[way] in run.text


def test_many_fits_say_which_way_most_went(way, publish):
    slopes = {"East": 2, "North": 3, "South": 4, "West": -5}
    run = publish(stores(way, **{name: 400 + slope * SPEND + NOISE / 100 for name, slope in slopes.items()}))
    assert f"went with {way.higher} sales in 3 of 4 stores, and the opposite in 1" in run.text
    assert f"median slope is {way.mark}2.50" in run.text
    assert f"{way.mark}1.00 per unit of spend The average slope within stores" in run.text
    assert {UP: "3 up, 1 down", DOWN: "1 up, 3 down"}[way] in run.text
    assert f"went with {way.higher} sales" in run.group_page("East")
    assert f"went with {OPPOSITE[way].higher} sales" in run.group_page("West")
    assert re.search(r"(\S+) per unit of spend", run.summary)[1].lstrip("+") == f"{way.mark}2.50".lstrip("+")


def test_a_lone_clear_slope_is_given_its_sign(way, publish):
    flat = NOISE - np.polyval(np.polyfit(SPEND, NOISE, 1), SPEND)
    run = publish(stores(way, East=SPEND + NOISE, North=flat, South=2 * flat))
    assert f"clearly {way.positive} in 1" in run.text


def test_a_pooled_line_that_runs_the_other_way_is_called_out(way, publish):
    offsets = {"East": 0, "North": 100, "South": 200}
    spend = {name: SPEND + offset for name, offset in offsets.items()}
    run = publish(stores(way, spend, **{name: SPEND + NOISE - 3 * offset for name, offset in offsets.items()}))
    assert f"went with {way.higher} sales in all 3 stores" in run.text
    assert f"One line through all the rows gives {OPPOSITE[way].mark}2.9" in run.text


def test_a_trend_is_upward_or_downward(way, publish):
    run = publish(stores(way, East=100 + STEPS + NOISE), x="month", by=[])
    assert f"trend in sales is {way.upward}" in run.text
    assert f"is {OPPOSITE[way].upward}" not in run.text


@pytest.mark.parametrize("names", [["East"], ["East", "West"]])
def test_an_uneven_drift_rose_or_fell(way, publish, names):
    wandering = 100 + STEPS / 4 + 6 * np.sin(STEPS / 4) + NOISE / 3
    run = publish(stores(way, **dict.fromkeys(names, wandering)), x="month")
    assert f"the period sales {way.rose}" in run.text
    assert f"sales {OPPOSITE[way].rose}" not in run.text


def test_outliers_are_listed_on_their_own_side(way, publish):
    spiked = 100 + 3 * SPEND + NOISE / 100 + 200 * (STEPS == 20)
    run = publish(stores(way, East=spiked, North=spiked + 1, South=spiked + 2))
    assert f"Sep 2019 lies 200 {way.above}" in run.text
    assert {row["Residual"] for row in run.shown("Residual", "Expected")} == {f"{way.mark}200"}
    (event,) = run.shown("Events")
    assert (event["Above expected"], event["Below"]) == {UP: ("3", "0"), DOWN: ("0", "3")}[way]


def test_a_slope_that_moved_rose_or_fell(way, publish):
    steady = 100 + 2 * SPEND + NOISE / 100
    publish(stores(way, East=steady + SPEND, West=steady), formats=[])
    run = publish(stores(way, East=steady + 3 * SPEND, West=steady))
    (change,) = run.table("changes").filter(kind="slope_moved").to_dicts()
    sign = way.mark.lstrip("+")
    assert change["store"] == "East"
    for text in (change["message"], run.summary, run.text):
        assert f"slope {way.rose} from {sign}3.00 to {sign}5.00" in text


@pytest.mark.parametrize(("errors", "is_news"), [(2.2, False), (3.2, True)])
def test_a_slope_must_move_by_more_than_chance(way, publish, errors, is_news):
    """The same rows again, but tilted so that the slope of all moves by this many of its standard errors."""
    first = stores(way, East=100 + 3 * SPEND + NOISE)
    run = publish(first, formats=[], time=None, intervals="classical")
    error = run.table("coefficients").filter(term="spend")["std_error"].item() / np.sqrt(2)
    second = first.with_columns(pl.col("sales") + way.sign * 2 * errors * error * (SPEND - SPEND.mean()))
    run = publish(pl.concat([first, second]), formats=[], time=None, intervals="classical")
    assert ("slope_moved" in run.table("changes")["kind"]) is is_news


def test_a_verdict_worsens_and_then_improves(publish):
    straight = stores(UP, East=100 + 3 * SPEND + NOISE)
    curved = straight.with_columns(pl.col("sales") + (pl.col("spend") - 27) ** 2)
    publish(straight, formats=[])
    for frame, words in (
        (curved, "worsened from sound to unreliable"),
        (straight, "improved from unreliable to sound"),
    ):
        assert words in publish(frame, formats=[]).table("changes").filter(kind="verdict_changed")["message"].item()


def test_a_new_row_and_a_revised_one_keep_old_and_new_apart(way, publish):
    sales = 100 + 10 * (STEPS % 7) + np.resize([0.1, -0.1], PERIODS)
    frame = stores(way, {"East": 10.0 * (STEPS % 7)}, East=sales)
    publish(frame.head(-1), formats=[])
    edits = way.sign * (50 * (STEPS == 3) + 300 * (STEPS == PERIODS - 1))
    run = publish(frame.with_columns(pl.col("sales") + edits), formats=[])
    messages = dict(run.table("changes").select("kind", "message").iter_rows())
    sign = way.mark.lstrip("+")
    assert f"sales from {sign}130 to {sign}180" in messages["revised_rows"]
    (new,) = run.table("new_rows").to_dicts()
    assert (new["y_value"] - new["fitted"], new["outside_interval"]) == (pytest.approx(way.sign * 300, abs=1), True)
    assert f"new row fell {way.above} the previous model" in run.summary
    assert f"{sign}450, expected about {sign}150" in " ".join(messages.values())
