"""What the report says and draws for each kind of model."""

import re
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from fitsheet.render import summary_html
from fitsheet.render.charts import layers
from fitsheet.render.charts.drawing import draw
from fitsheet.tables.report_input import Comparison


@pytest.fixture
def chance():
    return np.random.default_rng(11)


def marked(plot, style):
    """The tips of a plot's marks of one kind."""
    return [tip for layer in plot.layers if layer.style == style for tip in layer.columns["note"]]


def test_without_groups_it_is_a_report_on_one_regression(advertising, composed):
    text, _ = composed(advertising)
    assert "Sales = 8 + 0.88 × Advertising spend" in text
    assert re.search(
        r"At \$320 289.6 .* In range, but the fit is unreliable. At \$400 360.0 .* \$50 above the data", text
    )
    assert "The intercept only anchors the line" in text
    assert not re.search(r"Table of groups|slopes compare|Groups by verdict", text)


def test_the_worked_calculation_matches_the_textbook(advertising, composed):
    working = composed(advertising)[0].partition("step by step")[2]
    for step in ("Σx / n 275", "Σy / n 250", "mean y) 11,000", "mean x)² 12,500", "Sxx 0.88", "mean x 8", "2) 60"):
        assert re.search(rf"{re.escape(step)}0* ", working)


def test_simpsons_paradox_leads_the_warnings(fitted, composed, chance):
    group, x = np.repeat([0, 1, 2], 40), chance.normal(0, 1, 120)
    frame = {"g": group, "x": x + 5 * group, "y": x - 9 * group + chance.normal(0, 0.3, 120)}
    text = composed(fitted(frame, {"by": "g"}))[0]
    assert "went with higher y in all 3 groups" in text
    assert re.search(r"Needs attention ▲ Pooling misleads One line through all the rows gives −1", text)


def test_no_claim_is_made_for_noise(fitted, composed, chance):
    text = composed(fitted({"x": chance.normal(size=50), "y": chance.normal(size=50)}))[0]
    assert "The data cannot tell whether y changes with x" in text
    assert "went with" not in text
    assert "Where x is 0, the fitted y is" in text


def test_logs_read_as_elasticities_and_medians(fitted, composed, chance):
    x = chance.uniform(1, 9, 60)
    frame = {"x": x, "y": 500 * x**-1.5 * np.exp(chance.normal(0, 0.01, 60))}
    text, plots = composed(fitted(frame, {"log": ["x", "y"]}, predict={"at": {"x": 4}}))
    assert re.search(r"on average −1\.50\d?% per 1% more x", text)
    assert "The elasticity is −1.50" in text
    assert "a prediction estimates the median" in text
    assert (plots[0].axes["x"].ruler, plots[0].axes["y"].ruler) == ("log", "log")


def test_a_time_series_shows_its_rhythm_gaps_backtest_and_forecast(fitted, composed, chance):
    months = pl.date_range(date(2018, 1, 1), date(2023, 12, 1), "1mo", eager=True)
    y = 100 + np.arange(72) + 20 * np.sin(np.arange(72) * np.pi / 6)
    series = pl.DataFrame({"x": months, "y": y + chance.normal(0, 2, 72)})
    frame = pl.concat(
        [series.with_columns(g=pl.lit("Whole")), series[[*range(9), *range(12, 50)]].with_columns(g=pl.lit("Patchy"))]
    )
    text, plots = composed(fitted(frame, {"time": "x", "by": "g", "season": "month"}, predict={"horizon": 3}))
    assert "Jan 2018 to Feb 2022 · monthly · 3 periods without a usable row · no recent usable rows" in text
    assert "The usable rows of Patchy stop" in text
    assert re.search(r"\+1[12]\.\d per year", text)
    assert "Last year’s value was off by" in text
    assert "Mar 2024" in text
    assert "Predictions at risk" not in text
    assert sum("over time" in plot.description for plot in plots) == 4
    assert sum("the forecast for 3 periods" in plot.description for plot in plots) == 3


