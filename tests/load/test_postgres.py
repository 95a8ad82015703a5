"""Against a real PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from fitsheet.config import make_config
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.postgres import postgres_table
from fitsheet.load.workplace import workplace
from loading import ROWS, loaded
from serving import PASSWORD, free_port

pytestmark = pytest.mark.usefixtures("no_proxy_or_cloud_login")
XY = {"y": "y", "x": "x"}


@pytest.fixture(scope="module")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("needs PostgreSQL: apt-get install postgresql")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-D",
            "data",
            "-U",
            "ann",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            address = f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
            rows = ", ".join(str((str(day), *rest)) for day, *rest in ROWS)
            columns = "date date, region varchar(9), ad_spend numeric(9, 2), sales money, key uuid, tags int[]"
            run(
                "psql",
                address,
                "-c",
                f"CREATE TABLE sales ({columns}); CREATE SEQUENCE n; INSERT INTO sales VALUES {rows}",
            )
            run("psql", address, "-c", "CREATE DATABASE old ENCODING 'LATIN1' TEMPLATE template0")
            run("psql", address, "-c", "CREATE USER eve PASSWORD 'p#ss/w?rd@1%'; GRANT SELECT ON sales TO eve")
            yield address
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


def test_postgres_gives_the_same_table_without_its_password(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP", postgres)
    data = {"database": "${SHOP}", "query": "SELECT * FROM sales -- all of it"}
    result = loaded(tmp_path, data)
    assert result.table == ROWS
    assert PASSWORD not in repr((result.dataset.ledger, result.dataset.study, result.dataset.study.config.redacted()))
    joined = {"sources": {"shop": data}, "query": "FROM shop WHERE region = 'West'"}
    assert loaded(tmp_path, joined).table == ROWS[8:]


def test_postgres_gives_its_spare_labels_or_does_without(postgres, tmp_path):
    query = "SELECT ad_spend AS x, sales AS y, {} FROM sales"
    result = loaded(tmp_path, {"database": postgres, "query": query.format("region, tags")}, XY)
    assert [label.name for label in result.dataset.spare.labels] == ["region"]
    result = loaded(tmp_path, {"database": postgres, "query": query.format("region::int")}, XY)
    assert (result.rows.height, result.dataset.spare.is_unreadable) == (len(ROWS), True)


def test_postgres_faults_are_explained_without_the_password(postgres, tmp_path):
    faults = [
        (postgres.replace("ann:", "bob:"), "SELECT 1", DataError, "password authentication failed"),
        (postgres.replace("-sesame", "-sesame@/a"), "SELECT 1", DataError, "percent-encode"),
        (postgres, "SELECT * FROM absent", DataError, r'data\.query: .*"absent" does not exist'),
        (postgres, "SELECT *, nextval('n') FROM sales WHERE nextval('n') > 0", DataError, "read-only"),
        (postgres, "DELETE FROM sales RETURNING *", DataError, r"data\.query"),
        (f"postgresql://ann:{PASSWORD}@127.0.0.1:{free_port()}/a", "SELECT 1", SystemFaultError, "cannot connect"),
    ]
    for database, query, kind, words in faults:
        with pytest.raises(kind, match=words) as caught:
            loaded(tmp_path, {"database": database, "query": query})
        assert "sesame" not in str(caught.value)


def test_a_password_from_a_variable_may_hold_anything(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGIN", "p#ss/w?rd@1%")
    database = postgres.replace(f"ann:{PASSWORD}", "eve:${LOGIN}")
    assert loaded(tmp_path, {"database": database, "query": "TABLE sales"}).table == ROWS


def test_a_latin1_database(postgres, tmp_path):
    query = "SELECT 'K' || chr(246) || 'ln' AS \"Städte\", x, 2 * x AS y FROM generate_series(1, 5) AS x"
    data = {"database": postgres.removesuffix("postgres") + "old", "query": query}
    assert loaded(tmp_path, data, XY | {"by": "Städte"}).groups == {"Köln": 5}


@pytest.mark.parametrize(
    "ending",
    ["; -- all; it's so", ";\n/* done */;\n", " WHERE region <> ';--'", " WHERE region <> $$;--$$; --", " /* ; */"],
)
def test_a_query_may_end_in_a_semicolon_and_comments(postgres, tmp_path, ending):
    assert loaded(tmp_path, {"database": postgres, "query": f"SELECT * FROM sales{ending}"}).table == ROWS


def test_columns_of_any_type_do_no_harm(postgres, tmp_path):
    odd = "interval '3 days', ARRAY[interval '1 day'], timetz '10:00+05:30', point(1, 2), '{}'::jsonb, int4range(1, 2)"
    data = {"database": postgres, "query": f"SELECT *, {odd}, 'a'::bytea, ROW(1, 'a'), NULL FROM sales"}
    assert loaded(tmp_path, data).table == ROWS
    assert loaded(tmp_path, {"sources": {"shop": data}, "query": "FROM shop"}).table == ROWS


def test_a_repeated_name_does_not_shift_the_columns(postgres, tmp_path):
    data = {"database": postgres, "query": "SELECT 1 AS id, 2 AS id, 3 AS x, 4 AS y, 5 AS blank"}
    assert loaded(tmp_path, data, XY).rows.select("x_0", "y_value").rows() == [(3, 4)]


def test_long_numbers_stay_apart_as_labels(postgres, tmp_path):
    query = "SELECT 12345678901234567890.00 + x % 2 AS account, x * 1.125 AS x, 10.0 AS y FROM generate_series(1, 8) x"
    for where in (None, "x > 1.1"):
        result = loaded(tmp_path, {"database": postgres, "query": query, "where": where}, XY | {"by": "account"})
        assert result.groups == {"12345678901234567890": 4, "12345678901234567891": 4}
        assert result.rows.select("x_0", "y_value").row(0) == (1.125, 10)


def test_instants_and_intervals_keep_their_meaning(postgres, tmp_path):
    query = "SELECT timestamptz '2024-06-01 00:00+01', interval '1 day 2 hours', date 'infinity', NULL::date"
    with workplace(make_config({"model": XY}), tmp_path, 1 << 30, 1) as work:
        table = postgres_table(f"{postgres}?options=-cTimeZone%3DAsia/Tokyo", query, "data.query", work)
        instant, wait, end, nothing, _ = pl.concat(table.chunks(range(4))).row(0)
    assert (instant, wait) == (datetime(2024, 5, 31, 23, tzinfo=UTC), timedelta(hours=26))
    assert (end.year, nothing) == (9999, None)


def test_the_query_and_its_instants_are_read_in_the_configs_zone(postgres, tmp_path):
    query = (
        "SELECT at, extract(day FROM at) AS y FROM generate_series(1, 3) AS step,"
        " LATERAL (SELECT timestamptz '2024-05-31 23:00Z' + step * interval '24 hours' AS at) AS one"
    )
    data = {"database": postgres, "query": query, "timezone": "Europe/London"}
    rows = loaded(tmp_path, data, {"y": "y", "x": "at"}).rows
    assert rows["y_value"].to_list() == [2, 3, 4]
    assert rows["x_0"].to_list() == [(date(2024, 6, day) - date(1970, 1, 1)).days for day in (2, 3, 4)]


@pytest.mark.parametrize("row", [1, 30_000])
def test_a_lost_connection_is_a_fault_of_the_system(postgres, tmp_path, row):
    query = (
        f"SELECT x, CASE WHEN x = {row} THEN pg_terminate_backend(pg_backend_pid())::int + length(pg_sleep(5)::text)"
        " ELSE 1 END AS y FROM generate_series(1, 40000) AS x"
    )
    with pytest.raises(SystemFaultError, match="broke off"):
        loaded(tmp_path, {"database": postgres, "query": query}, XY)


def test_a_bad_value_amid_the_rows_is_a_fault_of_the_data(postgres, tmp_path):
    query = "SELECT x, 1 / (x - 30000) AS y FROM generate_series(1, 40000) AS x"
    with pytest.raises(DataError, match="division by zero"):
        loaded(tmp_path, {"database": postgres, "query": query}, XY)
