from collections import Counter

import polars as pl
import pytest

from fitsheet.errors import ConfigError
from fitsheet.load.rows import observations
from loading import FRAME, MODEL, ROWS, lines, loaded, text

HEADER, *BODY = lines()
CLEAN = text(HEADER, BODY)
XY = {"y": "y", "x": "x"}
BY = XY | {"by": "g"}


def labelled(*labels):
    return text("g,x,y", [f"{label},{index + 1},{7 + index * 3}" for index, label in enumerate(labels)])


def total(label, rows, day=""):
    return f"{day},{label},{sum(row[2] for row in rows)},{sum(row[3] for row in rows)}"


def test_rows_keep_their_numbers_and_every_row_has_one_reason(read):
    result = read(text("x,y", "1,1", "2,2", ",3", ",", "5,0", "6,6", "inf,-1"), XY | {"log": "y"})
    assert result.rows["row"].to_list() == [1, 2, 6]
    assert result.dropped == {"x is missing": 1, "y is missing": 1, "y is not positive, so it has no logarithm": 2}


def test_a_group_with_no_usable_row_is_still_a_group(read):
    assert read(text("g,x,y", "first,,", "a,1,2", "b,NA,NA", "last,,"), BY).groups == {
        "a": 1,
        "b": 0,
        "first": 0,
        "last": 0,
    }


def test_no_usable_row_is_refused_with_the_reasons(refusal):
    assert "x is missing (2 rows)" in refusal(text("x,y", ",1", ",2"), XY)


def test_labels_stay_as_typed_in_natural_order(read):
    labels = ["1.1", "1.10", "007", "07", "7", "10", "NA", "NO", "no", "None", "Store #2", "Store #10"]
    assert list(read(labelled(*reversed(labels)), BY).groups) == labels


def test_spellings_of_one_name_are_merged_openly(read):
    content = labelled("New York", "new  york", " New York ", "New York.", "Ko\u0308ln", "Köln", "aB3", "Ab3", "")
    result = read(content, BY)
    assert result.groups == {"Ab3": 1, "aB3": 1, "Köln": 2, "New York": 4, "(blank)": 1}
    assert all(part in result.warnings for part in ("'new  york' (1 row)", "taken as one", "kept apart", "g is empty"))
    assert read(content, BY, labels="exact").groups["New York"] == 2


def test_several_by_columns(read):
    labels = read(
        text("g,h,x,y", "a,b c,1,1", "a b,c,1,1", "a,,1,1", "a,b c,2,2"), XY | {"by": ["g", "h"]}
    ).dataset.labels
    assert labels.select("by_0", "by_1", "n").rows() == [("a", "b c", 2), ("a", "(blank)", 1), ("a b", "c", 1)]


def test_repeated_ids_need_attention(read):
    result = read(labelled("a", "b", "a "), XY | {"id": "g"})
    assert result.rows["row_label"].to_list() == ["a", "b", "a"]
    assert "g repeats an earlier value in 1 row, first at sales.csv, line 4" in result.warnings


TOTALS = {
    "closing": [*BODY, total("Total", ROWS)],
    "closing, in the date column": [*BODY, total("", ROWS, "Grand total")],
    "closing, with no label": [*BODY, total("", ROWS)],
    "closing, with an average": [*BODY, total("Total", ROWS), ",Average,1,2", "", "Source: Finance"],
    "closing, under any name": [*BODY, total("All regions", ROWS, "2024-12-31")],
    "on top": [total("Total", ROWS), *BODY],
    "subtotals": [
        *(line for at in (0, 4, 8) for line in (*BODY[at : at + 4], total(f"{ROWS[at][1]} Total", ROWS[at : at + 4]))),
        total("Grand Total", ROWS),
    ],
}


@pytest.mark.parametrize("form", TOTALS)
@pytest.mark.parametrize("sql", [{}, {"query": "FROM data"}, {"where": "sales > 0"}], ids=["plain", "query", "where"])
def test_totals_are_left_out_and_noted(read, form, sql):
    result = read(text(HEADER, TOTALS[form]), **sql)
    assert (result.table, len(result.groups)) == (ROWS, 3)
    assert "Left out as totals" in result.notes


def test_names_that_only_sound_like_totals_are_kept(read):
    assert read(labelled("Shell", "Total", "BP", "Total Recall"), XY).rows.height == 4
    assert read(text("x,y", [f"{2**n},{3 * 2**n}" for n in range(12)]), XY).rows.height == 12
    result = read(labelled(*["Shell", "Total"] * 3), BY)
    assert result.groups == {"Shell": 3, "Total": 3}
    assert "looks like a total" in result.warnings


def test_sql_that_asks_for_totals_gets_them(read):
    content = text("sex,x,y", "Male,1,2", "Female,2,3", "Total,3,5", "Male,2,2", "Female,2,4", "Total,4,6")
    assert read(content, XY).rows["y_value"].to_list() == [2, 3, 2, 4]
    assert read(content, XY, where="sex = 'Total'").rows["y_value"].to_list() == [5, 6]


@pytest.mark.parametrize(
    ("settings", "months"),
    [
        ({"window": "2 months"}, [3, 4]),
        ({"as_of": "2024-02-15"}, [1, 2]),
        ({"as_of": "2024-03"}, [1, 2, 3]),
        ({"as_of": "2024-03-31", "window": "the last 1 month"}, [3]),
    ],
)
def test_window_and_as_of(read, settings, months):
    result = read(CLEAN, **settings)
    assert result.table == [row for row in ROWS if row[0].month in months]
    assert result.dataset.ledger.dropped.filter("deliberate")["rows"].sum() == 12 - 3 * len(months)


