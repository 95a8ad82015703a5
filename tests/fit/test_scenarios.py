"""Scenarios and contributions, against statsmodels and against the reported slope."""

from datetime import date

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import fitsheet
from fitsheet.errors import ConfigError

PERIODS = 80
WEEKS = pl.date_range(date(2022, 1, 3), date(2025, 1, 1), "1w", eager=True)[:PERIODS]
DRAW = np.random.default_rng(0)
X, Z, SIZE = DRAW.uniform(0.5, 9, (3, PERIODS))
NOISE = DRAW.normal(size=PERIODS)
SPAN = ["reported_estimate", "reported_low", "reported_high"]


def analysed(y, changes, *, columns=None, **model):
    data = {"week": WEEKS, "x": X, "z": Z, "size": SIZE, "y": y, "kind": ["a", "b"] * (PERIODS // 2)}
    data = pl.DataFrame(data | {"unit": np.arange(PERIODS) // 4} | (columns or {}))
    predict = {"scenarios": {"it": changes}}
    return fitsheet.analyse(data, model={"y": "y", "x": "x"} | model, predict=predict)


def span(table, **wanted):
    return np.array(table.filter(**wanted).select(SPAN).row(0))


def contrast(y, columns, moves, weights=1.0):
    test = sm.WLS(y, sm.add_constant(np.column_stack(columns)), weights=weights).fit().t_test([0, *moves])
    return [test.effect[0], *test.conf_int()[0]]


def stock(values):
    return lfilter([1], [1, -0.5], values)


@pytest.mark.parametrize(
    ("change", "new"),
    [("+5%", 1.05 * X), ("−10 %", 0.9 * X), ("x2", 2 * X), ("+1.5", X + 1.5), (-2, X - 2), ("=3", 3), (3, 3)],
)
def test_each_way_to_write_a_change(change, new):
    y = 50 - 3 * X + Z + NOISE
    result = analysed(y, {"x": change}, controls="z", weights="size", intervals="classical")
    assert span(result.totals, kind="scenario") == pytest.approx(contrast(y, [X, Z], [(new - X).sum(), 0], SIZE))


@pytest.mark.parametrize(
    ("model", "columns", "first"),
    [
        ({"carryover": {"x": 0.5}}, lambda x: [stock(x)], 0),
        ({"lags": {"x": 1}}, lambda x: [x[1:], x[:-1]], 1),
        ({"bend": {"x": 5}}, lambda x: [x, np.maximum(x - 5, 0)], 0),
        ({"degree": 2}, lambda x: [x, x**2], 0),
        ({"log": "x"}, lambda x: [np.log(x)], 0),
    ],
)
def test_a_change_goes_through_the_terms_shape(model, columns, first):
    y = 2 * stock(X) + NOISE
    result = analysed(y, {"x": "+20%"}, time="week", intervals="classical", **model)
    moves = np.subtract(columns(1.2 * X), columns(X)).sum(axis=1)
    assert span(result.totals, kind="scenario") == pytest.approx(contrast(y[first:], columns(X), moves))


def test_an_elasticity_gives_back_the_refits_own_interval():
    y = np.exp(5 - 1.2 * np.log(X) + lfilter([0.05], [1, -0.95], NOISE))
    result = analysed(y, {"x": "+5%"}, time="week", log=["x", "y"])
    assert result.coefficients.filter(term="log(x)")["interval_method"].item() == "prais-winsten"
    expected = y.sum() * (1.05 ** span(result.coefficients, term="log(x)") - 1)
    assert span(result.totals, kind="scenario") == pytest.approx(expected)


def test_clusters_widen_it_as_they_do_the_slope():
    result = analysed(X + np.repeat(NOISE[::4], 4), {"x": "+1"}, cluster="unit")
    assert span(result.totals, kind="scenario") == pytest.approx(PERIODS * span(result.coefficients, term="x"))


@pytest.mark.parametrize(("names", "level"), [(["a", "b"], "b"), ([False, True], True), (["no", "yes"], "=1")])
def test_a_category_is_set_to_a_level(names, level):
    is_b = np.arange(PERIODS) % 2
    y = X + 4 * is_b + NOISE
    result = analysed(
        y, {"kind": level}, controls="kind", intervals="classical", columns={"kind": np.resize(names, PERIODS)}
    )
    assert span(result.totals, kind="scenario") == pytest.approx(contrast(y, [X, is_b], [0, PERIODS / 2]))


def test_parts_and_contributions_are_each_one_x_alone():
    y, price = 90 + 2 * X - 3 * Z + NOISE, Z + 20
    changes = {"x": "+10%", "z": "-1"}
    totals = analysed(y, changes, x=["x", "z"], intervals="classical", columns={"z": price}).totals
    for kind, name, moves in [
        ("scenario", "it", [X.sum() / 10, -PERIODS]),
        ("scenario_part", "it: z", [0, -PERIODS]),
        ("contribution", "x", [X.sum(), 0]),
        ("contribution", "z", [0, (price - price.min()).sum()]),
    ]:
        assert span(totals, kind=kind, name=name) == pytest.approx(contrast(y, [X, price], moves))


def test_an_x_that_never_moved_has_no_known_effect():
    def estimate(change):
        result = analysed(X + NOISE, {"z": change}, x=["x", "z"], columns={"z": 0 * Z})
        return result.totals.filter(kind="scenario")["reported_estimate"].item()

    assert (estimate("+100"), estimate("+10%")) == (None, 0)


@pytest.mark.parametrize(("is_shared", "share"), [(True, 1), (False, 0.5)])
def test_groups_errors_cancel_only_if_they_are_their_own(is_shared, share):
    draw = np.random.default_rng(1)
    noises = [NOISE if is_shared else draw.normal(size=PERIODS) for _ in range(4)]
    data = pl.concat(pl.DataFrame({"g": g, "week": WEEKS, "x": X, "y": X + noise}) for g, noise in enumerate(noises))
    model = {"y": "y", "x": "x", "by": "g", "time": "week"}
    totals = fitsheet.analyse(data, model=model, predict={"scenarios": {"it": {"x": "+1"}}}).totals
    widths = totals["reported_high"] - totals["reported_low"]
    assert totals["reported_estimate"][-1] == pytest.approx(totals["reported_estimate"][:-1].sum())
    assert widths[-1] / widths[:-1].sum() == pytest.approx(share, abs=0.08)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"z": "+1"}, {}, "names 'z', but only an x or a control"),
        ({"x": "more"}, {}, "expected a change"),
        ({"x": "5%"}, {}, "does not say which way"),
        ({"x": "-120%"}, {}, "cannot fall by more than 100%"),
        ({"x": "-5"}, {"log": "x"}, "takes x to zero or below"),
        ({"x": "+5%"}, {"columns": {"x": [f"{x:.1f}%" for x in X]}}, r"write \+5 for points, or x1.05"),
        ({"kind": "c"}, {"controls": "kind"}, "no usable row has 'c'"),
    ],
)
def test_a_bad_change_is_refused(changes, settings, message):
    with pytest.raises(ConfigError, match=message):
        analysed(X + NOISE, changes, **settings)
