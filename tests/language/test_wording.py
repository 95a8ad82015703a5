"""Amounts and slopes in words."""

from datetime import date

import pytest

from fitsheet.config import make_config
from fitsheet.language import Wording
from fitsheet.language.grammar import listed
from fitsheet.model.variable import is_temperature
from fitsheet.tables.dataset import Study


def words(x_span=100, y_span=100, x_unit=None, log=(), locale="en_US"):
    columns = {"y": {"unit": "$"}, "x": {"unit": x_unit}}
    config = make_config({"model": {"y": "y", "x": "x", "log": log}, "columns": columns, "report": {"locale": locale}})
    return Wording(Study(config, {"x": "number", "y": "number"}, {"x": (0, x_span), "y": (0, y_span)}))


@pytest.mark.parametrize(
    ("settings", "slope", "expected"),
    [
        ({"x_span": 5000, "y_span": 700_000, "x_unit": "sq ft"}, 40.028, "$40.03 per sq ft"),
        ({"x_span": 5000, "y_span": 30, "x_unit": "kg"}, 0.00121, "$1.21 per 1,000 kg"),
        ({"x_span": 50, "x_unit": "years"}, 3, "$3 per year"),
        ({"log": "x"}, 300, "$3 per 1% more x"),
        ({"x_span": 0.8}, -50, "−$5 per 0.1 of x"),
        ({"log": ["x", "y"]}, -3.863, "−3.86% per 1% more x"),
        ({"log": ["y"]}, 0.1, "10.5% per unit of x"),
        ({"locale": "de_DE"}, 1234.5, "$1.234 per unit of x"),
    ],
)
def test_a_slope_is_quoted_for_a_step_that_suits_the_data(settings, slope, expected):
    said = words(**settings)
    (of_x,) = said.model.slopes
    assert f"{said.effect(of_x, slope)} {said.step(of_x)}".replace("\xa0", " ") == expected


@pytest.mark.parametrize(("value", "expected"), [(0.88, "$0.88"), (6.82e10, "$68.2 billion"), (2e-9, "$2.00 × 10⁻⁹")])
def test_amounts(value, expected):
    assert words().y_amount(value).replace("\xa0", " ") == expected


@pytest.mark.parametrize(
    ("name", "ends", "expected"),
    [
        ("year", (1952, 2007), "2000"),
        ("YearBuilt", (1872, 2010), "2000"),
        ("fiscalYear", (1990, 2010), "2000"),
        ("yearly_income", (1200, 2400), "2,000"),
        ("sales_last_year", (10, 90_000), "2,000"),
        ("goodyear", (1500, 2100), "2,000"),
    ],
)
def test_only_calendar_years_are_worded_as_years(name, ends, expected):
    config = make_config({"model": {"y": "y", "x": name}})
    said = Wording(Study(config, {name: "number", "y": "number"}, {name: ends, "y": (0, 1)}))
    assert said.value(said.model.x[0], 2000) == expected


def test_a_list_counts_what_it_leaves_out():
    assert [listed(names, 3) for names in ("a", "ab", "abc", "abcd")] == [
        "a",
        "a and b",
        "a, b and c",
        "a, b and 2 more",
    ]
    assert listed("ab", total=9) == "a, b and 7 more"


@pytest.mark.parametrize(
    ("day", "step", "expected"),
    [
        (date(2016, 4, 1), "quarter", "Q2 2016"),
        (date(2016, 12, 31), "quarter", "Q4 2016"),
        (date(2016, 2, 1), "quarter", "Feb 2016"),
        (date(2016, 4, 1), "month", "Apr 2016"),
    ],
)
def test_a_calendar_quarter_is_not_named_as_a_month(day, step, expected):
    assert words().numbers.date((day - date(1970, 1, 1)).days, step) == expected


def test_a_column_written_with_percent_signs_keeps_them():
    plain = words().study
    told = Wording(Study(make_config({"model": {"y": "y", "x": "x"}}), plain.kinds, plain.ranges, frozenset("xy")))
    assert (told.y_amount(12), told.y_gap(3)) == ("12%", "3\xa0points")
    assert told.step(told.model.slopes[0]) == "per point of x"


@pytest.mark.parametrize(
    ("unit", "value", "expected"),
    [("acres", 1, "1 acre"), ("acres", 2, "2 acres"), ("thousands", 2e9, "2,000,000,000 thousands")],
)
def test_an_amount_agrees_with_its_unit(unit, value, expected):
    told = words(x_unit=unit)
    assert told.amount(told.model.x[0], value).replace("\xa0", " ") == expected


def test_a_gap_in_a_percentage_is_in_points():
    told = words(x_unit="%")
    assert [told.gap(told.model.x[0], size) for size in (1, 3)] == ["1\xa0point", "3\xa0points"]


def test_a_plural_unit_that_we_cannot_make_singular_follows_its_column():
    told = words(x_unit="inches")
    assert told.step(told.model.slopes[0]) == "per unit of x (inches)"


def test_temperatures_are_told_from_temps():
    assert all(is_temperature(name, "") for name in ("temp", "maxTemp", "tempC", "Temperature (F)"))
    assert is_temperature("heat", "°C")
    assert not any(is_temperature(name, "") for name in ("temp_staff", "attempt", "temperature_kelvin"))
    assert not is_temperature("temp", "K")
