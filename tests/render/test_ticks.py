"""Axis ticks at every scale."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitsheet.language import Numbers
from fitsheet.render.charts.ticks import Axis, ticks

ENGLISH = Numbers("en_US")


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.integers(-12, 15), st.integers(2, 8))
def test_ticks_lie_on_the_axis_and_read_differently(start, length, power, wanted):
    axis = Axis.around([start * 10.0**power, (start + length) * 10.0**power])
    values, labels = zip(*ticks(axis, wanted, ENGLISH), strict=True)
    slack = (axis.high - axis.low) * 1e-6
    assert all(axis.low - slack <= value <= axis.high + slack for value in values)
    assert 2 <= len(set(labels)) == len(labels) <= 2 * wanted + 1


@given(st.floats(-20_000, 40_000), st.floats(-2, 5), st.integers(2, 7))
def test_dates_get_ticks_from_minutes_to_centuries(start, power, wanted):
    axis = Axis.around([start, start + 10**power], ruler="date")
    assert 1 <= len(ticks(axis, wanted, ENGLISH)) <= 3 * wanted


@pytest.mark.parametrize(
    ("ends", "ruler", "locale", "expected"),
    [
        ((0, 600_000), "number", "en_US", ["0", "200K", "400K", "600K"]),
        ((0, 600_000), "number", "de_DE", ["0", "200.000", "400.000", "600.000"]),
        ((-0.2, 0.1), "number", "fr_FR", ["−0,2", "−0,1", "0,0", "0,1"]),
        ((1952, 2007), "year", "en_US", ["1960", "1980", "2000"]),
        ((9, 1100), "log", "en_US", ["10", "30", "100", "300", "1,000"]),
        ((19_723, 19_815), "date", "en_US", ["Jan 2024", "Feb 2024", "Mar 2024", "Apr 2024"]),
    ],
)
def test_labels(ends, ruler, locale, expected):
    assert [label for _, label in ticks(Axis.around(ends, ruler=ruler), 3, Numbers(locale))] == expected
