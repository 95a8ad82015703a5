"""A column's meaning is decided once, on all the evidence."""

import math
from datetime import date, time, timedelta

import pandas as pd
import polars as pl
import pytest

from fitsheet.errors import DataError
from loading import loaded, text

XY = {"y": "y", "x": "x"}
SHIPPED = text("shipped,cost,x,y", "30/12/2023,9,1,1", "15/01/2024,10,2,2", "02/02/2024,200,3,3", "TBD,ask,4,4")
ORDINARY = [round(120 + 20 * math.sin(at), 1) for at in range(30)]


def column(*cells):
    return text("x;y", [f"{cell};{index}" for index, cell in enumerate(cells)])


def files(folder, *contents, model=XY, **data):
    for index, content in enumerate(contents):
        if isinstance(content, str):
            (folder / f"part{index}.csv").write_text(content)
        else:
            content.write_parquet(folder / f"part{index}.parquet")
    return loaded(folder, {"path": "part*", **data}, model)


@pytest.mark.parametrize(
    ("sql", "xs"),
    [
        ({"where": "shipped >= '2024-01-01'"}, [2, 3]),
        ({"where": "shipped <> 'TBD' AND shipped BETWEEN '2024-01-01' AND '2024-01-31'"}, None),
        ({"where": "shipped = '2024-01-15'"}, [2]),
        ({"query": "SELECT max(cost) AS x, 1 AS y FROM data"}, [200]),
        ({"query": "SELECT max(c) AS x, 1 AS y FROM (SELECT b AS c FROM (SELECT trim(cost) AS b FROM data))"}, None),
        ({"query": "SELECT arg_max(x, shipped) AS x, 1 AS y FROM data"}, [3]),
        ({"query": "FROM data ORDER BY cost DESC LIMIT 1"}, [3]),
        ({"query": "FROM data QUALIFY row_number() OVER (ORDER BY shipped) = 1"}, [1]),
        ({"query": 'SELECT x, "1" AS y FROM (PIVOT data ON y IN (1) USING max(cost) GROUP BY x) WHERE x = 1'}, [1]),
    ],
)
def test_a_stray_word_never_makes_sql_compare_values_as_text(read, refusal, sql, xs):
    message = refusal(SHIPPED, XY, **sql)
    assert all(part in message for part in ("as text", "data.missing", "line 5"))
    assert "'TBD'" in message or "'ask'" in message
    if xs:
        assert read(SHIPPED, XY, missing=["TBD", "ask"], **sql).rows["x_0"].to_list() == xs


@pytest.mark.parametrize(
    "sql",
    [
        {"where": "shipped <> 'TBD'"},
        {"where": "try_cast(cost AS INT) > 0"},
        {"where": "cost::VARCHAR < 'a'"},
        {"query": "FROM data WHERE length(shipped) > 3 ORDER BY shipped"},
    ],
)
def test_sql_may_treat_such_a_column_as_text(read, sql):
    assert sorted(read(SHIPPED, XY, **sql).rows["x_0"]) == [1, 2, 3]


def test_text_that_sorts_rightly_may_be_compared(read, refusal):
    content = text("zip,name,month,x,y", "01234,Ann,Jan 2024,1,1", "20001,Bob,Feb 2024,2,2")
    assert read(content, XY, where="zip > '1' AND name > 'B'").rows["x_0"].to_list() == [2]
    assert read(text("age,x,y", "18-24,1,1", "25-34,2,2"), XY, where="age > '20'").rows["x_0"].to_list() == [2]
    assert "'Feb 2024' comes before 'Jan 2024'" in refusal(content, XY | {"by": "month"}, where="month > '2024-01-15'")


def test_a_stray_word_in_another_file(tmp_path):
    typed = pl.DataFrame({"cost": [9, 10], "x": [1, 2], "y": [1, 2]})
    with pytest.raises(DataError, match="'ask'"):
        files(tmp_path, typed, text("cost,x,y", "ask,3,3"), query="SELECT max(cost) AS x, 1 AS y FROM data")


@pytest.mark.parametrize("sql", [{}, {"query": "FROM data"}], ids=["plain", "query"])
@pytest.mark.parametrize("other", [column("0.13"), pl.DataFrame({"x": [0.13], "y": [1]})], ids=["text", "typed"])
def test_percent_signs_in_one_file_only(tmp_path, other, sql):
    with pytest.raises(DataError, match=r"percent \(%\) in part0.csv but a plain number \(0.13\) in part1"):
        files(tmp_path, column("12%"), other, **sql)


