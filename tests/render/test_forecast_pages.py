"""What the report says and draws of a forecast."""

import io
import re

import numpy as np
import openpyxl
import polars as pl
import pytest

from fitsheet.language.report.forecast_story import finding_of_many_forecasts
from fitsheet.language.report.phrases import Phrases
from fitsheet.render import xlsx
from fitsheet.render.charts.layers import INNER_BAND
from fitsheet.render.views import forecast_summary
from fitsheet.render.views.context import ReportContext
from fitsheet.run.own_share import subset
from fitsheet.run.report_inputs import edition
from fitting import months
from reports import numbers_in

MODEL = {"time": "x", "by": "g"}


def shops(slope, names="AB", last=None):
    """Five and a half years, to June 2023. Each shop is twice the size of the one before."""
    noise = np.random.default_rng(1).normal(0, 0.5, (len(names), 66))
    y = (1000 + slope * np.arange(66) + noise) * 2 ** np.arange(len(names))[:, None]
    if last:
        y[0, -1] = last
    return {"g": np.repeat(list(names), 66), "x": np.tile(months(66), len(names)), "y": y.ravel()}


def drawn(plot, name):
    return next(layer.columns for layer in plot.layers if layer.style.name == name)


@pytest.mark.parametrize(("slope", "change"), [(5, r"4\.\d% more"), (-5, r"8\.\d% less")])
def test_page_one_gives_the_total_and_the_way_that_it_moves(fitted, composed, slope, change):
    analysis = fitted(shops(slope), MODEL, predict={"horizon": 12, "totals": True})
    text, plots = composed(analysis)
    total = re.search(rf"in all groups totals ([\d,]+) from Jul 2023 to Jun 2024, {change} than a year earlier", text)
    assert float(total[1].replace(",", "")) == pytest.approx(3 * (1000 + slope * np.arange(66, 78)).sum(), rel=5e-3)
    assert "it came closer than repeating last year’s value in 2 of 2 groups" in text
    assert f"Jul 2023 to Jun 2024 {total[1]} In all" in text
    so_far = re.search(
        r"The year 2023 [\d,]+ In all, [\d.]+% \w+ than a year earlier\. [^.]+\. Actual so far: ([\d,]+)\.", text
    )
    assert float(so_far[1].replace(",", "")) == pytest.approx(3 * (1000 + slope * np.arange(60, 66)).sum(), abs=10)
    assert sum(drawn(plots[0], "line")["y"]) == pytest.approx(float(total[1].replace(",", "")), abs=1)
    assert drawn(plots[0], "actual")["y"] == pytest.approx(3 * (1000 + slope * np.arange(30, 66)), abs=5)


@pytest.mark.parametrize("is_shared", [True, False])
def test_the_summed_chart_has_a_band_that_allows_for_shared_shocks(fitted, composed, is_shared):
    noise = np.random.default_rng(5).normal(0, 30, (4, 66))
    columns = shops(0, "ABCD") | {"y": 1000 + (noise[[0] * 4] if is_shared else noise).ravel()}
    analysis = fitted(columns, MODEL, predict={"horizon": 1, "totals": True})
    band = drawn(composed(analysis)[1][0], "intervals")
    *own, whole = analysis.results.totals.filter(kind="forecast").select("reported_low", "reported_high").to_numpy()
    assert [*band["y"], *band["y2"]] == pytest.approx(whole)
    assert np.ptp(whole) / np.ptp(own, axis=1).sum() == pytest.approx(1 if is_shared else 0.5, abs=0.12)


@pytest.mark.parametrize(("rows", "label", "size"), [(198, "All groups", 7), (197, "Those up to date", 3)])
def test_the_table_by_period_and_the_band_are_of_the_same_sum(fitted, composed, rows, label, size):
    columns = {name: values[:rows] for name, values in shops(5, "ABC").items()}
    text, plots = composed(fitted(columns, MODEL, predict={"horizon": 3, "totals": True}))
    shown = numbers_in(re.search(rf"Sep 2023 (?:Page )?{label} ([\d, ]+)", text)[1])
    assert shown == pytest.approx(size * (1000 + 5 * np.arange(66, 69)), abs=5)
    band = drawn(plots[0], INNER_BAND.name)
    assert all(low < value < high for low, value, high in zip(band["y"], shown, band["y2"], strict=True))


def test_without_totals_page_one_gives_the_range_and_adds_nothing_up(fitted, composed):
    text, plots = composed(fitted(shops(5, "ABC"), MODEL, predict={"horizon": 2}))
    assert re.search(r"for Aug 2023 runs from 1,33\d in A to 5,3\d\d in C\.", text)
    assert "total" not in text.partition("Contents")[0]
    assert set(drawn(plots[0], "labels")["text"]) == set("ABC")