def test_forecasts_are_listed_for_all_groups_and_whole_on_each_page(fitted, composed, chance):
    months = pl.date_range(date(2020, 1, 1), date(2023, 12, 1), "1mo", eager=True)
    series = [
        pl.DataFrame({"g": name, "x": months, "y": start + 10 * np.arange(48) + chance.normal(0, 0.01, 48)}).head(rows)
        for name, start, rows in (("North", 100, 48), ("South", 300, 48), ("Shut", 100, 30))
    ]
    text = composed(fitted(pl.concat(series), {"time": "x", "by": "g"}, predict={"horizon": 8}))[0]
    assert re.search(r"Jan 2024 Feb 2024 .* Page North . \w+ 580 590 600 610 620 630 ", text)
    assert re.search(r"Aug 2024 Its 95% interval Page North .{0,40}640 650 6\d\d to 65\d South", text)
    assert "Left out: 1 group with no forecast for these periods." in text
    assert re.search(
        r"Jun 2024 Predicted 780\.\d .* Jul 2024 Aug 2024 Predicted 8[34]\d\.\d 8[45]\d\.\d 95% interval", text
    )


def test_the_warning_behind_a_verdict_is_said_once(advertising, composed):
    text = composed(advertising)[0].partition("Methods")[2].partition("The data")[0]
    assert text.count("Only 4 rows") == 1
    assert "■ Too little to go on Use more data." in text
    assert "Enough data" not in text


def test_checks_that_could_not_run_are_not_shown_as_passed(advertising, composed):
    assert re.search(r"Not checked [^:.]*Equal spread[^:.]*: ", composed(advertising)[0])


def test_a_precise_slope_keeps_the_digits_of_its_standard_error(fitted, composed, chance):
    x = np.arange(100.0)
    text = composed(fitted({"x": x, "y": 2 * x + chance.normal(0, 0.01, 100)}))[0]
    assert re.search(r" x [12]\.\d{5} 0\.0000[1-9]\d 1\.\d{5} to 2\.\d{5} ", text)


def test_two_groups_each_get_their_elasticity_on_page_one(fitted, composed, chance):
    x, power = chance.uniform(1, 9, 80), np.repeat([-1.5, -0.5], 40)
    frame = {"g": np.repeat(["Tea", "Water"], 40), "x": x, "y": x**power * np.exp(chance.normal(0, 1e-4, 80))}
    text = composed(fitted(frame, {"by": "g", "log": ["x", "y"]}))[0]
    assert "The elasticity is −1.50% per 1% more x in Tea and −0.500% in Water." in text


def test_a_large_group_is_sampled_keeps_its_outlier_and_says_so(fitted, composed, chance):
    x = chance.normal(size=20_000)
    y = x + chance.normal(size=20_000) + 40 * (np.arange(20_000) == 777)
    text, plots = composed(fitted({"x": x, "y": y}))
    assert "a random 1,500 of the 20,000 rows, with the extremes and all flagged rows" in text
    for plot in plots:
        assert 1400 < sum(len(layer) for layer in plot.layers if layer.style == layers.ROWS) < 1600
        assert any("row 778" in tip for tip in marked(plot, layers.OUTLIERS))


def test_many_groups_make_a_short_report_that_says_what_it_left_out(fitted, composed, chance):
    x = chance.normal(size=4000)
    frame = {"g": np.repeat(np.arange(400), 10), "x": x, "y": x + chance.normal(size=4000)}
    text, plots = composed(fitted(frame, {"by": "g"}, report={"group_pages": 2}))
    assert "These are 150 of 400 groups; all are in the HTML report. Pages follow for 2" in text
    assert "shows 300 of the 400 slopes" in text
    assert len(plots) == 2 + 28 + 2 * 4


