import gc
import subprocess
import sys
import tempfile

import altair as alt
import duckdb
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fitsheet
from fitsheet.resources import bundled

HOURS = {"hours": [2, 4, 6, 8], "grade": [70, 80, 85, 95]}
LINE = {"y": "grade", "x": "hours"}


@pytest.fixture(scope="module")
def homes(example):
    return fitsheet.analyse(example("sales"))


@pytest.mark.parametrize(
    "source",
    [
        lambda: pl.DataFrame(HOURS),
        lambda: pd.DataFrame(HOURS),
        lambda: duckdb.sql("FROM (VALUES (2, 70), (4, 80), (6, 85), (8, 95)) AS marks(hours, grade)"),
    ],
    ids=["polars", "pandas", "duckdb"],
)
def test_each_kind_of_frame_is_analysed_and_written(source, tmp_path):
    result = fitsheet.analyse(source(), model=LINE, predict={"at": {"hours": 5}}, report={"formats": []})
    assert result.coefficients["estimate"].to_list() == pytest.approx([62.5, 4])
    assert result.predictions.select("hours", "fitted").row(0) == pytest.approx((5, 82.5))
    folder = result.write(tmp_path).folder
    for name in ("groups", "coefficients", "rows", "predictions", "findings"):
        assert_frame_equal(getattr(result, name), pl.read_parquet(folder / f"{name}.parquet"))


def test_what_was_analysed_is_written_whatever_became_of_the_source(tmp_path):
    path = tmp_path / "marks.csv"
    path.write_text("hours,grade\n2,70\n4,80\n6,85\n8,95\n")
    result = fitsheet.analyse(data={"path": str(path)}, model=LINE, report={"formats": ["html"]})
    path.write_text("hours,grade\n1,9\n2,5\n3,2\n")
    for _ in range(2):
        outcome = result.write(tmp_path / "out")
        assert pl.read_parquet(outcome.folder / "coefficients.parquet")["estimate"][1] == pytest.approx(4)
        assert_frame_equal(result.rows, pl.read_parquet(outcome.folder / "rows.parquet"))
    assert "The data are the same as in the previous run." in outcome.summary


def test_a_notebook_gets_a_summary_and_charts(homes):
    assert repr(homes) == "<Regression of price on living_area: 26 of 28 groups fitted, 2,927 rows>"
    assert "Edwards" in homes._repr_html_()
    chart = homes.charts("Edwards")["fit"]
    assert isinstance(chart, alt.TopLevelMixin)
    assert "5642" in chart.to_json()


@pytest.mark.parametrize(
    ("group", "message"),
    [(["Edward"], "Did you mean 'Edwards'"), (["Landmark"], "was skipped"), ([], "one value for each `by` column")],
)
def test_asking_for_charts_that_do_not_exist_says_why(homes, group, message):
    with pytest.raises(fitsheet.FitsheetError, match=message):
        homes.charts(*group)


def test_spilled_rows_last_as_long_as_the_result(example, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = fitsheet.analyse(example("sales", "execution.memory=1MB"))
    gc.collect()
    assert any(tmp_path.rglob("*.parquet"))
    assert result.rows.height == 2927
    del result
    gc.collect()
    assert not any(tmp_path.iterdir())


def test_data_that_cannot_be_fitted_are_an_error():
    with pytest.raises(fitsheet.FitsheetError) as caught:
        fitsheet.analyse(pl.DataFrame(HOURS).head(1), model=LINE)
    assert caught.value.exit_status == 2


def test_importing_is_light_and_a_daemon_in_a_script_without_a_main_guard_can_report(tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "import multiprocessing, sys, fitsheet\n"
        "print('polars' in sys.modules, flush=True)\n"
        "def job():\n"
        "    fitsheet.run_report(sys.argv[1], overrides=['execution={workers: 2, memory: 4GB}'])\n"
        "worker = multiprocessing.get_context('fork').Process(target=job, daemon=True)\n"
        "worker.start()\n"
        "worker.join()\n"
    )
    command = [sys.executable, script, bundled("configs") / "advertising.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False\n", "")
    assert (tmp_path / "reports/advertising/latest/report.pdf").read_bytes().startswith(b"%PDF")