def test_percentages_are_handed_on(tmp_path):
    result = files(tmp_path, column("12%"), text("x,y", "(percent),kg", "13,1", "14,2"), column("0"))
    assert (result.rows["x_0"].to_list(), result.dataset.study.percentages) == ([12, 13, 14, 0], {"x"})


def test_units_rows_must_agree(tmp_path):
    def stating(unit, first=1):
        return text("x,y", [f"units,{unit}"] if unit else [], [f"{x},{3 * x}" for x in range(first, first + 3)])

    for one, other in (("$", "$000"), ("kg", "lb"), ("EUR million", "")):
        with pytest.raises(DataError, match=r"y is in '.*' in part0.csv but .* in part1.csv"):
            files(tmp_path, stating(one), stating(other, 5))
    for one, other in (("$'000", "($000)"), ("kg", "")):
        assert files(tmp_path, stating(one), stating(other, 5)).rows.height == 6


def test_unused_columns_show_how_the_file_is_written(read):
    assert read(text("x,y,change", '112.253,1,"1,5%"', '7.100,2,"0,25%"'), XY).rows["x_0"].to_list() == [112253, 7100]
    assert read(text("x;y;rate", "112.253;1;0.5"), XY).rows["x_0"].item() == 112.253
    assert read(text("x,y,sizes", '112.253,1,"1,5"', '7.100,2,"1,2,3"'), XY).rows["x_0"][0] == 112.253
    assert read(text("x,y,due", "02/01/1970,1,01/31/1970"), XY).rows["x_0"].item() == 31


def test_durations_are_seconds(read, tmp_path):
    forms = {"0:04:34": 274, "36:15:00": 130500, "-0:00:01.5": -1.5, "59:30": 3570, "1 day, 0:00:01": 86401}
    forms |= {"PT1H30M": 5400}
    for sql in ({}, {"where": "y >= 0"}):
        result = read(column(*forms), XY, {"predict": {"at": {"x": "0:05:00"}}}, **sql)
        assert (result.rows["x_0"].to_list(), result.dataset.points["x_0"].item()) == (list(forms.values()), 300)
    assert "seconds" in result.dataset.ledger.readings["x"]
    typed = {"x": [timedelta(minutes=2)], "y": [1]}
    for frame in (pl.DataFrame(typed), pd.DataFrame(typed), pl.DataFrame(typed | {"x": [time(0, 2)]})):
        for data in (None, {"where": "y > 0"}):
            assert loaded(tmp_path, data, XY, frame).rows["x_0"].item() == 120
    (tmp_path / "mixed").mkdir()
    assert files(tmp_path / "mixed", column("0:04:34"), pl.DataFrame(typed)).rows["x_0"].to_list() == [274, 120]
    with pytest.raises(DataError, match="x is"):
        files(tmp_path / "mixed", where="y >= 0")
    with pytest.raises(DataError, match=r"durations in part0.csv but numbers"):
        files(tmp_path, column("0:04:34"), column("4.5"))


def test_footnote_marks_after_numbers(read, refusal):
    result = read(column("125 b", "1,200.5 ep", "7 (p)", "8[r]", "9*", "10 E", ": c", "11"), XY)
    assert result.rows["x_0"].to_list() == [125, 1200.5, 7, 8, 9, 10, 11]
    assert "footnote" in result.dataset.ledger.readings["x"]
    for cell in ("5 m", "5 k", "5 feb", "$1.2 b"):
        assert repr(cell) in refusal(column("1", "2", cell), XY)


@pytest.mark.parametrize("sql", [{}, {"query": "SELECT x + 0 AS x, y FROM data"}], ids=["plain", "query"])
def test_declared_codes_in_single_precision(tmp_path, sql):
    single = pl.Series([-999.9, -99999999, -1, 1e20, 2.5], dtype=pl.Float32)
    frame = pl.DataFrame({"x": single, "y": range(5)})
    missing = ["-999.9", "-99999999", "-1", "1e20"]
    assert loaded(tmp_path, {"missing": missing, **sql}, XY, frame).rows["x_0"].to_list() == [2.5]
    result = files(tmp_path, column("-999.900024", "-1.0", "-100000000"), missing=missing, **sql)
    assert result.rows["x_0"].to_list() == [-100000000]


def test_a_declared_date_is_missing_however_it_is_stored(read, tmp_path):
    frame = pl.DataFrame({"x": [date(1900, 1, 1), date(1970, 1, 2)], "y": [1, 2]})
    assert loaded(tmp_path, {"missing": "1900-01-01"}, XY, frame).rows["x_0"].to_list() == [1]
    assert read(column("1 Jan 1900", "2 Jan 1970"), XY, missing="1900-01-01").rows["x_0"].to_list() == [1]