def test_windows_over_month_ends_times_of_day_and_years(read, refusal):
    timed = XY | {"time": "x"}
    ends = text("x,y", "2023-12-31,1", "2024-01-31,2", "2024-02-29,3")
    assert read(ends, timed, window="1 month").rows["y_value"].to_list() == [3]
    hours = text("x,y", "2024-01-01 23:59,1", "2024-01-02 00:00,2")
    assert read(hours, timed, as_of="2024-01-01").rows["y_value"].to_list() == [1]
    years = text("x,y", [f"{year},1" for year in range(2015, 2025)])
    result = read(years, timed, window="3 years", as_of="2020-06-30")
    assert (result.dataset.time_range, result.dataset.as_of) == ((2018, 2020), 2020)
    assert "data.window" in refusal(years, timed, window="3 months")
    assert "data.as_of" in refusal(ends, timed, as_of="01/02/2024")


def test_exclude_and_acknowledge(read):
    sections = {
        "exclude": [
            {"rows": {"region": "north", "date": "2024-02"}, "reason": "strike"},
            {"rows": [{"region": "West"}, {"region": "East"}], "reason": "sold"},
        ],
        "acknowledge": {"rows": {"date": "2024-01-15"}, "note": "launch"},
    }
    result = read(CLEAN, sections=sections)
    assert result.dropped == {"excluded: strike": 1, "excluded: sold": 4}
    assert result.rows.drop_nulls("acknowledged").select("row", "acknowledged").rows() == [(1, "launch"), (5, "launch")]
    assert result.warnings == "In `exclude`, no row matches {region: East}."
    by_id = read(labelled("007", "7"), XY | {"id": "g"}, {"exclude": {"rows": {"g": "007"}, "reason": "test"}})
    assert by_id.rows["row_label"].to_list() == ["7"]


def test_points_come_from_the_config_and_a_plan(read, tmp_path):
    (tmp_path / "plan.csv").write_text(text("Plan", "Region;Ad spend", "north;1.500,5", "Mars;7"))
    at = [{"ad_spend": "$2,000.50"}, {"ad_spend": 3, "date": "1970-01-03"}]
    result = read(CLEAN, sections={"predict": {"at": at, "path": "plan.csv"}})
    points = result.dataset.points.join(result.dataset.labels.filter(label="North"), "group_id", "semi")
    assert points.select("point_number", "point_source", "x_0", "time_value").rows() == [
        (1, "at", 2000.5, None),
        (2, "at", 3, 2),
        (3, "path", 1500.5, None),
    ]
    assert result.dataset.points.height == 7
    assert "'Mars'" in result.warnings


def test_points_need_no_time(read):
    points = read(CLEAN, sections={"predict": {"at": {"ad_spend": 5}}}).dataset.points
    assert points.select("x_0", "time_value").unique().rows() == [(5, None)]


def test_a_date_as_x_gives_points_their_time(read):
    points = read(CLEAN, MODEL | {"x": "date"}, {"predict": {"at": {"date": "Feb 1970"}}}).dataset.points
    assert points.select("x_0", "time_value").row(0) == (31, 31)


def test_bad_points_are_refused(refusal, tmp_path):
    logged = MODEL | {"log": "ad_spend"}
    assert "predict.at[0].ad_spend: must be positive" in refusal(CLEAN, logged, {"predict": {"at": {"ad_spend": 0}}})
    assert "found 'lots'" in refusal(CLEAN, MODEL, {"predict": {"at": {"ad_spend": "lots"}}})
    for cell, fault in {"-1": "must be positive", "": "is missing"}.items():
        (tmp_path / "plan.csv").write_text(text("region,ad_spend", "West,5", f"North,{cell}"))
        assert f"plan.csv, line 3: the planned ad_spend {fault}" in refusal(
            CLEAN, logged, {"predict": {"path": "plan.csv"}}
        )


def test_season_needs_dates(tmp_path):
    with pytest.raises(ConfigError, match=r"model\.season: needs dates"):
        loaded(tmp_path, model=MODEL | {"season": "month"}, frame=FRAME.with_columns(pl.col("date").dt.month()))


@pytest.mark.usefixtures("small_pieces")
def test_groups_and_counts_hold_across_chunks(read, monkeypatch):
    monkeypatch.setattr(observations, "SMALLEST_BATCH", 1)
    numbers = [row * 7919 % (1 + row // 3) for row in range(6000)]  # New groups keep coming among the old.
    content = text("g,id,x,y", [f"g {n},{row % 5999},{n},{row % 10 or ''}" for row, n in enumerate(numbers)])
    result = read(content, BY | {"id": "id"})
    rows = result.rows.join(result.dataset.labels, "group_id")
    assert (rows["label"] == "g " + rows["x_0"].cast(pl.Int64).cast(pl.String)).all()
    usable = Counter(n for row, n in enumerate(numbers) if row % 10)
    assert result.groups == {f"g {n}": usable[n] for n in numbers}
    assert sorted(result.dataset.labels["group_id"]) == list(range(len(set(numbers))))
    assert result.dropped == {"y is missing": 600}
