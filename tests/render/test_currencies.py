"""Groups in different currencies each get their own totals, and no sum."""

import numpy as np
import pytest

from fitting import months

X = np.tile(10.0 + np.arange(36) % 7, 2)
COLUMNS = {"g": np.repeat(["Leeds", "Lyon"], 36), "t": np.tile(months(36), 2), "x": X}
Y = 100 - 3 * X + np.random.default_rng(1).normal(size=72)
MIXED = COLUMNS | {"y": Y, "Currency": np.repeat(["GBP", "EUR"], 36)}
SIGNED = COLUMNS | {"y": [f"{sign}{y:.2f}" for sign, y in zip("£" * 36 + "€" * 36, Y, strict=True)]}
DEARER = {"scenarios": {"dearer": {"x": "+10%"}}}


@pytest.mark.parametrize(
    ("columns", "model", "predict", "said"),
    [
        (MIXED, {}, DEARER, "would change by −6."),
        (SIGNED, {}, DEARER, "That is clear of zero in 2 of 2 groups."),
        (MIXED, {"x": "t", "time": "t"}, {"horizon": 3, "totals": True}, "Growth is on the same periods"),
        (MIXED, {"time": "t", "intervention": "2020-06"}, {}, "Against its baseline, y since Jun"),
    ],
)
def test_pounds_are_not_added_to_euros(fitted, composed, columns, model, predict, said):
    analysis = fitted(columns, {"by": "g"} | model, predict=predict)
    text, _ = composed(analysis)
    assert analysis.results.totals["group_id"].unique().sort().to_list() == [0, 1]
    assert "The groups are not added up, as their rows are in" in text
    assert said in text
    assert "in all groups" not in text


@pytest.mark.parametrize("settings", [{"columns": {"y": {"unit": "boxes"}}}, {"data": {"where": "g = 'Lyon'"}}])
def test_one_unit_adds_up(fitted, settings):
    assert fitted(MIXED, {"by": "g"}, predict=DEARER, **settings).results.totals["group_id"].has_nulls()
