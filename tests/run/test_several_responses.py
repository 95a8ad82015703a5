"""Several y in one run: each gets what it would get alone."""

import io
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import date

import duckdb
import numpy as np
import openpyxl
import pikepdf
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fitsheet
from fitsheet.config import make_config
from fitsheet.errors import ConfigError, DataError
from fitsheet.load import load_each
from fitsheet.run.stages import run_config
from reports import Published
from serving import serving

BOTH = {"y": ["sales", "returns"]}
TABLES = ("groups", "coefficients", "rows", "predictions", "findings", "changes", "new_rows")
EARLIER = pl.col("month") < date(2024, 12, 1)


@pytest.fixture(scope="module")
def both(stores):
    """Returns fall with spend, and are missing for the first five months."""
    returns = pl.Series(90 - stores["spend"].to_numpy() + np.random.default_rng(2).uniform(-2, 2, stores.height))
    return stores.with_columns(returns=pl.when(pl.col("month") >= date(2020, 6, 1)).then(returns.round(2)))


def changed(job):
    return set(job.table("changes").select("response", "store", "kind").rows())


@pytest.mark.parametrize("is_spilled", [False, True])
def test_each_response_has_the_tables_of_a_run_of_its_own(job, both, edited, tmp_path, spill, is_spilled):
    if is_spilled:
        spill()
    settings = {"predict": {"at": {"spend": 99}}}
    frames = both.filter(EARLIER), edited(both, "East", date(2024, 12, 1), returns=900)
    job.changes(*frames, model=BOTH | {"log": "sales"}, **settings)
    for model in ({"y": "sales", "log": "sales"}, {"y": "returns"}):
        alone = type(job)(tmp_path / model["y"])
        alone.changes(*frames, model=model, **settings)
        for name in TABLES:
            own = job.table(name).filter(response=model["y"])
            if name == "findings":  # Lines pasted into a config of several y would change the others too.
                own = own.with_columns(pl.col("advice").str.replace(r"`form: auto`, which fits \w+ with ", ""))
            assert_frame_equal(own, alone.table(name))
    assert ("returns", "East", "new_outlier") in changed(job)
    assert dict(job.table("rows")["response"].value_counts().rows()) == {"sales": 180, "returns": 165}


def test_each_response_has_its_own_forecast_and_totals(job, both):
    predict = {"horizon": 3, "totals": True}
    together = fitsheet.analyse(both, **job.settings(BOTH | {"x": "month"}, predict=predict))
    for name in BOTH["y"]:
        alone = fitsheet.analyse(both, **job.settings({"y": name, "x": "month"}, predict=predict))
        assert alone.totals["store"].has_nulls()
        assert_frame_equal(together.totals.filter(response=name), alone.totals)
        assert_frame_equal(together.predictions.filter(response=name), alone.predictions)


def test_a_gate_trips_for_any_response_and_names_it(job, both, edited):
    settings = {"model": BOTH, "fail_on": "new_outlier"}
    assert job.run(both, **settings).exit_status == 0
    outcome = job.run(edited(both, "East", date(2024, 12, 1), returns=900), **settings)
    assert (outcome.exit_status, outcome.record.gates_tripped) == (3, {"new_outlier": "1 change (returns)"})
    assert ["new_outlier" in own.counts.changes for own in outcome.record.responses.values()] == [False, True]
    assert outcome.record.counts.rows_usable == 180 + 165


def test_a_guard_judges_each_response_by_its_own_past(job, both):
    guards = {"max_shrink": 0.05}
    job.run(both, guards=guards)
    job.run(both, model=BOTH, guards=guards)
    job.run(both, model=BOTH, guards=guards)
    thinned = both.with_columns(returns=pl.when(pl.col("month") >= date(2021, 1, 1)).then("returns"))
    with pytest.raises(DataError, match=r"(?s)With returns as y: The input failed a guard.*144 usable rows"):
        job.run(thinned, model=BOTH, guards=guards)


def test_a_response_keeps_its_history_when_another_joins_or_leaves(job, both):
    job.run(both.filter(EARLIER))
    job.run(both, model={"y": ["returns", "sales"]})
    (change,) = job.table("changes").to_dicts()
    assert (change["response"], change["kind"]) == ("returns", "model_changed")
    assert "returns, sales" in change["message"]
    assert job.table("new_rows")["response"].to_list() == ["sales"] * 3
    job.run(both.filter(pl.col("store") != "West"))
    assert changed(job) == {("sales", "West", "missing_group")}


def test_a_database_is_read_once(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 2), (2, 3), (3, 5), (4, 4);")
    data = {"database": "shop.db", "query": "SELECT a, b, random() % 1000000 AS x FROM t"}
    sinks = [], []
    config = make_config({"data": data, "model": {"y": ["a", "b"], "x": "x"}}, tmp_path)
    load_each(config, sinks, scratch=tmp_path, memory=1 << 30, threads=1)
    first, second = map(pl.concat, sinks)
    assert first["x_0"].to_list() == second["x_0"].to_list()
    assert second["y_value"].to_list() == [2, 3, 5, 4]