def test_one_series_has_every_period_on_page_one(fitted, composed):
    text = composed(fitted(shops(5, "A"), {"time": "x"}, predict={"horizon": 12}))[0].partition("Contents")[0]
    assert re.search(r"The forecast of y is 1,330 for Jul 2023 and 1,38\d for Jun 2024\.", text)
    assert all(f"{month:%b %Y}" in text for month in months(12, "2023-07").tolist())


@pytest.mark.parametrize(("names", "model"), [("AB", MODEL), ("A", {"time": "x"})])
def test_a_page_leads_with_what_makes_the_forecast(fitted, composed, names, model):
    text = composed(fitted(shops(5, names), model, predict={"horizon": 2}))[0]
    assert text.index("The forecast follows the series’ recent level") < text.index("does not make the forecast: y = ")
    on_the_line = composed(fitted(shops(5, names), model | {"intervals": "classical"}, predict={"horizon": 2}))[0]
    assert "y = " in on_the_line
    assert not re.search("forecast follows|not make", on_the_line)


def test_an_unfinished_month_is_named_and_kept_out_of_the_summed_chart(fitted, composed):
    text, plots = composed(fitted(shops(5, last=200), MODEL, predict={"horizon": 3, "totals": True}))
    assert "Jun 2023 This period looks unfinished in A, so the forecast leaves it out." in text
    assert drawn(plots[0], "actual")["y"][-1] == pytest.approx(3 * (1000 + 5 * 64), abs=5)


def test_a_split_report_sums_only_its_own_groups(fitted):
    analysis = fitted(shops(5, "ABC"), MODEL, predict={"horizon": 3, "totals": True})
    own = subset(analysis, [0, 1]).results.totals.filter(kind="forecast")
    assert own["group_id"].to_list() == [0, 1, None]
    assert own["reported_estimate"][2] == pytest.approx(own["reported_estimate"][:2].sum())


def test_the_workbook_has_the_totals(fitted):
    analysis = fitted(shops(5), MODEL, predict={"horizon": 3, "totals": True})
    heading, *rows = openpyxl.load_workbook(io.BytesIO(xlsx.workbook(edition(analysis))))["Totals"].values
    sheet = pl.DataFrame(rows, heading, orient="row").filter(kind="forecast")
    assert sheet["g"].to_list() == ["A", "B", None]
    assert sheet["reported_estimate"].to_list() == pytest.approx([4005, 8010, 12015], rel=1e-3)


def test_page_one_says_when_the_total_mixes_periods(fitted, composed):
    columns = {name: values[:-1] for name, values in shops(5, "ABC").items()}
    text, _ = composed(fitted(columns, MODEL, predict={"horizon": 12, "totals": True}))
    assert "For C, whose data end at another time, it counts the forecast from Jun 2023 to May 2024." in text


def test_a_forecast_s_tip_names_its_period_and_does_not_call_it_outside_the_data(fitted, composed):
    plots = composed(fitted(shops(5, "A"), {"time": "x"}, predict={"horizon": 2}))[1]
    first, _ = drawn(plots[0], "predictions")["note"]
    assert re.fullmatch(r"Forecast for Jul 2023: 1,330\. The 95% interval is 1,32\d to 1,33\d\.", first)


def test_page_one_does_not_pass_an_unreliable_forecast_off_as_needing_caution(fitted):
    analysis = fitted(shops(5, "ABC"), MODEL, predict={"horizon": 2})
    groups = analysis.results.groups.with_columns(verdict=pl.Series(["unreliable", "caution", "unreliable"]))
    finding = finding_of_many_forecasts(Phrases(analysis.dataset.study), "", groups)
    assert finding.endswith("It is unreliable in 2 groups. It needs caution in 1 group.")


def test_a_stopped_quarterly_series_adds_no_periods_to_a_monthly_band(fitted):
    monthly = pl.DataFrame(shops(5))
    quarterly = pl.DataFrame({"g": "Q", "x": months(58)[::3], "y": monthly["y"][:20]})  # To October 2022.
    analysis = fitted(pl.concat([monthly, quarterly]), MODEL, predict={"horizon": 4, "totals": True})
    assert (analysis.results.summed_reach["below"] > 0).to_list() == [True] * 4


def test_of_many_groups_that_do_not_add_up_the_largest_are_drawn(fitted):
    analysis = fitted(shops(5, "ABCDEFGH"), MODEL, predict={"horizon": 3, "totals": False})
    courses, subject, *_ = forecast_summary.chart(ReportContext(edition(analysis))).args
    assert (subject, [course.label for course in courses]) == ("the 6 largest groups", list("HGFEDC"))
