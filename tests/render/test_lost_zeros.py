"""Zeros that a logarithm leaves out."""

import numpy as np
import pytest


@pytest.mark.parametrize("by", [[], ["shop"]])
def test_page_one_gives_their_share_and_bias_and_claims_no_floor(fitted, composed, by):
    draw = np.random.default_rng(2)
    x = draw.uniform(0, 1, 200)
    y = draw.poisson(np.exp(x - 0.3))
    analysis = fitted(
        {"shop": ["A", "B"] * 100, "x": x, "y": y}, {"log": "y", "by": by}, report={"sections": ["summary"]}
    )
    text, _ = composed(analysis)
    zeros = (y == 0).sum()
    assert text.count(f"y is zero or less in {zeros} rows ({zeros / 200:.0%}), which the logarithm leaves out.") == 1
    assert "expected figures run too high, and effects are likely to be understated" in text
    assert set(analysis.results.groups["verdict_check"]) == {"lost_zeros"}
    assert set(analysis.results.findings.filter(check="limits")["level"]) == {"pass"}


def test_their_share_is_of_all_the_rows_whatever_else_is_lost(fitted, composed):
    place = np.arange(100)
    columns = {"x": np.where(place < 50, place + 1, 0), "y": np.where(place < 90, 5 + place % 7, 0)}
    text, _ = composed(fitted(columns, {"log": ["x", "y"]}, report={"sections": ["summary"]}))
    assert "y is zero or less in 10 rows (10%)" in text
    assert "x is zero or less in 40 rows (40%), which the logarithm leaves out. The results say nothing" in text
