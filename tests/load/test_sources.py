import json
import os
import sqlite3
from contextlib import closing
from datetime import date, datetime

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from fitsheet.errors import DataError
from fitsheet.load.sources import workbook as workbook_reader
from fitsheet.load.sources.files import File
from loading import FRAME, MODEL, NAMES, ROWS, lines, loaded, text

HEADER, *BODY = lines()
XY = {"y": "y", "x": "x"}
RECORDS = json.loads(FRAME.write_json())


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return {"path": "book.xlsx"}


def written(name, write):
    def source(folder):
        write(folder / name)
        return {"path": name}

    return source


def hive(folder):
    FRAME.write_parquet(folder / "parts", partition_by="region")
    for part in folder.glob("parts/*/*.parquet"):
        pl.read_parquet(part, hive_partitioning=False).drop("region").write_parquet(part)
    (folder / "parts" / "_SUCCESS").touch()
    return {"path": "parts"}


def in_sqlite(folder):
    with closing(sqlite3.connect(folder / "shop #1.db")) as connection, connection:
        connection.execute(f"CREATE TABLE sales ({', '.join(NAMES)})")
        connection.executemany("INSERT INTO sales VALUES (?, ?, ?, ?)", [(str(row[0]), *row[1:]) for row in ROWS])
    return {"database": "shop #1.db", "query": "SELECT * FROM sales"}


def in_duckdb(folder):
    FRAME.write_parquet(folder / "rows.parquet")
    with duckdb.connect(folder / "shop.duckdb") as connection:
        exact = "* REPLACE (sales::DECIMAL(9, 2) AS sales, date::TIMESTAMPTZ AS date)"
        connection.execute(f"SET TimeZone = 'UTC'; CREATE TABLE sales AS SELECT {exact} FROM '{folder}/rows.parquet'")
    return {"database": "shop.duckdb", "query": "SELECT * FROM sales;"}


SOURCES = {
    "parquet": written("s[1].parquet", FRAME.write_parquet),
    "hive": hive,
    "workbook": lambda folder: workbook(
        folder, Notes=[["Read me"]], Data=[[], [None, "Title"], *([None, *r] for r in [NAMES, *ROWS])]
    ),
    "json": written("s[1].json", FRAME.write_json),
    "wrapped json": written(
        "s.json", lambda path: path.write_text(json.dumps({"n": 12, "rows": RECORDS}, indent=1), "utf-16")
    ),
    "json lines": written("s.jsonl", FRAME.write_ndjson),
    "sqlite": in_sqlite,
    "duckdb": in_duckdb,
}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("where", [None, "date >= '2024-01-01' AND sales > 0"])
def test_every_source_gives_the_same_table(tmp_path, kind, where):
    result = loaded(tmp_path, SOURCES[kind](tmp_path) | {"where": where})
    assert result.table == ROWS
    assert result.dataset.study.kinds == {"sales": "number", "ad_spend": "number", "date": "date"}


FRAMES = {
    "polars": lambda: FRAME.cast({"region": pl.Categorical}),
    "lazy": FRAME.lazy,
    "midnight in a time zone": lambda: FRAME.with_columns(
        pl.col("date").cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo")
    ),
    "dates as integers": lambda: FRAME.with_columns(pl.col("date").dt.to_string("%Y%m%d").cast(pl.Int32)),
    "pandas": lambda: (
        pd.DataFrame(ROWS, columns=NAMES).astype({"date": "datetime64[ns]", "region": "category"}).set_index("date")
    ),
    "duckdb": lambda: duckdb.sql(
        f"FROM (VALUES {', '.join(str((str(r[0]), *r[1:])) for r in ROWS)}) t({', '.join(NAMES)})"
    ),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_frame_gives_the_same_table(tmp_path, kind):
    assert loaded(tmp_path, frame=FRAMES[kind]()).table == ROWS
    assert loaded(tmp_path, {"query": "FROM data WHERE region = 'West'"}, frame=FRAMES[kind]()).table == ROWS[8:]


def test_typed_labels_read_as_they_would_in_a_csv(tmp_path):
    frame = pl.DataFrame({"a": [2010.0], "b": [datetime(2024, 1, 2)], "c": [True], "x": [1], "y": [2]})
    assert loaded(tmp_path, model=XY | {"by": ["a", "b", "c"]}, frame=frame).groups == {"2010 / 2024-01-02 / true": 1}


def test_files_may_differ_in_order_and_form_and_rows_name_their_line(tmp_path):
    (tmp_path / "part2.csv").write_text(text("Title", HEADER, BODY[:4]))
    FRAME[4:8].select(reversed(NAMES)).write_csv(tmp_path / "part10.csv", separator=";", decimal_comma=True)
    (tmp_path / "part11.csv").write_text(HEADER)
    FRAME[8:].write_parquet(tmp_path / "last.parquet")
    result = loaded(tmp_path, {"path": ["part*.csv", "part2.csv", "last.parquet"]})
    assert result.table == ROWS
    assert result.places[3:5] + result.places[-1:] == [("part2.csv", 6), ("part10.csv", 2), ("last.parquet", 4)]
    assert "part11.csv as UTF-8 text separated by commas, with the header on line 1, and found no rows" in result.notes


def test_one_file_settles_the_dates_of_another(tmp_path):
    for name, day in {"a.csv": "02/01/1970", "b.csv": "02/13/1970"}.items():
        (tmp_path / name).write_text(text("x,y", f"{day},1"))
    assert loaded(tmp_path, {"path": "*.csv"}, XY).rows["x_0"].to_list() == [31, 43]


def test_a_name_with_brackets_is_not_a_glob(read, tmp_path):
    (tmp_path / "s1.csv").write_text(text("x,y", "9,9"))
    assert read(text("x,y", "1,2"), XY, name="s[1].csv").rows["x_0"].to_list() == [1]
    with pytest.raises(DataError, match=r"data\.path: there is no file .*did you mean 's1\.csv'"):
        loaded(tmp_path, {"path": "s1.cvs"})


def test_a_large_file_is_fingerprinted_from_samples(tmp_path):
    path = tmp_path / "large"
    path.touch()
    os.truncate(path, 1 << 33)
    before = File(path, "large", None).described().fingerprint
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"x")
    assert before.startswith("sampled-")
    assert File(path, "large", None).described().fingerprint != before


