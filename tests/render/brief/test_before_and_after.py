"""A before-and-after answer is possible, adds up, and claims no more than it knows."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest

import fitsheet
from fitsheet.errors import ConfigError
from reports import Published

MONTHS = pl.date_range(date(2015, 1, 1), date(2022, 12, 1), "1mo", eager=True)
AGE = np.arange(MONTHS.len())
IS_LATE = AGE >= 60
MODEL = {"x": "month", "time": "month", "intervention": "2020-01-01"}
NOISE = np.random.default_rng(3).normal(size=(3, AGE.size))


def panel(name="sales", **groups):
    return pl.concat(pl.DataFrame({"shop": shop, "month": MONTHS, name: y}) for shop, y in groups.items())


def analysed(frame, audience="manager", predict=None, **model):
    model = MODEL | {"y": frame.columns[-1]} | ({"by": "shop"} if frame["shop"].n_unique() > 1 else {}) | model
    report = {"formats": ["html"], "audience": audience}
    return fitsheet.analyse(frame, model=model, predict=predict or {}, report=report)


def page(result, folder):
    """Its text, and the verdict that colours a brief's bar."""
    text = Published(result, folder).text
    bar = re.search(r'<p class="verdict (\w+)"', (folder / "latest/report.html").read_text())
    return text, bar and bar[1]


def test_a_baseline_stops_at_zero_and_is_doubted_for_it():
    result = analysed(panel(Avon=np.maximum(620 - 10 * AGE, 30) + NOISE[0]))
    total = result.totals.row(0, named=True)
    assert total["base"] == pytest.approx(30, abs=3)
    assert total["reported_low"] < total["reported_estimate"] < total["reported_high"] <= total["actual"]
    assert result.groups["verdict"].item() == "caution"
    assert "would fall below zero" in result.findings.filter(check="baseline")["message"].item()


def test_many_baselines_held_at_zero_do_not_add_up_to_a_change():
    counts = np.random.default_rng(1).poisson(0.2, (300, AGE.size))
    frame = panel(**{f"shop {number}": y for number, y in enumerate(counts)}).filter(pl.col("month") >= MONTHS[45])
    whole = analysed(frame).totals.row(-1, named=True)
    assert whole["reported_low"] < 0 < whole["reported_high"]
    assert whole["reported_estimate"] == pytest.approx(whole["actual"] - whole["base"])


def test_a_share_stops_at_the_whole():
    total = analysed(panel("share", Avon=np.minimum(0.35 + AGE / 100, 0.95) + NOISE[0] / 500)).totals.row(0, named=True)
    assert 0.99 < total["base"] <= 1
    assert total["actual"] - total["reported_low"] == pytest.approx(1)


@pytest.mark.parametrize("audience", ["manager", "analyst"])
def test_an_interval_too_wide_is_neither_quoted_nor_approved(audience, tmp_path):
    walk = np.cumsum(NOISE[0]) / 2
    level = np.where(IS_LATE, walk[59], walk)
    result = analysed(panel(Avon=1000 * np.exp(level)), audience, log="sales")
    text, bar = page(result, tmp_path)
    assert result.groups["verdict"].item() == "unreliable"
    assert "cannot tell whether sales changed" in text and "too wide to mean anything" in text
    assert not re.search(r"lower to|no reason to doubt", text)
    assert audience == "analyst" or bar == "unreliable"


@pytest.mark.parametrize(("level", "noise", "step"), [(12345.6, 900, 0), (777, 90, -150), (3.21, 0.4, 0.9), (51, 9, 0)])
def test_the_headline_figures_subtract(level, noise, step, tmp_path):
    text, _ = page(analysed(panel(Avon=level + noise * NOISE[1] + step * IS_LATE)), tmp_path)
    shown = re.search(r"(\S+) Actual, since Jan 2020 (\S+) Had the earlier pattern gone on (\S+) Difference", text)
    actual, base, difference = (float(one.replace(",", "").replace("−", "-")) for one in shown.groups())
    assert actual - base == pytest.approx(difference)
    assert actual == pytest.approx(36 * (level + step), rel=0.1)


@pytest.mark.parametrize(("sign", "way"), [(1, "higher"), (-1, "lower")])
def test_cannot_tell_gives_the_gap_and_is_not_no_effect(sign, way, tmp_path):
    text, bar = page(analysed(panel(Avon=1000 + 50 * NOISE[1] * ~IS_LATE + sign * 25 * IS_LATE)), tmp_path)
    assert re.search(rf"cannot tell whether sales changed since Jan 2020\. It came out about [\d.]+% {way}", text)
    assert "Do not read this as “no effect”" in text and bar == "caution"
    assert "Sales before and after" in text


@pytest.mark.parametrize("name", ["conversion", "Rate"])
def test_a_share_is_averaged_over_periods_and_groups(name, tmp_path):
    frame = panel(name, Avon=0.6 - 0.1 * IS_LATE + NOISE[0] / 1000, Bray=0.3 + NOISE[1] / 1000)
    result = analysed(frame)
    assert result.totals["reported_estimate"].to_list() == pytest.approx([-0.1, 0, -0.05], abs=0.002)
    assert result.totals["actual"].to_list() == pytest.approx([0.5, 0.3, 0.4], abs=0.002)
    text, _ = page(result, tmp_path)
    assert "That is the average of 2 shops. Taken one by one, it is clearly lower in Avon." in text


@pytest.mark.parametrize(
    ("name", "predict", "actual"),
    [("CrimeRate", {}, 50), ("cost_per_order", {}, 50), ("shares", {}, 1800), ("price", {"totals": True}, 1800)],
)
def test_a_name_tells_what_adds_up(name, predict, actual):
    totals = analysed(panel(name, Avon=50 + NOISE[0] / 100), predict=predict).totals
    assert totals["actual"].item() == pytest.approx(actual, rel=0.01)


def test_a_percentage_changes_by_points(tmp_path):
    frame = panel("churn", Avon=[f"{value:.2f}%" for value in 20 + 5 * IS_LATE + NOISE[1] / 10])
    assert re.search(r"came out about [45][.\d]*\spoints higher", page(analysed(frame), tmp_path)[0])


def test_the_change_is_not_credited_with_all_that_followed(tmp_path):
    text, _ = page(analysed(panel(Avon=900 + 50 * IS_LATE + NOISE[1])), tmp_path)
    assert "Anything else that changed at that time counts in this too." in text


def test_an_unreliable_group_counts_by_its_part_of_the_total(tmp_path):
    bent = 5000 + (AGE - 30) ** 2 * ~IS_LATE + NOISE[0]
    frame = panel(Avon=bent, Bray=900 + 50 * IS_LATE + NOISE[1], Cole=900 + 50 * IS_LATE + NOISE[2])
    text, bar = page(analysed(frame), tmp_path)
    assert "should not be acted on in Avon, which makes up 72% of all sales. There, " in text
    assert bar == "unreliable"


def test_a_missing_x_suggests_the_time():
    with pytest.raises(ConfigError, match="to go by time alone, set `x: month`"):
        fitsheet.analyse(panel(Avon=NOISE[0]), model={"y": "sales", "time": "month", "intervention": "2020-01"})