@pytest.mark.parametrize("code", ["-9999", "9999", "-99.99", "999.9", "-1", "-9", "-32768", "99999999", "1e+20"])
@pytest.mark.parametrize("model", [XY, {"y": "x", "x": "y"}], ids=["x", "y"])
def test_an_undeclared_code_is_refused_with_settings_that_work(read, refusal, code, model):
    content = column(*ORDINARY, code, code)
    message = refusal(content, model)
    assert f"line 32: x is {code} in 2 rows, far from its other values, which run from 100 to 139.8" in message
    assert f"data.missing: [{code}]" in message
    assert read(content, model, missing=code).rows.height == 30
    assert read(content, model, genuine=code).rows.height == 32
    assert read(content, model, where="x BETWEEN 0 AND 200").rows.height == 30


def test_a_query_does_not_average_a_code_away(read, refusal):
    content = column(*ORDINARY, -999, -999)
    query = "SELECT avg(x) AS x, y // 100 AS y FROM data {} GROUP BY ALL"
    assert "line 32: x is -999 in 2 rows" in refusal(content, XY, query=query.format(""))
    for data in ({"query": query.format("WHERE x > 0")}, {"query": query.format(""), "missing": "-999"}):
        assert read(content, XY, **data).rows["x_0"].item() == pytest.approx(sum(ORDINARY) / 30)


def test_codes_that_hide(refusal, tmp_path):
    assert "-999 in 1 row" in refusal(column(*ORDINARY, -999), XY)
    assert "-999 in 2 rows" in refusal(column(*range(0, 90_000, 3000), -999, -999), XY)
    assert "-9999 in 2 rows" in refusal(column(*range(-500, 20_000, 700), -9999, -9999), XY)
    assert "-9 in 2 rows" in refusal(column(0, 1, 1, 0, -9, -9), XY)
    assert "99 in 2 rows" in refusal(column(1, 2, 3, 4, 5, 98, 98, 99, 99), XY)
    frame = pl.DataFrame({"x": pl.Series([*ORDINARY, -999.9, -999.9], dtype=pl.Float32), "y": 1})
    with pytest.raises(DataError, match=r"data.missing: \[-999.9\]"):
        loaded(tmp_path, None, XY, frame)


@pytest.mark.parametrize(
    "cells",
    [
        [*ORDINARY, 0, 0, 0],
        [*ORDINARY, 500, 500, 500],
        [*ORDINARY, 9999],
        [*range(18, 80), 99, 99],
        [*range(0, 990, 30), 999, 999],
        [-1, -1, 0, 1, 2, 3, 4],
        [-1, -1, 1, 1],
        [*range(-900, 900, 70), -999, -999],
        [999, 999, *range(1005, 1010)],
        [19, 29, 49, 79, 149, 999, 999],
        [1e19, 3e20, 5e21, 7e22, 2e23, 4e24, 4e24],
    ],
    ids=["zeros", "cap", "outlier", "age", "top code", "-1", "levels", "losses", "pressure", "prices", "stars"],
)
def test_honest_piles_are_fitted(read, cells):
    assert read(column(*cells), XY).rows["x_0"].to_list() == cells


@pytest.mark.parametrize(
    ("code", "near", "far"),
    [
        (-1, range(3, 60), range(5, 60)),
        (-999, range(-700, 900, 50), range(-600, 900, 50)),
        (-999, range(-600, 1400, 50), range(-600, 900, 50)),
        (99, range(1, 28), range(1, 24)),
        (999, range(-400, 600, 20), range(-200, 560, 20)),
        (999, range(700, 720), range(620, 640)),
    ],
)
def test_a_code_is_refused_only_if_it_lies_far_from_the_rest(read, refusal, code, near, far):
    assert read(column(*near, code, code), XY).rows.height == len(near) + 2
    assert f"x is {code} in 2 rows" in refusal(column(*far, code, code), XY)


def test_a_large_share_of_unusable_rows_needs_attention(read):
    assert (
        "3 of 10 rows (30%) cannot be used: x is missing (3 rows)" in read(column(*range(7), *["NA"] * 3), XY).warnings
    )
    assert not read(column(*range(9), "NA"), XY, where="y > 1").warnings


def test_a_currency_may_be_its_code_in_one_units_row_and_its_sign_in_another(tmp_path):
    (tmp_path / "a.csv").write_text(text("x,y", "kg,EUR", "1,2", "3,5"))
    (tmp_path / "b.csv").write_text(text("x,y", "kg,€", "4,7", "6,9"))
    assert loaded(tmp_path, {"path": "*.csv"}, {"y": "y", "x": "x"}).rows.height == 4
