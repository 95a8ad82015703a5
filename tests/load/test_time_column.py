"""A time column makes sense as a whole: its labels, its century, its clock and its far-off values."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import polars as pl
import pytest

from fitsheet.errors import ConfigError, DataError
from fitsheet.load.cells.dates import to_moments
from loading import loaded, text

TREND = {"y": "y", "x": "t", "time": "t"}
LONDON = ZoneInfo("Europe/London")
THROUGH_SQL = pytest.mark.parametrize(
    "sql", [{}, {"where": "y >= 0"}, {"query": "FROM data"}], ids=["plain", "where", "query"]
)


def series(labels, name="t"):
    return text(f"{name};y", [f"{label};{index}" for index, label in enumerate(labels)])


def months(count, year=2021):
    return [date(year + at // 12, at % 12 + 1, 1) for at in range(count)]


def times(result):
    return to_moments(result.rows["time_value"]).dt.round("1ms").to_list()


def days(result):
    return [moment.date() for moment in times(result)]


def hours(start, count):
    return [start + timedelta(hours=hour) for hour in range(count)]


@pytest.mark.parametrize(
    "form",
    [
        "{0}-{3:02}",
        "{0}/{3:02}",
        "{0}–{1}",
        "{0}/{1}",
        "{0}{3:02}",
        "{0}{1}",
        "{2:02}/{3:02}",
        "FY{2:02}",
        "FY {0}",
        "FY'{2:02}",
        "FY {0}-{3:02}",
        "FY{2:02}/{3:02}",
        "{0} FY",
        "SY{0}-{3:02}",
    ],
)
@pytest.mark.parametrize("years", [range(2000, 2011), range(1997, 2016)], ids=["like months", "across 2000"])
def test_fiscal_years_are_years(read, form, years):
    result = read(series(form.format(year, year + 1, year % 100, (year + 1) % 100) for year in years), TREND)
    assert (result.rows["time_value"].to_list(), result.dataset.study.kinds["t"]) == (list(years), "number")


def test_fiscal_years_in_sql_and_in_the_config(read):
    content = series(f"{year}-{year - 1999:02}" for year in range(2000, 2008))
    sections = {"exclude": {"rows": {"t": "2004-05"}, "reason": "strike"}, "predict": {"at": {"t": "2009-10"}}}
    result = read(content, TREND, sections, where="t >= '2003-04'", as_of="2006-07")
    assert (result.rows["time_value"].to_list(), result.dataset.points["x_0"].item()) == ([2003, 2005, 2006], 2009)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ((["2011-12"], ["2012-01"]), [15309, 15340]),
        ((["2010-11"], ["2011-12"]), [2010, 2011]),
        ((["202211", "202212"], ["202213"]), [19065, 19072, 19079]),
    ],
    ids=["months", "fiscal years", "weeks"],
)
def test_all_files_decide_what_a_label_means(tmp_path, files, expected):
    for index, labels in enumerate(files):
        (tmp_path / f"{index}.csv").write_text(series(labels))
    assert loaded(tmp_path, {"path": "*.csv"}, TREND).rows["time_value"].to_list() == expected


MONDAYS = [date(2020, 9, 7) + timedelta(weeks=week) for week in range(40)]


@pytest.mark.parametrize(
    "form", ["%G%V", "%G-%V", "%G.%V", "%G/%-V", "%G-W%V", "%G-W%V-1", "W%V %G", "%G wk %-V", "KW %V/%G"]
)
def test_weeks(read, form):
    assert days(read(series(day.strftime(form) for day in MONDAYS), TREND)) == MONDAYS


@THROUGH_SQL
def test_weeks_in_digits(read, sql):
    assert days(read(series(f"{day:%G.%V}" for day in MONDAYS), TREND, **sql)) == MONDAYS
    content = series(f"{day:%G%V}" for day in MONDAYS)
    assert days(read(content, TREND, **sql)) == MONDAYS
    assert days(read(content, TREND, date_format="%G%V", as_of="202101", **sql)) == MONDAYS[:18]


def test_the_name_tells_weeks_and_quarters_from_months(read, refusal):
    labels = ["202401", "202402", "202403"]
    for name, last in {"t": date(2024, 3, 1), "week": date(2024, 1, 15), "quarter": date(2024, 7, 1)}.items():
        assert days(read(series(labels, name), {"y": "y", "x": name, "time": name}))[-1] == last
    assert days(read(series(labels), TREND, date_format="%Y%U"))[0] == date(2024, 1, 7)
    assert "data.date_format: %Y%j" in refusal(series(["20249"] * 2 + ["2024999"] * 3), TREND, date_format="%Y%j")
    assert "date_format" in refusal(
        series(f"{year}{month:02}" for year in (2022, 2023) for month in range(1, 14)), TREND
    )
    assert "'202253'" in refusal(series(["202251", "202252", "202253"]), TREND)


@pytest.mark.parametrize(
    ("form", "parts"),
    [
        ("{}-H{}", 2),
        ("H{1} {0}", 2),
        ("{}S{}", 2),
        ("{1}H{0}", 2),
        ("{}-T{}", 4),
        ("{}{}", 4),
        ("{}.{}", 4),
        ("{}-{}", 4),
    ],
)
def test_halves_and_quarters(read, form, parts):
    labels = [form.format(year, part + 1) for year in (2021, 2022) for part in range(parts)]
    assert days(read(series(labels), TREND)) == months(24)[:: 12 // parts]


def test_dates_in_digits_are_never_fitted_as_numbers(read, refusal):
    written = [f"{day:%Y%m%d}" for day in months(12)]
    assert days(read(series([*written, "99991231"]), TREND)) == months(12)
    assert "line 14: t is '20211301'" in refusal(series([*written, "20211301"]), TREND)
    for pattern in ("%y%m%d", "%d%m%Y"):
        content = series(day.strftime(pattern) for day in MONDAYS)
        assert "data.date_format" in refusal(content, TREND)
        assert days(read(content, TREND, date_format=pattern)) == MONDAYS
    assert read(series(range(200_000, 200_200)), TREND).dataset.study.kinds["t"] == "number"


def test_a_month_and_two_digits_may_be_days(read, refusal):
    march = series(f"Mar-{day:02}" for day in range(1, 26))
    assert 'data.date_format: "%b-%y"' in refusal(march, TREND)
    assert "no year" in refusal(series(f"{day:%b-%d}" for day in MONDAYS), TREND)
    assert days(read(march, TREND, date_format="%b-%y"))[-1] == date(2025, 3, 1)
    assert days(read(march, TREND, query="SELECT t || '-2024' AS t, y FROM data"))[-1] == date(2024, 3, 25)
    for count in (7, 12, 13, 280):
        assert days(read(series(f"{day:%b-%y}" for day in months(count, 2001)), TREND)) == months(count, 2001)


@pytest.mark.parametrize(("first", "count"), [(1946, 360), (1935, 150), (1925, 1150), (1995, 120)])
def test_two_digit_years_stay_together_and_in_the_past(read, first, count):
    expected = months(count, first)
    assert days(read(series(f"{day:%d %b %y}" for day in expected), TREND)) == expected
    assert days(read(series(f"{day:%m/%d/%y}" for day in expected), TREND, date_format="%m/%d/%y")) == expected


def test_the_regular_series_settles_day_and_month(read, refusal):
    assert days(read(series(f"{day:%m/%d/%Y}" for day in months(24)), TREND)) == months(24)
    assert days(read(series(f"{day:%d/%m/%Y}" for day in months(24)), TREND)) == months(24)
    assert "data.date_format" in refusal(series(f"{day:%m/%d/%Y}" for day in months(12)), TREND)


@pytest.mark.parametrize(
    "labels",
    [
        ["2023-11", "2023-12", "2023"],
        ["2021", "2022", "2023", "2023 Q1"],
        ["2023 JAN", "2023 FEB", "2023 Q1"],
        ["202311", "202312", "2023"],
        ["2023M11", "2023M12", "2023M13"],
        ["2023-01-30", "2023-01-31", "2023-W05"],
        ["2023-H1", "2023-Q3"],
    ],
)
def test_periods_of_mixed_length_are_refused(refusal, labels):
    message = refusal(series(labels), TREND)
    assert "mixes periods of different length" in message
    assert f"{labels[-1]!r}, at sales.csv, line {len(labels) + 1}" in message


def test_mixed_periods_over_files_and_after_where(read, tmp_path):
    assert days(read(series(["2021-01", "2021-02", "2021-Q1"]), TREND, where="t NOT LIKE '%Q%'")) == months(2)
    (tmp_path / "sales.csv").write_text(series(["2021-01", "2021-02"]))
    (tmp_path / "quarters.csv").write_text(series(["2021-Q1"]))
    with pytest.raises(DataError, match=r"a quarter .* and a month"):
        loaded(tmp_path, {"path": "*.csv"}, TREND)


def from_every_source(folder, instants, **data):
    """The same instants as text, in Parquet, in frames and in a database."""
    zone = str(instants[0].tzinfo)
    frame = pl.DataFrame({"t": pl.Series(instants).dt.convert_time_zone(zone), "y": range(len(instants))})
    (folder / "d.csv").write_text(series(instant.isoformat() for instant in instants))
    frame.write_parquet(folder / "d.parquet")
    results = [loaded(folder, {"path": name, **data}, TREND) for name in ("d.csv", "d.parquet")]
    frames = [frame, pd.DataFrame({"t": instants, "y": range(len(instants))})]
    results += [loaded(folder, data, TREND, frame) for frame in frames]
    if "timezone" in data and "query" not in data:
        with duckdb.connect(folder / "d.duckdb") as database:
            database.execute("CREATE TABLE d AS FROM read_parquet(?)", [str(folder / "d.parquet")])
        results.append(loaded(folder, {"database": "d.duckdb", "query": "FROM d", **data}, TREND))
    return results


@THROUGH_SQL
def test_local_month_starts(tmp_path, sql):
    local = [datetime(day.year, day.month, 1, tzinfo=LONDON) for day in months(14)]
    in_utc = [start.astimezone(UTC) for start in local]
    named = from_every_source(tmp_path, in_utc, timezone="Europe/London", **sql)
    for result in (*named, *from_every_source(tmp_path, local, **sql)):
        assert (days(result), result.dataset.study.kinds["t"]) == (months(14), "date")


@pytest.mark.parametrize("zone", ["Europe/London", "America/Chicago", "Asia/Tokyo", "Asia/Kolkata"])
def test_local_midnights_in_utc_need_their_zone(read, refusal, zone):
    starts = [datetime(day.year, day.month, 1, tzinfo=ZoneInfo(zone)).astimezone(UTC) for day in months(14)]
    content = series(f"{start:%Y-%m-%dT%H:%MZ}" for start in starts)
    assert "data.timezone" in refusal(content, TREND)
    assert days(read(content, TREND, timezone=zone)) == months(14)


@pytest.mark.parametrize(
    ("start", "sql"),
    [(datetime(2024, 3, 29), {}), *((datetime(2024, 10, 25), sql) for sql in ({}, {"query": "FROM data"}))],
    ids=["spring", "autumn", "autumn through SQL"],
)
def test_a_clock_change_neither_merges_nor_skips_an_hour(tmp_path, start, sql):
    instants = [hour.astimezone(LONDON) for hour in hours(start.replace(tzinfo=UTC), 96)]
    results = from_every_source(tmp_path, instants, timezone="Europe/London", **sql)
    if "query" not in sql:
        results += from_every_source(tmp_path, instants, **sql)
    assert [times(result) for result in results] == [hours(start, 96)] * len(results)
    assert results[0].dataset.ledger.readings["t"] == "timestamp, at UTC throughout"


def test_opening_hours_keep_to_the_local_clock(read):
    local = [datetime(2024, 10, day, hour) for day in range(24, 31) for hour in range(9, 17)]
    content = series(moment.replace(tzinfo=LONDON).astimezone(UTC).isoformat() for moment in local)
    assert times(read(content, TREND, timezone="Europe/London")) == local


def test_mixed_offsets_share_one_clock(read, refusal):
    instants = hours(datetime(2024, 3, 1, tzinfo=UTC), 8)
    content = series([*instants[:4], *(hour.astimezone(ZoneInfo("America/Denver")) for hour in instants[4:])])
    assert times(read(content, TREND)) == hours(datetime(2024, 2, 29, 17), 8)
    assert times(read(content, TREND, timezone="Asia/Kolkata")) == hours(datetime(2024, 3, 1, 5, 30), 8)
    assert times(read(content, TREND, date_format="%Y-%m-%d %H:%M:%S%:z", timezone="UTC"))[-1] == datetime(
        2024, 3, 1, 7
    )
    assert "data.timezone" in refusal(content, TREND, query="FROM data")


def test_sql_counts_days_in_the_zone(read):
    content = series(hours(datetime(2024, 10, 25, 23, tzinfo=UTC), 73))
    query = "SELECT t::DATE AS t, count(*) AS y FROM data GROUP BY 1 ORDER BY 1"
    assert read(content, TREND, timezone="Europe/London", query=query).rows["y_value"].to_list() == [24, 25, 24]


@pytest.mark.parametrize("name", ["London", "+02:00", ""])
def test_a_zone_must_exist(read, name):
    with pytest.raises(ConfigError, match="not a time zone"):
        read(series(months(3)), TREND, timezone=name or "Europe/Lundon")


@THROUGH_SQL
@pytest.mark.parametrize("cell", ["9999-12-31", "9999-12-31T23:59:59Z", "infinity", "-infinity", "0001-01-01"])
def test_an_open_ended_date_is_no_time(read, cell, sql):
    result = read(series([*months(6), cell]), TREND, window="3 months", **sql)
    assert (days(result), result.dataset.study.kinds["t"]) == (months(6)[3:], "date")


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
def test_infinity_from_a_database(read, kind):
    query = f"SELECT t::{kind} AS t, 1 AS y FROM (VALUES ('2021-01-01'), ('infinity'), ('-infinity')) AS d(t)"
    result = read(series(months(1)), TREND, query=query, timezone="Europe/Paris")
    assert (days(result), result.dropped) == (months(1), {"t is open-ended, as 9999-12-31 is": 2})


def test_an_open_end_is_later_than_any_date_to_sql(read):
    content = text("until,x,y", "2020-01-01,1,1", "infinity,2,2", "9999-12-31,3,3")
    assert read(content, {"y": "y", "x": "x"}, where="until > '2024-01-01'").rows["x_0"].to_list() == [2, 3]


@pytest.mark.parametrize("strays", [["2062-01-01"], ["1923-05-01"], ["1970-01-01"] * 5, ["2099-12-31", "2203-01-01"]])
def test_a_far_off_date_is_refused_with_settings_that_work(read, refusal, strays):
    content = series([*months(36), *strays])
    message = refusal(content, TREND)
    assert f"line 38: t is {strays[0]}, far from its other values, which run from 2021-01-01 to 2023-12-01" in message
    assert f"If it is right, say so with data.genuine: [{strays[0]}]" in message
    assert days(read(content, TREND, missing=strays)) == months(36)
    assert read(content, TREND, genuine=strays).rows.height == 36 + len(strays)


def test_a_late_slip_does_not_move_the_window(read, refusal):
    content = series(["1923-01-01", *months(36), "2062-01-01"])
    assert "2062-01-01" in refusal(content, TREND, window="24 months")
    excluded = {"exclude": {"rows": {"t": "2062-01-01"}, "reason": "typo"}}
    assert days(read(content, TREND, excluded, window="24 months")) == months(36)[12:]
    assert days(read(content, TREND, as_of="2023-12", window="24 months")) == months(36)[12:]
    assert "t is 999" in refusal(series([*range(36), 999]), TREND, window="12")
    assert "t is 2202" in refusal(series([*range(2010, 2022), 2202]), TREND, window="5 years")


def test_a_slip_into_the_future_shows_in_a_long_series(refusal):
    this_year = date.today().year
    assert "far from" in refusal(series([*months(360, this_year - 30), date(this_year + 2, 1, 1)]), TREND)


@pytest.mark.parametrize(
    "labels",
    [
        [1500, 1600, 1700, 1820, 1870, 1913, 1950, 1973, 2000],
        [1950, *range(1960, 2020)],
        [*months(24, 2015), *months(24, 2021)],
        [*months(24), date(2023, 7, 1)],
        [1, 2, 3, 4, 5, 6, 48],
        [1990, 2000, *range(2014, 2024)],
        [1987, *range(2015, 2024)] * 4,
        [date(2017, 3, 1), *months(12)] * 4,
        [*months(3, 2015), *months(36)],
        [1000, 1010, 1020, 1030, 1040, 1050, 2000],
        range(200_000, 210_000, 500),
    ],
)
def test_honest_gaps_are_kept(read, labels):
    assert read(series(labels), TREND).rows.height == len(labels)


def test_a_window_in_years_needs_a_column_of_years(read, refusal):
    for name in ("years_open", "FiscalYear"):
        assert read(series(range(9), name), {"y": "y", "x": name, "time": name}, window="3 years").rows.height == 3
    model = {"y": "y", "x": "yearly_step", "time": "yearly_step"}
    assert "bare number" in refusal(series(range(9), "yearly_step"), model, window="3 years")


@pytest.mark.parametrize("form", ["FY{0:02}", "FY {0:02}/{1:02}"])
@pytest.mark.parametrize("years", [range(1946, 1976), range(1935, 1949), range(1990, 2020)])
def test_two_digit_fiscal_years_stay_together_and_in_the_past(read, form, years):
    content = series(form.format(year % 100, (year + 1) % 100) for year in years)
    assert read(content, TREND).rows["time_value"].to_list() == list(years)
    assert read(content, TREND, where="y IS NOT NULL").rows["time_value"].to_list() == list(years)


@pytest.mark.parametrize(
    "labels",
    [
        [1900, *range(2015, 2024)] * 4,
        [date(1970, 1, 1), *months(12, 2010)] * 4,
        [date(2012, 3, 1), *months(12) * 4],
        [1987, *range(2015, 2024)],
    ],
)
def test_a_placeholder_or_a_lone_early_time_is_no_baseline(refusal, labels):
    assert f"t is {labels[0]}, far from" in refusal(series(labels), TREND)
