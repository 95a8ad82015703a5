"""What the HTML holds beyond the paper, where it stops, and the rows that charts must mark."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest

from fitsheet.config import make_config
from fitsheet.render.document import Document
from fitsheet.render.templating import environment
from fitsheet.render.views import context, forecasts
from fitsheet.render.views.report_view import ReportView
from fitsheet.run.stages import run_config
from fitsheet.tables.report_input import Comparison


@pytest.fixture(scope="module")
def shops(fitted):
    """Sixty shops, forecast for 40 months. Shop 0's latest month leaps."""
    months = pl.date_range(date(2020, 1, 1), date(2022, 12, 1), "1mo", eager=True)
    y = 100 + np.random.default_rng(1).normal(0, 2, (60, 36))
    y[0, -1] += 60
    columns = {"shop": np.repeat([f"Shop {n}" for n in range(60)], 36), "x": pl.concat([months] * 60), "y": y.ravel()}
    report = {"sections": ["forecasts", "ranking", "groups"], "group_pages": 1}
    return fitted(columns, {"by": "shop", "time": "x"}, predict={"horizon": 40}, report=report)


def on_paper_and_screen(edition, sections=("forecasts", "ranking")):
    report = ReportView(edition, sections)
    document = Document(report, environment(report.settings))
    markup = "".join(document.stretches())
    report.gallery.size_for_screen()
    charts = dict.fromkeys(report.gallery.captions, "")
    return document.for_print(markup, is_first=True), document.for_screen([markup], charts)


def test_the_paper_keeps_its_cuts_and_the_html_has_every_group_and_period(shops, edition_of):
    forecast_tables = (
        "".join(re.findall('<table aria-label="Forecasts".*?</table>', page, re.DOTALL))
        for page in on_paper_and_screen(edition_of(shops))
    )
    counts = [
        (len(set(re.findall(r"Shop \d+", each))), len(re.findall(r"202\d</th>", each))) for each in forecast_tables
    ]
    assert counts == [(50, 36), (60, 40)]


def test_past_its_limit_the_html_says_how_many_it_shows_and_where_the_rest_are(shops, edition_of, monkeypatch):
    monkeypatch.setattr(context, "MOST_ON_SCREEN", 55)
    monkeypatch.setattr(forecasts, "_MOST_FIGURES_ON_SCREEN", 52 * 40)
    _, screen = on_paper_and_screen(edition_of(shops))
    assert "These are 55 of 60 groups; all are in groups.parquet." in screen
    assert "These are 52 of 60 groups, the largest; all are in predictions.parquet." in screen
    assert screen.partition("<script")[0].count("<tr>") == 1 + 52 + 1 + 55


@pytest.mark.parametrize(
    ("formats", "where"),
    [("html pdf xlsx", "the HTML report"), ("pdf xlsx", "the workbook"), ("pdf", "coefficients.parquet")],
)
def test_a_cut_list_points_to_the_handiest_file_that_has_the_rest(fitted, edition_of, formats, where):
    chance = np.random.default_rng(3)
    controls = {f"c{n}": chance.normal(size=60) for n in range(23)}
    columns = {"x": chance.normal(size=60), "y": chance.normal(size=60), **controls}
    analysis = fitted(columns, {"controls": list(controls)}, report={"formats": formats.split()})
    paper, screen = on_paper_and_screen(edition_of(analysis), ("groups",))
    assert f"These are 20 of 23 terms; all are in {where}." in paper
    assert ">c22<" not in paper
    assert (">c22<" in screen) == ("html" in formats)


def notes_of(plot):
    return {layer.style.name: layer.columns["note"] for layer in plot.layers if layer and "note" in layer.columns}


def test_a_long_forecast_has_values_on_hover_and_marks_the_leap_that_a_finding_names(shops, edition_of):
    report = ReportView(edition_of(shops))
    (page,) = report.pages()
    page.main_chart()
    report.gallery.size_for_screen()
    (plot,) = report.gallery.take().values()
    assert page.label == "Shop 0"
    assert len(notes_of(plot)["tips"]) == len(page.predictions.on_screen.rows) == 40
    assert notes_of(plot)["tips"][-1].startswith("Forecast for Apr 2026")
    assert "Dec 2022" in notes_of(plot)["leap"][0]


def test_a_row_that_only_a_change_names_is_marked(tmp_path):
    """It is far from what the old rows predict, and no outlier once the other new rows have widened the scatter."""
    x, error = np.tile(np.arange(20.0), 2), np.tile([1.0, -1, -1, 1], 10) * np.repeat([1, 6], 20)
    frame = pl.DataFrame({"x": x, "y": 3 * x + error, "name": [f"N{n}" for n in range(40)]})
    report = {"formats": "html", "sections": ["summary", "changes"]}
    settings = {"model": {"y": "y", "x": "x", "id": "name"}, "execution": {"workers": 1}, "report": report}
    for rows in (frame.head(20), frame):
        folder = run_config(make_config(settings), tmp_path, frame=rows).folder
    (message,) = pl.read_parquet(folder / "changes.parquet").filter(kind="off_forecast")["message"]
    marked = re.findall(r"<title>Outside the last run’s forecast: name (N\d+)", (folder / "report.html").read_text())
    assert marked and set(marked) == set(re.findall(r"N\d+", message))


def test_the_html_has_all_of_a_long_list_of_changes(shops, edition_of):
    changes = pl.DataFrame({"kind": "slope_moved", "message": [f"Change {n}." for n in range(60)]})
    changes = changes.with_row_index("group_id")
    history = pl.DataFrame(schema={"group_id": pl.UInt32, "term": pl.String, "estimate": pl.Float64})
    news = changes.clear().with_columns(news="message", label="message")
    comparison = Comparison(None, changes, pl.DataFrame({"label": []}), history, (), news)
    paper, screen = on_paper_and_screen(edition_of(shops, comparison), ("changes",))
    assert [len(re.findall(r"Change \d+\.", page)) for page in (paper, screen)] == [40, 60]
    assert "These are 40 of 60 changes; all are in the HTML report." in paper
    assert "These are" not in screen


def test_the_row_that_tips_a_result_is_marked_and_named(fitted, composed):
    x = np.arange(20.0)
    text, (main, *_) = composed(fitted({"x": x, "y": 0.085 * x + np.tile([1, -1, -1, 1], 5)}))
    row = re.search(r"One row tips the result. Without (row \d+)", text)[1]
    assert notes_of(main)["singled_out"][0].startswith(f"Tips the result: {row}.")
    assert main.layers[-1].columns["text"] == [row]
