"""The labels that Vega puts on an axis, at every scale and in the report's locale."""

from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fitsheet.language import Numbers
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around
from fitsheet.render.charts.drawing import draw
from fitsheet.render.charts.layout import arranged
from fitsheet.render.text import width
from pictures import ACCENT, Drawn


def drawn(ends, ruler="number", locale="en_US", size=(230, 160)):
    x, y = around(ends, ruler=ruler), around(ends, ruler="number" if ruler == "date" else ruler)
    return Drawn(arranged(size, x, y, [layers.layer(layers.LINE, x=ends, y=ends)], "", Numbers(locale)))


def assert_apart(ticks):
    for (one, at), (other, next_at) in pairwise(ticks.items()):
        assert next_at - at > (width(one, theme.CHART_TEXT) + width(other, theme.CHART_TEXT)) / 2


@settings(max_examples=40, deadline=None)
@example(-1, 2, -10, 159)
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.integers(-12, 15), st.integers(159, 452))
def test_numbers_read_differently_and_stay_in_the_chart(start, length, power, wide):
    chart = drawn([start * 10.0**power, (start + length) * 10.0**power], size=(wide, 110))
    assert len(chart.y_ticks) >= 2
    assert all(width(label, theme.CHART_TEXT) + 4 <= chart.margin for label in chart.y_ticks)
    assert len(chart.x_ticks) + len(chart.y_ticks) >= len(chart.texts)
    assert_apart(chart.x_ticks)


@settings(max_examples=40, deadline=None)
@given(st.floats(-20_000, 40_000), st.floats(-2, 5), st.integers(159, 452))
def test_dates_get_labels_from_minutes_to_centuries(start, power, wide):
    ticks = drawn([start, start + 10**power], "date", size=(wide, 110)).x_ticks
    assert ticks
    assert_apart(dict(sorted(ticks.items(), key=lambda tick: tick[1])))


@pytest.mark.parametrize(
    ("ends", "ruler", "locale", "expected"),
    [
        ((0, 600_000), "number", "en_US", ["0", "200K", "400K", "600K"]),
        ((0, 1.5e9), "number", "en_US", ["0", "500M", "1B", "1.5B"]),
        ((0, 600_000), "number", "de_DE", ["0", "200.000", "400.000", "600.000"]),
        ((-1e6, 5e5), "number", "de_DE", ["−1\xa0Mio.", "−500.000", "0", "500.000"]),
        ((0, 600_000), "number", "ja_JP", ["0", "20万", "40万", "60万"]),
        ((-0.2, 0.1), "number", "fr_FR", ["−0,2", "−0,1", "0,0", "0,1"]),
        ((1952, 2007), "year", "en_US", ["1960", "1980", "2000"]),
        ((89, 92), "year", "en_US", ["89", "90", "91", "92"]),
        ((2020.1, 2022.8), "year", "en_US", ["2020", "2021", "2022"]),
        ((0, 1), "count", "en_US", ["0", "1"]),
        ((9, 1100), "log", "en_US", ["10", "30", "100", "300", "1,000"]),
        ((0.009, 11), "log", "en_US", ["0.01", "0.1", "1", "10"]),
        ((900, 1e6), "log", "en_US", ["1K", "10K", "100K", "1M"]),
    ],
)
def test_numbers(ends, ruler, locale, expected):
    assert list(drawn(ends, ruler, locale).y_ticks) == expected


@pytest.mark.parametrize(
    ("ends", "locale", "expected"),
    [
        ((19_723, 19_815), "en_US", ["Jan 2024", "Feb 2024", "Mar 2024", "Apr 2024"]),
        ((19_723, 19_815), "fr_FR", ["janv. 2024", "févr. 2024", "mars 2024", "avr. 2024"]),
        ((19_723, 19_815), "ja_JP", ["2024年1月", "2024年2月", "2024年3月", "2024年4月"]),
        ((19_722, 19_725), "de_DE", ["31. Dez.", "1. Jan.", "2. Jan.", "3. Jan."]),
        ((19_722.5, 19_723.25), "en_US", ["12:00", "15:00", "18:00", "21:00", "Jan 1", "03:00", "06:00"]),
    ],
)
def test_dates(ends, locale, expected):
    assert list(drawn(ends, "date", locale, size=(340, 110)).x_ticks) == expected


def test_an_axis_is_not_stretched_to_zero_by_an_earlier_chart_of_its_kind():
    drawn([-1, 1], locale="en_GB")
    chart = drawn([100, 110], locale="en_GB")
    assert all(99 <= float(label) <= 111 for label in (*chart.x_ticks, *chart.y_ticks))


def test_a_chart_is_drawn_alike_alone_and_among_others(monkeypatch):
    """Batches share their captions, and the wording of short numbers."""
    plots = [drawn(ends).plot for ends in ((0, 6), (0, 600_000), (0, 1.5e9))]
    together = draw(dict(enumerate(plots)), ACCENT)
    for place, plot in enumerate(plots):
        monkeypatch.setattr("fitsheet.render.charts.drawing._DRAWN_CAPTIONS", {})
        assert together[place] == Drawn(plot).svg
    assert ">1.5B<" in together[2]
