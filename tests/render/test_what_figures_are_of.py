"""A share of the variation, an error or an interval says what it is of."""

import numpy as np
import polars as pl
import pytest

import fitsheet
from reports import Published

DRAW = np.random.default_rng(0)
X, SIZE, NOISE = DRAW.uniform(1, 9, 400), DRAW.uniform(1, 20, 400), DRAW.normal(size=400)


def analysed(y, audience="analyst", **model):
    frame = pl.DataFrame({"x": X, "size": SIZE, "shop": ["a", "b"] * 200, "y": y})
    report = {"formats": ["html"], "audience": audience}
    predict = {"at": [{"x": 5}]} if "weights" in model else {}
    return fitsheet.analyse(frame, model={"y": "y", "x": "x"} | model, predict=predict, report=report)


@pytest.mark.parametrize("by", [[], "shop"])
def test_a_curve_is_not_credited_with_a_controls_share(tmp_path, by):
    text = Published(analysed(X**2 + 9 * SIZE + NOISE, degree=2, controls="size", by=by), tmp_path).text
    assert "The fit of a curve in x together with size accounts for" in text


@pytest.mark.parametrize(("power", "fault"), [(0, "strong"), (-1.5, "weak")])
def test_a_spread_that_follows_the_weights_is_laid_at_their_door(power, fault):
    findings = analysed(X + NOISE * (SIZE + 3) ** power, weights="size").findings
    assert findings.filter(check="equal_variance")["message"].item().startswith(f"The weights are too {fault}")


@pytest.mark.parametrize(
    ("audience", "said"), [("analyst", "95% interval at mean weight"), ("manager", "for a case of average size")]
)
def test_a_weighted_prediction_says_which_weight_it_assumes(tmp_path, audience, said):
    assert said in Published(analysed(X + NOISE / SIZE**0.5, audience, weights="size"), tmp_path).text
