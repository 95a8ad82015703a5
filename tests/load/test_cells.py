from datetime import date, datetime

import polars as pl
import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from fitsheet.load.cells.dates import parse_dates, plain_dates, to_days, to_moments
from fitsheet.load.cells.numerals import parse_numbers, plain_numbers, tidy
from loading import ROWS, lines, text

XY = {"y": "y", "x": "x"}
LOCALES = {"point": ["en_US", "en_IN", "de_CH", "ja_JP"], "comma": ["de_DE", "fr_FR", "pt_BR", "sv_SE", "nl_NL"]}
PATTERNS = {
    "dmy": ["%d/%m/%Y %H:%M:%S", "%d.%m.%Y, %H:%M:%S", "%d-%b-%Y %I:%M:%S %p", "%a, %d %B %Y %H:%M:%S GMT"],
    "mdy": ["%m/%d/%Y %I:%M:%S%p", "%B %d, %Y %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000+02:00"],
}


def column(*cells, separator=";"):
    return text(f"x{separator}y", [f"{cell}{separator}{index}" for index, cell in enumerate(cells)])


@settings(max_examples=25)
@given(st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1, max_size=6), st.sampled_from(list(LOCALES)))
def test_numbers_written_by_babel_are_read_back(amounts, decimal):
    writers = [
        lambda amount, locale: format_decimal(amount, locale=locale),
        lambda amount, locale: format_currency(amount, "EUR", locale=locale),
        lambda amount, locale: format_currency(amount, "USD", locale=locale, format_type="accounting"),
    ]
    pairs = [(write(n, locale), float(n)) for n in amounts for locale in LOCALES[decimal] for write in writers]
    cells, expected = zip(*pairs, strict=True)
    assert list(zip(cells, parse_numbers(tidy(pl.Series(cells)), decimal), strict=True)) == pairs
    assert len(expected) > 1


@settings(max_examples=30)
@given(st.lists(st.text("0123456789.,-+eE ", max_size=7), min_size=30, max_size=30), st.sampled_from(list(LOCALES)))
def test_the_quick_way_never_disagrees_with_the_careful_one(cells, decimal):
    quick = plain_numbers(pl.Series(cells), decimal)
    careful = parse_numbers(tidy(pl.Series(cells)), decimal)
    assert all(one is None or one == other for one, other in zip(quick, careful, strict=True))


@settings(max_examples=20)
@given(st.lists(st.datetimes(datetime(1800, 1, 1), datetime(2140, 1, 1)), min_size=1), st.sampled_from(list(PATTERNS)))
def test_dates_written_by_strftime_are_read_back(moments, order):
    moments = [moment.replace(microsecond=0) for moment in moments]
    cells = pl.Series([moment.strftime(pattern) for pattern in PATTERNS[order] for moment in moments])
    days = parse_dates(cells, order)
    assert to_moments(days).dt.round("1ms").to_list() == moments * len(PATTERNS[order])
    assert days.head(len(moments)).to_list() == to_days(pl.Series(moments)).to_list()
    assert plain_dates(pl.Series(map(str, moments))).to_list() == days.head(len(moments)).to_list()


def test_number_forms(read):
    forms = {"$1,234.50": 1234.5, "($2.50)": -2.5, "3.5-": -3.5, "−4": -4, "1 200": 1200, "1'200.5": 1200.5}
    forms |= {"-.18": -0.18, "2.5E-11": 2.5e-11, "１２": 12, "'7": 7, '="8"': 8, " $ -  ": 0, "12,34,567": 1234567}
    assert read(column(*forms), XY).rows["x_0"].to_list() == list(forms.values())


@pytest.mark.parametrize("cell", ["1,23,4", "12 kg", "1.2.3", "10²", "<5", "5-7", "(5", "--5", "1 2", "1.5k"])
def test_near_numbers_are_refused(refusal, cell):
    assert f"line 4: x is {cell!r}" in refusal(column("1.5", "2.5", cell), XY)


def test_percentages_and_flags(read, refusal):
    assert read(column("12%", "0", "-3.5 %"), XY).rows["x_0"].to_list() == [12, 0, -3.5]
    assert "line 3: x is '0.5', but other cells are percentages" in refusal(column("12%", "0.5"), XY)
    assert read(column("TRUE", "false"), {"y": "x", "x": "y"}).rows["y_value"].to_list() == [1, 0]


def test_mixed_currencies_are_not_pooled(read, refusal):
    assert "x mixes $ and €" in refusal(column("$5", "6 €"), XY)
    assert "x mixes $ and €" in read(text("g;x;y", "a;$5;1", "b;6 €;2"), XY | {"by": "g"}).warnings
    assert read(column("5 EUR", "6 €"), XY).rows["x_0"].to_list() == [5, 6]