def test_exact_and_tiny_fits_show_no_absurd_figure(fitted, composed):
    frame = {
        "g": ["flat"] * 10 + ["huge"] * 10 + ["three"] * 3 + ["one"],
        "x": [*np.arange(10.0), *np.linspace(1.9e14, 2.5e14, 10), 1, 2, 3, 1],
        "y": [*[5.0] * 10, *np.linspace(1, 0, 10), 1, 3, 2, 1],
    }
    text, plots = composed(fitted(frame, {"by": "g"}))
    assert not re.search(r"\b(nan|inf|None)\b", text)
    assert re.search(r"−1\.6+7 × 10⁻¹⁴", text)
    assert re.search(r"Groups not fitted Rows Reason one 1 \w", text)
    assert len(draw(dict(enumerate(plots)), "#1f5c8b")) == len(plots)


def test_an_exact_fit_is_not_called_too_little_data_and_whole_data_need_no_count(fitted, composed):
    text, _ = composed(fitted({"x": np.arange(50.0), "y": 2 * np.arange(50.0)}))
    assert "Exact fit The model gives y exactly" in text
    assert "Too little to go on" not in text
    assert "All the 50 rows that were read are used in a fit. Columns" in text


def test_page_one_leads_with_changes_and_the_group_shows_its_runs(stores, composed):
    group = stores.dataset.labels.filter(label="Store 3")["group_id"][0]
    kinds = ["slope_moved", "missing_group", *["new_outlier"] * 3]
    changes = {"group_id": [group, None, 0, 1, 3], "kind": kinds, "message": [f"News {n}." for n in range(5)]}
    runs = {"group_id": group, "term": "x", "run_time": [datetime(2025, m, 1) for m in (1, 2, 3)], "data_end": None}
    runs |= {"estimate": [2.0, 2.1, 3.0], "reported_low": 1.5, "reported_high": 3.5}
    comparison = Comparison(
        datetime(2025, 2, 1, tzinfo=UTC),
        pl.DataFrame(changes, schema_overrides={"group_id": pl.UInt32}),
        pl.DataFrame({"by_0": ["Closed"], "label": ["Closed"]}),
        pl.DataFrame(runs),
        ("30 rows were added.",),
        pl.DataFrame(changes).with_columns(news="message", label=pl.Series(["Store 3", "Closed", "a", "b", "c"])),
    )
    text, plots = composed(stores, comparison)
    lead = text.partition("Higher Floor space")[0]
    assert "What changed since Feb 1, 2025 Store 3 News 0. Closed News 1." in lead
    assert lead.endswith("30 rows were added. ")
    assert "And 1 more change" in lead
    assert "New outlier News 4." in text
    assert "Since the last run Slope moved News 0." in text
    assert [plot.description for plot in plots if "runs" in plot.description] == [
        "The slope over the last 3 runs, from $2 to $3 per m²."
    ]


def test_an_acknowledged_outlier_is_shown_but_asks_for_no_attention(fitted, composed, chance):
    x = chance.normal(size=80)
    frame = {"g": np.repeat(["a", "b"], 40), "id": np.arange(80), "x": x, "y": x + chance.normal(0, 0.1, 80)}
    frame["y"][5] += 2
    known = [{"rows": {"id": 5}, "note": "Stock clearance"}]
    text, plots = composed(fitted(frame, {"by": "g", "id": "id"}, acknowledge=known))
    assert re.search("Known outlier.{0,20}: Stock clearance", text)
    assert "The config acknowledges 1" in text
    assert any(marked(plot, layers.KNOWN_OUTLIERS) for plot in plots)
    assert not any("id 5 " in tip for plot in plots for tip in marked(plot, layers.OUTLIERS))


def test_the_notebook_summary_is_page_one_alone(advertising, edition_of):
    frame = summary_html(edition_of(advertising))
    assert frame.startswith("<iframe")
    assert "Higher Advertising spend went with higher Sales" in frame
    assert "Glossary" not in frame
