"""Amounts and slopes in words."""

import pytest

from fitsheet.config import make_config
from fitsheet.language import Vocabulary
from fitsheet.tables.dataset import Study


def words(x_span=100, y_span=100, x_unit=None, log=(), locale="en_US"):
    columns = {"y": {"unit": "$"}, "x": {"unit": x_unit}}
    config = make_config({"model": {"y": "y", "x": "x", "log": log}, "columns": columns, "report": {"locale": locale}})
    return Vocabulary(Study(config, {"x": "number", "y": "number"}, {"x": x_span, "y": y_span}))


@pytest.mark.parametrize(
    ("settings", "slope", "expected"),
    [
        ({"x_span": 5000, "y_span": 700_000, "x_unit": "sq ft"}, 40.028, "$40.03 per sq ft"),
        ({"x_span": 5000, "y_span": 30, "x_unit": "kg"}, 0.00121, "$1.21 per 1,000 kg"),
        ({"x_span": 0.8}, -50, "−$5 per 0.1 of x"),
        ({"log": ["x", "y"]}, -3.863, "−3.86% per 1% more x"),
        ({"log": ["y"]}, 0.1, "10.5% per unit of x"),
        ({"locale": "de_DE"}, 1234.5, "$1.234 per unit of x"),
    ],
)
def test_a_slope_is_quoted_for_a_step_that_suits_the_data(settings, slope, expected):
    said = words(**settings)
    assert f"{said.slope('x', slope)} {said.step('x')}".replace("\xa0", " ") == expected


@pytest.mark.parametrize(("value", "expected"), [(0.88, "$0.88"), (6.82e10, "$68.2 billion"), (2e-9, "$2.00 × 10⁻⁹")])
def test_amounts(value, expected):
    assert words().amount("y", value).replace("\xa0", " ") == expected