def test_each_group_has_one_currency_in_the_rows_that_are_used(read, refusal):
    content, model = text("g;t;x;y", "a;1;$5;1", "b;1;6 €;2", "b;2;$7;3", "b;3;USD 80;4"), XY | {"by": "g", "time": "t"}
    assert "line 4: x mixes € and $ within 'b'" in refusal(content, model)
    assert "x mixes $ and €" in refusal(content, XY, where="x < 10")
    assert read(content, model, where="x > 6.5").groups == {"b": 2}
    assert "x mixes several" in refusal(content, XY, query="SELECT * FROM data")
    assert read(content, XY, query="SELECT x * 1.1 AS x, y FROM data").rows.height == 4
    assert read(content, model, window="2").groups == {"b": 2}


def test_spellings_of_missing_are_counted(read):
    spellings = [
        "",
        "NA",
        "n/a",
        "#N/A",
        "null",
        "None",
        "-",
        "..",
        "***",
        "?",
        "NaN",
        "#DIV/0!",
        "\\N",
        "-999.0",
        "tbd",
    ]
    result = read(column("1", *spellings, "inf", "2"), XY, missing=["-999", "tbd"])
    assert result.dropped == {"x is missing": len(spellings), "x is not finite": 1}
    assert result.rows["row"].to_list() == [1, len(spellings) + 3]


def test_an_ambiguous_decimal_is_settled_by_evidence_or_refused(read, refusal):
    message = refusal(column("7", "1.200"), XY)
    assert all(part in message for part in ("line 3", "'1.200'", "1200 (data.decimal: comma)"))
    assert read(column("1.200"), XY, decimal="comma").rows["x_0"].item() == 1200
    assert read(text("x;y", "1.200;2,5"), XY).rows["x_0"].item() == 1200
    assert read(text("x;y", "1.200;2.5"), XY).rows["x_0"].item() == 1.2
    assert read(column("1.200", separator=","), XY).rows["x_0"].item() == 1.2
    assert read(column("$1,200"), XY).rows["x_0"].item() == 1200
    assert "no one decimal fits both" in refusal(column("1.5", "2,5"), XY)
    assert "data.decimal: comma" in refusal(column("1.5"), XY, decimal="comma")


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%-m/%-d/%Y", "%d-%b-%y", "%b %d, %Y", "%Y%m%d", "%Y-%m-%d 00:00:00"])
def test_date_spellings(read, pattern):
    result = read(text(lines(";", lambda day: day.strftime(pattern))))
    assert (result.table, result.dataset.study.kinds["date"]) == (ROWS, "date")


def test_excel_serials_are_dates_only_in_a_column_named_like_one(read):
    assert read(text(lines(day=lambda day: str((day - date(1899, 12, 30)).days)))).table == ROWS
    assert read(column("45306", "45337"), XY).dataset.study.kinds["x"] == "number"
    for name, kind in {"spend_per_month": "number", "sales to date": "number", "OrderDate": "date"}.items():
        assert read(text(f"{name},y", "45306,1"), XY | {"x": name}).dataset.study.kinds[name] == kind
    assert read(column("25570", "25571.5"), XY | {"time": "x"}, date_format="excel").rows["x_0"].to_list() == [1, 2.5]


def test_months_quarters_and_weeks_are_their_first_day(read):
    forms = [
        "2024-04",
        "04/2024",
        "Apr 2024",
        "Apr-24",
        "2024M04",
        "2024-Q2",
        "Q2 2024",
        "2Q24",
        "2024-W14",
        "avril 2024",
    ]
    assert set(read(column(*forms, "1. April 2024", "2024年4月1日"), XY).rows["x_0"]) == {19814}


@pytest.mark.parametrize("months", [("02.1970", "10.1970"), ("1970.02", "1970.10"), ("197002", "197010")])
def test_months_that_look_like_numbers(read, months):
    assert read(column(*months), XY | {"time": "x"}).rows["x_0"].to_list() == [31, 273]


def test_an_ambiguous_date_is_refused_with_settings_that_work(read, refusal):
    content = column("01/01/1970 9:30", "02/01/1970 0:00")
    assert 'data.date_format: "%m/%d/%Y %H:%M"' in refusal(content, XY)
    assert read(content, XY, date_format="%m/%d/%Y %H:%M").rows["x_0"][1] == 31
    assert "date_format" in refusal(column(*(f"24/01/{day}" for day in range(13, 29))), XY)
    assert "'02/01/70'" in refusal(column("02/01/70"), XY | {"time": "x"}, date_format="%m/%d/%Y")
    assert read(column("1970-02", "1970-03"), XY, date_format="%Y-%m").rows["x_0"].to_list() == [31, 59]


def test_impossible_and_mixed_dates_are_refused(refusal):
    assert "line 3: x is '2023-02-29'" in refusal(column("2023-02-28", "2023-02-29"), XY)
    assert "no one date format fits both" in refusal(column("15/01/2024", "01/16/2024"), XY)
    assert "swapped" in refusal(column("2024-02-03", "13/03/2024"), XY)
