"""`model.pool`: what is borrowed, what stays plain, and whether the intervals hold."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fitsheet
from fitting import regress, slope

REPORTED = ["reported_estimate", "reported_low", "reported_high"]
AT = {"at": [{"x": 1}]}


def groups(count, rows=6, spread=0.3, seed=1):
    """The columns, and the true slopes."""
    rng = np.random.default_rng(seed)
    slopes, x = 2 + spread * rng.normal(size=(count, 1)), rng.normal(size=(count, rows))
    return {"x": x, "y": rng.normal(size=(count, 1)) + slopes * x + rng.normal(size=x.shape)}, slopes[:, 0]


def frame_of(columns, **others):
    """With further groups, each given as its x and y."""
    count, rows = columns["x"].shape
    frame = pl.DataFrame(
        {"g": np.repeat(np.arange(count), rows).astype(str), **{k: v.ravel() for k, v in columns.items()}}
    )
    more = [pl.DataFrame({"g": name, "x": x, "y": y}) for name, (x, y) in others.items()]
    return pl.concat([frame, *more], how="vertical_relaxed")


def pooled(frame, predict=None, report=None, **model):
    model = {"y": "y", "x": "x", "by": "g", "pool": True} | model
    return fitsheet.analyse(frame, model=model, predict=predict or {}, report=report or {})


def slopes_of(result, term="x"):
    return result.coefficients.filter(term=term).sort(pl.col("g").cast(pl.Int64, strict=False), nulls_last=True)


def covered(table, truth):
    return np.mean((table["reported_low"].to_numpy() < truth) & (truth < table["reported_high"].to_numpy()))


@pytest.fixture(scope="module")
def mixed():
    columns, truth = groups(300)
    frame = frame_of(columns, one=([0.5], [1.0]), flat=([3.0] * 4, [5.0, 6, 7, 8]), two=([0.0, 1], [0.0, 3]))
    return frame, truth, pooled(frame, AT), pooled(frame, AT, pool=False)


def test_pooled_slopes_are_nearer_the_truth_and_their_intervals_hold_it(mixed):
    _, truth, result, _ = mixed
    table = slopes_of(result).head(len(truth))
    ours, own = (np.std(table[name].to_numpy() - truth) for name in ("reported_estimate", "estimate"))
    assert ours < 0.6 * own
    assert 0.92 < covered(table, truth) < 0.99


def test_the_classical_columns_stay_plain_least_squares(mixed):
    *_, result, plain = mixed
    for name, columns in {
        "coefficients": ["term", "estimate", "std_error", "p_value", "ci_low"],
        "predictions": ["fitted", "ci_low", "pi_high", "leverage"],
        "rows": ["row", "fitted", "residual", "cooks_distance"],
    }.items():
        theirs = getattr(plain, name)
        ours = getattr(result, name).join(theirs, "g", "semi", maintain_order="left")
        assert_frame_equal(ours.select(columns), theirs.select(columns))


def test_predictions_and_expected_values_lie_on_the_pooled_line(mixed):
    result = mixed[2]
    lines = result.coefficients.pivot("term", index="g", values="reported_estimate").rename({"x": "slope"})
    points = result.predictions.join(lines, "g")
    assert np.allclose(points["reported_estimate"], points["intercept"] + points["slope"])
    rows = result.rows.filter(~pl.col("outlier"), ~pl.col("influential")).join(lines, "g")
    assert np.allclose(rows["y_expected"], rows["intercept"] + rows["slope"] * rows["x"])


def test_groups_too_small_for_a_line_borrow_one(mixed):
    *_, result, plain = mixed
    is_small = pl.col("g").is_in(["one", "flat", "two"])
    assert set(plain.groups.filter(is_small)["status"]) == {"skipped"}
    assert result.groups.filter(is_small).select("status", "verdict").unique().rows() == [("fitted", "caution")]
    small = result.coefficients.filter(is_small, term="x")
    assert small.select("estimate", "significant", "claim").unique().rows() == [(None, False, "borrowed")]
    assert small["reported_estimate"].to_list() == pytest.approx([2, 2, 2], abs=0.25)
    assert result.predictions.filter(is_small).drop_nulls(REPORTED).height == 3


def test_a_borrowed_line_needs_more_attention_than_any_sound_one():
    columns, _ = groups(40, rows=60)
    columns["y"][:5, 0] += 25  # These stay sound, with a harmless warning.
    columns["y"] += 20 * columns["x"]
    ranked = pooled(frame_of(columns, one=([0.5], [11.0]))).groups.sort("attention_rank")
    assert ranked["verdict"].to_list() == sorted(ranked["verdict"], key=["unreliable", "caution", "sound"].index)


def test_terms_that_overlap_do_not_make_a_pooled_line_unreliable():
    columns, _ = groups(12, rows=20, spread=0)
    twin = columns["x"] + np.random.default_rng(2).normal(0, 0.03, (12, 20))
    frame = frame_of(columns | {"twin": twin})
    assert "unreliable" in pooled(frame, controls="twin", pool=False).groups["verdict"]
    assert "unreliable" not in pooled(frame, controls="twin").groups["verdict"]


def test_a_group_without_an_effect_is_not_given_that_of_the_others():
    columns, truth = groups(200, spread=0)
    columns["y"][:20] -= truth[:20, None] * columns["x"][:20]
    table = slopes_of(regress(columns, pool=True))
    assert table.head(20)["significant"].sum() <= 2
    assert table.tail(180)["significant"].mean() > 0.5


def test_claims_across_groups_are_those_of_the_groups_own_slopes(analysed):
    columns, _ = groups(300, spread=0.4)
    settings = [{"y": "y", "x": "x", "by": "g", "pool": pool} for pool in (True, False)]
    configs = [fitsheet.config.Config.model_validate({"model": model}) for model in settings]
    ours, plain = (analysed(config, frame_of(columns)).overview.slopes[0] for config in configs)
    assert (ours.common, *ours.common_interval) == pytest.approx((plain.common, *plain.common_interval))
    assert ours.differ_p == pytest.approx(plain.differ_p)
    assert ours.upper_quartile - ours.lower_quartile == pytest.approx(1.349 * 0.4, rel=0.2)


def test_a_link_between_groups_does_not_leak_into_their_slopes():
    columns, _ = groups(100, rows=4, spread=0)
    place = np.linspace(-3, 3, 100)[:, None]
    result = regress({"x": columns["x"] + place, "y": columns["y"] - 2 * place}, pool=True)
    assert slopes_of(result)["reported_estimate"].mean() == pytest.approx(2, abs=0.2)


def test_the_sum_of_all_groups_allows_for_the_error_that_they_share(mixed):
    result = pooled(mixed[0], {"scenarios": {"more": {"x": "+1"}}})
    totals = result.totals.with_columns(width=pl.col("reported_high") - pl.col("reported_low"))
    own, whole = totals.drop_nulls("g").sort("g"), totals.filter(pl.col("g").is_null())
    assert np.allclose(own["reported_estimate"], own["rows"] * slopes_of(result).sort("g")["reported_estimate"])
    # The mean of 300 slopes is known as well as from 1,500 spare rows of unit variance, and no better.
    assert whole["width"].item() / whole["rows"].item() == pytest.approx(2 * 1.96 / 1500**0.5, rel=0.25)


@pytest.mark.parametrize("is_shared", [True, False])
def test_series_do_not_average_away_a_shock_that_they_share(is_shared):
    rng = np.random.default_rng(4)
    x, shocks = np.tile(rng.normal(size=12), (60, 1)), rng.normal(size=(1 if is_shared else 60, 12))
    columns = {"t": np.arange(12), "x": x, "y": x + shocks + rng.normal(0, 0.3, x.shape)}
    result = regress(columns, pool=True, predict={"scenarios": {"more": {"x": "+1"}}})
    table, whole = slopes_of(result), result.totals.filter(pl.col("g").is_null())
    own = (table["ci_high"] - table["ci_low"]).median()
    of_a_slope = (table["reported_high"] - table["reported_low"]).median() / own
    of_their_mean = ((whole["reported_high"] - whole["reported_low"]) / whole["rows"]).item() / own
    if is_shared:
        assert (of_a_slope, of_their_mean) == pytest.approx((1, 1), abs=0.25)
    else:
        assert of_a_slope < 0.6
        assert of_their_mean < 0.25


def test_a_plan_under_a_log_adds_up_means_even_for_a_group_of_one_row(tmp_path):
    frame = frame_of(groups(100)[0], one=([0.0], [0.0])).with_columns(pl.col("y").exp())
    pl.DataFrame({"g": ["one"], "x": [0.0]}).write_csv(tmp_path / "plan.csv")
    result = pooled(frame, {"path": str(tmp_path / "plan.csv"), "totals": True}, log="y")
    mean, median = result.totals.filter(g="one")["reported_estimate"], result.predictions["reported_estimate"]
    assert mean.item() / median.item() == pytest.approx(np.exp(1 / 2), rel=0.1)


def test_a_borrowed_slope_is_never_called_negligible_for_want_of_a_range():
    columns, _ = groups(10)
    columns["y"] -= 2 * columns["x"]
    assert slopes_of(pooled(frame_of(columns, one=([0.5], [1.0])))).filter(g="one")["claim"].item() == "unclear"


def test_units_and_the_order_of_the_rows_change_nothing():
    frame = frame_of(groups(12)[0], one=([0.5], [1.0]))
    moved = frame.reverse().with_columns(x=pl.col("x") * 1e3 + 1e9, y=pl.col("y") * 1e-6 - 1)
    assert np.allclose(slopes_of(pooled(moved))[REPORTED] * 1e9, slopes_of(pooled(frame))[REPORTED], rtol=1e-3)


def test_a_weight_counts_alike_in_every_group():
    columns, _ = groups(40, spread=0.5)
    weight = np.where(np.arange(40) % 2, 100.0, 1)[:, None] * np.ones(6)
    columns["y"] = 2 * columns["x"] + (columns["y"] - 2 * columns["x"]) / weight**0.5
    table = slopes_of(regress(columns | {"w": weight}, weights="w", pool=True))
    assert table["borrowed"][::2].median() > table["borrowed"][1::2].median() + 0.2


@pytest.mark.parametrize(
    "model",
    [
        {"log": ["x", "y"]},
        {"degree": 2},
        {"bend": {"x": 5}},
        {"intercept": False},
        {"x": ["x", "z"]},
        {"controls": "kind"},
    ],
)
def test_every_kind_of_term_is_pooled(model):
    rng = np.random.default_rng(2)
    frame = frame_of({"x": rng.uniform(2, 8, (30, 10)), "y": np.zeros((30, 10))}, one=([5.0], [0.0]))
    frame = frame.with_columns(
        y=3 * pl.col("x") + rng.normal(size=301) * 0.1, z=rng.normal(size=301), kind=rng.choice(["a", "b", "c"], 301)
    )
    point = {"x": 7, "z": 0} if "x" in model else {"x": 7}
    points = pooled(frame, {"at": [point]}, **model).predictions
    assert points["reported_estimate"].to_list() == pytest.approx([21] * 31, abs=0.3)
    assert covered(points, 21) == 1


def test_an_x_that_one_group_never_varies_gets_the_others_slope():
    columns, _ = groups(30, rows=10)
    other = np.random.default_rng(3).normal(size=(30, 10))
    other[0] = 1
    found = slope(regress(columns | {"x2": other, "y": columns["y"] + 5 * other}, pool=True), "x2")
    assert (found["g"], found["estimate"], found["borrowed"]) == ("0", None, 1)
    assert found["reported_low"] < 5 < found["reported_high"] < 6


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"by": []}, "needs groups to borrow from"),
        ({"time": "t", "lags": {"x": 1}}, "cannot be used with `model.lags`"),
        ({"cluster": "t"}, "`model.cluster` says they are not"),
        ({"bend": {"x": "auto"}}, "one place for the bend in 'x'"),
        ({"controls": "t", "categories": "t"}, "cannot hold 't' fixed"),
        ({"by": "half"}, "needs 3 groups .* and found 2"),
    ],
)
def test_what_cannot_be_pooled_is_refused(model, message):
    frame = frame_of(groups(4, rows=80)[0]).with_columns(t=pl.int_range(320) % 40, half=pl.int_range(320) % 2)
    with pytest.raises(fitsheet.FitsheetError, match=message):
        pooled(frame, **model)


def test_split_reports_too_few_to_hide_each_others_slopes_are_refused():
    frame = frame_of(groups(30)[0]).with_columns(region=pl.col("g").cast(pl.Int64) % 3)
    with pytest.raises(fitsheet.FitsheetError, match="work out another's slopes"):
        pooled(frame, report={"split_by": "region"}, by=["region", "g"])