def test_a_workbook_keeps_digits_late_text_and_mixed_cells(tmp_path):
    rows = [("g", "x", "y"), ("007", 1.234, 2.5e-11), (7, "2,5", 1 / 3), (date(2024, 1, 2), 3, "#DIV/0!")]
    result = loaded(tmp_path, workbook(tmp_path, Data=rows), XY | {"by": "g"})
    assert result.rows.select("x_0", "y_value").rows() == [(1.234, 2.5e-11), (2.5, pytest.approx(1 / 3, 1e-15))]
    assert list(result.groups) == ["007", "7", "2024-01-02"]
    with pytest.raises(DataError, match=r"book\.xlsx, line 1502: y is 'soon'"):
        loaded(tmp_path, workbook(tmp_path, Data=[("x", "y"), *[(1, 2)] * 1500, (1, "soon")]), XY)


def test_a_merged_label_holds_for_all_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([("x", "y"), (1, 2), (2, 3), (3, 5)]):
            sheet.write_row(index + 2, 2, row)
        sheet.write(2, 1, "g")
        sheet.merge_range(3, 1, 5, 1, "North")
    result = loaded(tmp_path, {"path": "book.xlsx"}, XY | {"by": "g"})
    assert (result.groups, result.places[0]) == ({"North": 3}, ("book.xlsx", 4))


def test_the_sheet_is_chosen_or_asked_for(tmp_path):
    data = workbook(tmp_path, Actual=[NAMES, *ROWS], Budget=[NAMES, ROWS[0]], Empty=[])
    with pytest.raises(DataError, match=r"Actual, Budget\. Set data\.sheet"):
        loaded(tmp_path, data)
    with pytest.raises(DataError, match="did you mean 'Budget'"):
        loaded(tmp_path, data | {"sheet": "Budjet"})
    assert loaded(tmp_path, data | {"sheet": "budget"}).table == ROWS[:1]


def test_oversized_workbooks_are_refused_before_they_are_laid_out(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("AZ600000", "stray")
    with pytest.raises(DataError, match="600,000 rows and 52 columns"):
        loaded(tmp_path, {"path": "book.xlsx"}, XY)
    monkeypatch.setattr(workbook_reader, "LARGEST_UNPACKED", 1000)
    with pytest.raises(DataError, match="unpacks to over"):
        loaded(tmp_path, {"path": "book.xlsx"}, XY)


def test_json_values_are_not_sniffed(read, refusal):
    records = [{"g": "007", "x": 1, "y": 2}] * 3 + [{"y": 10.6, "x": "2", "g": "7", "late": 1}, {"g": "7", "x": None}]
    result = read(json.dumps(records), XY | {"by": "g"})
    assert (result.groups, result.rows["y_value"][-1]) == ({"007": 3, "7": 1}, 10.6)
    assert "cut short" in refusal(json.dumps(records)[:-9], XY)
    assert "no records" in refusal("[]", XY)


@pytest.mark.parametrize("database", [in_sqlite, in_duckdb])
def test_databases_are_only_read(tmp_path, database):
    data = database(tmp_path)
    before = (tmp_path / data["database"]).read_bytes()
    for query in ("DELETE FROM sales RETURNING *", "SELECT * FROM sales; DROP TABLE sales", "SELECT * FROM absent"):
        with pytest.raises(DataError, match=r"data\.query"):
            loaded(tmp_path, data | {"query": query}, MODEL)
    assert (tmp_path / data["database"]).read_bytes() == before
    with pytest.raises(DataError, match=r"data\.database"):
        loaded(tmp_path, {"path": data["database"]})
