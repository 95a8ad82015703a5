"""What must not change a group's result, and input that must not break it."""

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fitting import flagged, regress

seeds = st.integers(0, 2**31)
few = settings(max_examples=6)


def sample(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(20, 200))
    x = np.rint(rng.lognormal(2, 0.6, n))
    y = 2 * x + rng.normal(size=n) * (1 + x / 10)
    y[:2] += 60
    return rng, x, y


def judgement(result):
    return result.findings.select("check", "level").rows(), result.groups["verdict"].to_list()


@few
@given(seeds)
def test_row_order(seed):
    rng, x, y = sample(seed)
    order = rng.permutation(len(x))
    plain, shuffled = regress({"x": x, "y": y}), regress({"x": x[order], "y": y[order]})
    assert_frame_equal(plain.coefficients, shuffled.coefficients, rel_tol=1e-9)
    assert_frame_equal(
        plain.rows.drop("row", "source_line")[order], shuffled.rows.drop("row", "source_line"), rel_tol=1e-7
    )
    assert judgement(plain) == judgement(shuffled)


@few
@given(seeds, st.sampled_from([2.0**-30, 3.0, 2.0**40]), st.sampled_from([0, -1e4, 1e12]))
def test_shifts_and_scales(seed, scale, shift):
    _, x, y = sample(seed)
    plain, moved = regress({"x": x, "y": y}), regress({"x": x + shift, "y": y * scale})
    for column in ("estimate", "reported_low"):
        assert moved.coefficients[column][1] == pytest.approx(plain.coefficients[column][1] * scale, rel=1e-9)
    assert (flagged(plain), flagged(plain, "influential")) == (flagged(moved), flagged(moved, "influential"))
    assert judgement(plain) == judgement(moved)


@few
@given(seeds)
def test_other_groups(seed):
    rng, x, y = sample(seed)
    own = pl.DataFrame({"g": "a", "t": np.arange(len(x)), "x": x, "y": y})
    size = 600
    others = pl.DataFrame(
        {"g": rng.choice(list("bbc"), size), "t": np.arange(size) // 2, "x": rng.random(size), "y": rng.random(size)}
    )
    alone, among = (regress(rows.to_dict(), predict={"at": {"x": 9}}) for rows in (own, pl.concat([own, others])))
    assume(not alone.alternatives["recommended"].any())  # One form serves all groups, and it may clear flagged rows.
    spanning = ["q_value", "claim", "significant", "attention_rank", "stopped_reporting", "advice"]
    for table in ("groups", "coefficients", "rows", "predictions", "findings"):
        borrowed = ["reported_low", "reported_high"] if table == "predictions" else []
        ours, theirs = (getattr(r, table).filter(g="a").drop(spanning + borrowed, strict=False) for r in (alone, among))
        assert_frame_equal(ours, theirs, rel_tol=1e-6)


@pytest.mark.parametrize("seed", [456, 457, 463])
def test_wild_first_rows_make_no_case_for_logs_or_a_lag(seed):
    _, x, y = sample(seed)
    result = regress({"t": np.arange(len(x)), "x": x, "y": y})
    assert not result.alternatives["recommended"].any()
    assert {1, 2} <= set(flagged(result))


@pytest.mark.parametrize(
    "model",
    [
        {"x": "x1", "time": None},
        {"x": ["x1", "x2"], "time": None, "intercept": False},
        {"x": "x1", "degree": 3},
        {"x": ["x1", "x2"], "trend": True, "season": "quarter"},
        {"x": "t", "season": "weekday", "log": "y"},
    ],
    ids=str,
)
def test_degenerate_groups_give_finite_tables(model):
    rng = np.random.default_rng(5)

    def column(n):
        values = rng.normal(size=n)
        wild = np.where(np.arange(n) == 0, 10.0 ** rng.integers(3, 200), values)
        kinds = [
            values,
            np.ones(n),
            np.arange(n) * 1.0,
            1.0 * (values > 1),
            wild,
            values * 1e-170,
            1e15 + np.rint(values),
        ]
        return kinds[rng.integers(len(kinds))]

    def group(name):
        n = int(rng.choice([1, 2, 3, 4, 8, 9, 13, 30, 70]))
        days = np.cumsum(rng.choice([[0], [1], [0, 30], [1, 400], [91]][rng.integers(5)], n))
        return pl.DataFrame(
            {"g": str(name), "t": days.astype("datetime64[D]"), **{c: column(n) for c in ("x1", "x2", "y")}}
        )

    at = {name: "1970-02-01" if name == "t" else 0.5 for name in np.atleast_1d(model["x"]).tolist()}
    result = regress(pl.concat(map(group, range(500))).to_dict(), **model, predict={"at": at})
    assert result.groups.height == 500
    assert result.groups["reason"].null_count() == 0
    for table in (result.groups, result.coefficients, result.rows, result.predictions, result.findings):
        assert all(table.select(cs.float().is_finite().all()).row(0))
    assert result.coefficients.select("estimate", "reported_low").null_count().row(0) == (0, 0)
    assert not result.findings["message"].str.contains(r"–|\bnan\b|\binf\b").any()
