"""SQLite and DuckDB files, and the column types that they and Parquet may hold."""

import base64
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import polars as pl
import pytest

from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources import databases
from fitsheet.load.sources.arrow_types import admit_all_types
from fitsheet.load.sources.source_table import frame_table
from loading import loaded

XY = {"y": "y", "x": "x"}
LONG_AGO = 1_000_000_000


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as connection:
        connection.executescript("CREATE TABLE sales (x, y, tags); INSERT INTO sales VALUES (1, 2, '[3, 4]')")
        yield connection


def from_shop(folder, query="SELECT * FROM sales"):
    return loaded(folder, {"database": "shop.db", "query": query}, XY)


def test_rows_in_the_write_ahead_log_count_as_a_change(shop, tmp_path):
    shop.execute("PRAGMA journal_mode = WAL")
    os.utime(tmp_path / "shop.db", (LONG_AGO, LONG_AGO))
    (before,) = from_shop(tmp_path).dataset.ledger.inputs
    shop.execute("INSERT INTO sales VALUES (5, 6, NULL)")
    result = from_shop(tmp_path)
    (after,) = result.dataset.ledger.inputs
    assert (result.rows.height, before.modified) == (2, LONG_AGO)
    assert after.modified == (tmp_path / "shop.db-wal").stat().st_mtime
    assert after.fingerprint != before.fingerprint


def test_table_valued_functions(shop, tmp_path):
    assert from_shop(tmp_path, "SELECT value AS x, y FROM sales, json_each(tags); -- all").rows["x_0"].to_list() == [
        3,
        4,
    ]
    assert from_shop(tmp_path, "SELECT cid AS x, 1 AS y FROM pragma_table_info('sales')").rows.height == 3


@pytest.mark.parametrize("query", ["VACUUM INTO '{}'", "ATTACH 'file:{}?mode=rwc' AS other", "PRAGMA user_version = 3"])
def test_sqlite_writes_nothing(shop, tmp_path, query):
    with pytest.raises(DataError, match="single SELECT"):
        from_shop(tmp_path, query.format(tmp_path / "copy.db"))
    assert [path.name for path in tmp_path.iterdir()] == ["shop.db"]


def test_a_locked_sqlite_file_is_a_fault_of_the_system(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(databases, "LOCK_WAIT_SECONDS", 0)
    shop.execute("BEGIN EXCLUSIVE")
    with pytest.raises(SystemFaultError, match=r"shop\.db is locked"):
        from_shop(tmp_path)


def test_a_locked_duckdb_file_is_a_fault_of_the_system(tmp_path):
    script = "import duckdb; held = duckdb.connect('shop.db'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(SystemFaultError, match="locked"):
            from_shop(tmp_path)
        writer.communicate(b"\n")


def test_intervals_are_seconds_and_unions_do_no_harm(tmp_path, capfd):
    with duckdb.connect(tmp_path / "shop.db", config={"autoinstall_known_extensions": False}) as connection:
        connection.execute(
            "CREATE TABLE sales AS SELECT x, 2 * x AS y, to_days(x::INT) AS wait, [INTERVAL 1 MONTH] AS terms,"
            " union_value(a := 1) AS either FROM range(1, 6) AS numbers(x)"
        )
        connection.execute(f"COPY sales TO '{tmp_path}/sales.parquet'")
    for data in ({"path": "sales.parquet"}, {"database": "shop.db", "query": "FROM sales"}):
        for where in (None, "x > 0"):
            waits = loaded(tmp_path, data | {"where": where}, {"y": "wait", "x": "x"}).rows["y_value"]
            assert waits.to_list() == [86_400 * days for days in range(1, 6)]
        assert loaded(tmp_path, data, XY).rows.height == 5
        assert loaded(tmp_path, {"sources": {"a": data}, "query": "FROM a"}, XY).rows.height == 5
    assert not capfd.readouterr().err


@pytest.mark.parametrize(("zone", "clock"), [("+05:30", "05:30:00"), ("-03:30", "20:30:00")])
def test_a_parquet_zone_that_is_only_an_offset(tmp_path, zone, clock):
    path = tmp_path / "sales.parquet"
    instants = pl.Series([datetime(2024, 1, 1, tzinfo=UTC) + timedelta(day) for day in range(5)])
    # Polars cannot write such a zone, so a name of the same length is swapped for it.
    pl.DataFrame({"x": range(5), "y": range(5), "at": instants.dt.convert_time_zone("Israel")}).write_parquet(path)
    schema = pl.read_parquet_metadata(path)["ARROW:schema"].encode()
    swapped = base64.b64encode(base64.b64decode(schema).replace(b"Israel", zone.encode()))
    path.write_bytes(path.read_bytes().replace(schema, swapped))
    assert loaded(tmp_path, {"path": path.name}, XY | {"time": "at"}).rows.height == 5
    admit_all_types()
    (chunk,) = frame_table("sales", pl.scan_parquet(path), "Parquet").chunks([2])
    assert chunk["2"][0].endswith(f"T{clock}{zone}")
    assert datetime.fromisoformat(chunk["2"][0]) == instants[0]
