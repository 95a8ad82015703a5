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