def test_a_relation_is_read_once_also_with_a_filter_and_a_category():
    relation = duckdb.sql("SELECT i AS a, i * i AS b, random() AS x, chr(97 + i::INT % 2) AS kind FROM range(30) t(i)")
    model = {"y": ["a", "b"], "x": "x", "controls": "kind"}
    rows = fitsheet.analyse(relation, model=model, data={"where": "a > 4"}).rows
    assert rows.filter(response="a")["x"].to_list() == rows.filter(response="b")["x"].to_list()
    assert rows.filter(response="b")["y_value"].to_list() == [i * i for i in range(5, 30)]


@pytest.mark.usefixtures("no_proxy_or_cloud_login")
def test_an_address_is_fetched_once(job, both):
    with serving(lambda _: (200, both.write_csv().encode(), {})) as (host, requests):
        job.run(None, model=BOTH, data={"path": f"http://{host}/shop.csv"})
    assert len(requests) == 1
    assert job.table("groups").height == 6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"y": ["sales", "sales"]}, "'sales' is used twice"),
        ({"y": ["sales", "spend"]}, "'spend' is used twice"),
        ({"y": []}, "model.y: .*at least one value"),
        ({"y": ["sales", "month"]}, "`model.time` is also y"),
    ],
)
def test_a_list_that_makes_no_sense_is_refused(job, model, message):
    with pytest.raises(ConfigError, match=message):
        make_config(job.settings(model))


def test_a_list_of_one_is_a_single_response(job):
    assert make_config(job.settings({"y": ["sales"]})) == make_config(job.settings())


def test_check_shows_each_response(job, both):
    output = job.command("check", job.config_file(both, model=BOTH)).output
    assert re.search(r"(?s)With sales as y.*180 read, 180 usable.*With returns as y.*180 read, 165 usable", output)


def test_the_api_has_every_response(job, both):
    result = fitsheet.analyse(both.lazy(), **job.settings(BOTH))
    slopes = result.coefficients.filter(store="East", term="spend")
    assert dict(slopes.select("response", pl.col("estimate").round()).rows()) == {"sales": 3, "returns": -1}
    assert "of returns on spend: 3 of 3 groups fitted, 165 rows" in repr(result)
    assert "returns" in json.dumps(next(iter(result.charts("East", response="returns").values())).to_dict())
    with pytest.raises(ConfigError, match="needs `response`, one of 'sales', 'returns'"):
        result.charts("East")


def test_the_opening_page_gives_each_answer_in_its_own_unit(job, both, tmp_path):
    columns = {"sales": {"unit": "$"}, "returns": {"unit": "parcels"}}
    settings = job.settings(BOTH, columns=columns, title="Spend", report={"formats": "html", "notes": "Mind the gap."})
    published = Published(fitsheet.analyse(both, **settings), tmp_path)
    opening, parts = published.text.split("Mind the gap.")
    sales, returns = opening.split("180 rows")
    assert "$" in sales and "parcels" not in sales
    assert "parcels" in returns and "$" not in returns and "165 rows" in returns
    assert re.search("(?i)sales against spend.*returns against spend", parts)
    page = (tmp_path / "latest" / "report.html").read_text()
    answers = re.findall(r'<div class="response whole">.*?role="img" aria-label="([^"]*)', page, re.DOTALL)
    assert [("sales" in chart, "returns" in chart) for chart in answers] == [(True, False), (False, True)]
    anchors = re.findall(r' id="([^"]+)"', page)
    assert len(anchors) == len(set(anchors))
    assert {"sales:summary", "returns:group-North"} <= set(re.findall(r' href="#([^"]+)"', page)) <= set(anchors)


@pytest.fixture(scope="module")
def split(both, tmp_path_factory):
    model = BOTH | {"x": "spend", "by": "store"}
    report = {"formats": ["pdf", "xlsx"], "split_by": "store"}
    config = make_config({"model": model, "report": report, "execution": {"workers": 1}})
    return run_config(config, tmp_path_factory.mktemp("split"), frame=both.filter(pl.col("store") != "North")).folder


def test_the_pdf_leads_to_each_response_and_has_the_methods_once(split):
    pages = subprocess.check_output(["pdftotext", "-layout", split / "report.pdf", "-"], text=True).split("\f")
    with pikepdf.open(split / "report.pdf") as pdf, pdf.open_outline() as outline:
        titles = [item.title for item in outline.root]
        part = outline.root[2]
        start = pdf.pages.index(pikepdf.Page(part.destination[0]))
        groups = [item.title for section in part.children for item in section.children]
    assert titles[:3] == ["Summary", "Sales against spend", "Returns against spend"]
    assert len(titles) == 5
    assert groups == ["East", "West"]
    assert "Returns against spend" in pages[start]
    assert re.search(rf"returns\s+{start + 1}\n", pages[0])


def test_a_split_workbook_has_every_response_of_its_own_group(split):
    sheet = openpyxl.load_workbook(io.BytesIO((split / "split" / "East.xlsx").read_bytes()))["Groups"]
    assert [row[:2] for row in sheet.values] == [("response", "store"), ("sales", "East"), ("returns", "East")]
    text = subprocess.check_output(["pdftotext", split / "split" / "East.pdf", "-"], text=True)
    assert "Returns against spend" in text and "West" not in text
