"""Sentences that a first-time reader must not take the wrong way."""

import re

import numpy as np
import polars as pl

DRAW = np.random.default_rng(5)
X, NOISE = DRAW.uniform(1, 2, 120), DRAW.normal(size=120)
PAGE_ONE = {"sections": ["summary"]}


def test_a_slope_that_rests_on_two_rows_is_named_and_agrees_with_the_verdict(fitted):
    promo = (np.arange(120) < 2).astype(float)
    analysis = fitted({"x": X, "promo": promo, "y": 9 * X + NOISE * (1 - promo)}, {"x": ["x", "promo"]})
    assert analysis.results.groups["verdict"].item() == "sound"
    assert analysis.results.findings.filter(check="influence")["message"].item() == (
        "Without 2 influential rows, the slope of promo cannot be estimated at all. No effect is claimed."
    )


def test_a_coded_baseline_has_its_column_and_a_logged_error_both_sides(fitted, composed):
    female = np.arange(120) % 2
    y = np.exp(NOISE / 2 - female)
    text, _ = composed(fitted({"female": female, "y": y}, {"x": "female", "categories": "female", "log": "y"}))
    assert re.search(r"Female 1: \d+% lower than female 0", text)
    assert not re.search(r"(than|against) 0\b", text)
    below, above = map(int, re.search(r"Most rows lie between (\d+)% below the fit and (\d+)% above", text).groups())
    assert 30 < below < 45 < above


def test_a_sum_of_groups_with_gaps_spans_all_their_periods(fitted, composed):
    rows = pl.DataFrame({"shop": np.repeat(["A", "B"], 60), "week": [*range(1, 61), *range(11, 71)], "x": X})
    rows = rows.with_columns(promo=np.arange(120) // 3 % 2, y=100 - 20 * X + NOISE)
    model, predict = {"x": ["x", "promo"], "by": "shop", "time": "week"}, {"scenarios": {"on": {"promo": "=1"}}}
    text, _ = composed(fitted(rows, model, predict=predict, report=PAGE_ONE))
    contribution = r"y is [\d,]+ lower in all \([\d,]+ to [\d,]+\) than with x at its lowest\."
    assert re.search(rf"Between week 1 and week 70, in all groups, {contribution}", text)
    assert "60 periods" not in text
    assert "more promo" not in text
