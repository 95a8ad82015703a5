"""The unused label columns come from every kind of source, harm no run, and go no further than the checks."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.io.plugins import register_io_source

import fitsheet
from fitsheet.load.rows import observations, spare_sample
from loading import loaded

MODEL = {"y": "y", "x": "x"}
ROWS = np.arange(60)
FRAME = pl.DataFrame(
    {
        "y": ROWS * 1.5,
        "x": ROWS % 7 + 0.5,
        "kind": [("Oak", "Elm", " oak")[row % 3] for row in ROWS],
        "flag": ROWS % 4 == 0,
        "chick": ROWS // 5,
        "weight": ROWS % 3 + 0.25,
        "day": [f"2024-01-{1 + row % 25:02}" for row in ROWS],
        "serial": ROWS,
        "age": ["18-24", "25-34"] * 30,
    }
)
FOUND = {"kind": 2, "flag": 2, "chick": 12, "age": 2}


def levels(result):
    return {label.name: len(set(label.codes)) for label in result.dataset.spare.labels}


def from_source(kind, folder):
    path = folder / f"data.{kind}"
    if kind in ("csv", "parquet", "json", "xlsx"):
        getattr(FRAME, f"write_{kind.replace('xlsx', 'excel')}")(path)
        return {"data": {"path": path.name}}
    if kind == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            pd.DataFrame(FRAME.to_dict(as_series=False)).to_sql("t", connection, index=False)
        return {"data": {"database": path.name, "query": "SELECT * FROM t"}}
    FRAME.write_csv(folder / "data.csv")
    return {
        "polars": {"frame": FRAME.cast({"kind": pl.Categorical, "chick": pl.Float64})},
        "lazy": {"frame": FRAME.lazy()},
        "pandas": {"frame": pd.DataFrame(FRAME.to_dict(as_series=False))},
        "relation": {"frame": duckdb.read_csv(folder / "data.csv")},
        "query": {"data": {"path": "data.csv", "query": "SELECT * FROM data"}},
        "where": {"data": {"path": "data.csv", "where": "chick >= 0"}},
    }[kind]


@pytest.mark.parametrize(
    "kind", ["csv", "parquet", "json", "xlsx", "sqlite", "polars", "lazy", "pandas", "relation", "query", "where"]
)
def test_every_source_gives_the_same_labels(kind, tmp_path):
    result = loaded(tmp_path, model=MODEL, **from_source(kind, tmp_path))
    assert levels(result) == FOUND
    assert set(result.rows.columns) == {"row", "group_id", "y_value", "x_0"}


def test_the_labels_stay_with_their_rows(tmp_path):
    FRAME.with_columns(y=pl.when(pl.col("serial") % 11 > 0).then("y")).write_csv(tmp_path / "data.csv")
    spare = loaded(tmp_path, {"path": "data.csv", "where": "serial >= 5"}, MODEL).dataset.spare
    assert (spare.labels[2].numbers == spare.rows["y_value"].to_numpy() / 1.5 // 5).all()


def test_files_may_differ_in_their_other_columns(tmp_path):
    FRAME[:30].write_parquet(tmp_path / "1.parquet")
    FRAME[30:].drop("flag").with_columns(more=pl.lit("a")).reverse().write_csv(tmp_path / "2.csv")
    result = loaded(tmp_path, {"path": ["1.parquet", "2.csv"]}, MODEL)
    assert (levels(result), result.rows.height) == ({"kind": 2, "chick": 12, "age": 2}, 60)


def test_odd_columns_are_passed_over(tmp_path):
    odd = {"list": [[1]] * 60, "bytes": [b"\xff"] * 60, "empty": [None] * 60, "long": ["a" * 200_000, "b"] * 30}
    frame = FRAME.hstack(pl.DataFrame(odd)).with_columns(pl.col("kind").alias("Twice"), pl.col("kind").alias("twice"))
    assert levels(loaded(tmp_path, None, MODEL, frame)) == FOUND


@pytest.mark.parametrize("kind", ["query", "lazy"])
def test_a_column_that_fails_costs_only_the_checks(kind):
    noisy = FRAME.with_columns(y=pl.col("y") ** 2)
    if kind == "lazy":
        result = fitsheet.analyse(noisy.lazy().with_columns(pl.col("kind").cast(pl.Int64)), model=MODEL)
    else:
        result = fitsheet.analyse(noisy, model=MODEL, data={"query": "SELECT y, x, kind::INT AS code FROM data"})
    found = result.findings.filter(check="omitted_category").select("level", "message").row(0)
    assert (result.rows.height, found) == (60, ("skipped", "The source's other columns could not be read."))


@pytest.mark.parametrize("controls", [[], ["kind"]], ids=["failing column", "text that is read again"])
def test_a_stream_loses_no_row(controls, tmp_path, monkeypatch):
    monkeypatch.setattr("fitsheet.load.sources.source_table._MOST_ROWS_PER_CHUNK", 10)
    left = iter(FRAME.with_columns(code=pl.Series(["1"] * 25 + ["a"] * 35)).iter_slices(10))
    schema = FRAME.schema | {"code": pl.String}
    stream = register_io_source(lambda columns, *_: (part.select(columns or pl.all()) for part in left), schema=schema)
    result = loaded(tmp_path, None, MODEL | {"controls": controls}, stream.cast({"code": pl.Int64}))
    assert result.rows["y_value"].to_list() == FRAME["y"].to_list()


def test_the_sample_is_bounded_whatever_the_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(spare_sample, "MOST_ROWS_TRIED", 6_000)
    monkeypatch.setattr(spare_sample, "_ROWS_PER_ROUND", 5_000)
    monkeypatch.setattr(observations, "SMALLEST_BATCH", 1)
    rows = np.arange(24_000)
    frame = pl.DataFrame({"y": rows * 1.0, "x": rows % 7, "g": np.where(rows % 2, 0, rows % 100), "kind": rows % 3})
    samples = []
    for size in (24_000, 1_700):
        monkeypatch.setattr("fitsheet.load.sources.source_table._MOST_ROWS_PER_CHUNK", size)
        samples.append(loaded(tmp_path, None, MODEL | {"by": "g"}, frame).dataset.spare.rows)
    assert samples[0].equals(samples[1])
    assert 1_000 < samples[0].height <= 3_000
    assert samples[0]["row"].max() > 23_000


def test_no_value_reaches_a_report_or_a_stored_table(tmp_path):
    rng = np.random.default_rng(1)
    kind = rng.integers(3, size=200)
    x = kind + rng.normal(size=200) / 2
    columns = {"x": x, "y": 4 * kind - x + rng.normal(size=200), "g": np.arange(200) % 2}
    frame = pl.DataFrame(columns | {"kind": np.char.add("secret", kind.astype(str))})
    result = fitsheet.analyse(frame, model=MODEL | {"by": "g"}, report={"formats": ["html"], "split_by": "g"})
    texts = {}
    for path in result.write(tmp_path).folder.rglob("*.*"):
        texts[path] = str(pl.read_parquet(path).to_dicts()) if path.suffix == ".parquet" else path.read_text()
    assert sum("With kind held fixed" in text for path, text in texts.items() if path.suffix == ".html") == 3
    assert [path for path, text in texts.items() if "secret0" in text or "secret1" in text] == []
