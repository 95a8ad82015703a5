"""Tells a slope that moved from one that wobbled.

A slope is a weighted sum of y. Between two runs, the noise in a shared row counts only as far as the row's weight
changed, so the difference has variance s² Σ (w_new − w_old)², with a weight of 0 where a run lacks the row. For added
rows this is the test of Chow (1960) applied to one coefficient. s comes from the reported standard error, and so
allows for autocorrelation and unequal spread.
"""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.compare.messages import Row, told_apart, worded
from fitsheet.wording import Vocabulary

SLOPE_KINDS = ("predictor", "power", "trend")
# Shared among all the slopes that could have moved (Bonferroni). It is set below the promised 5% of runs, since real
# errors have heavier tails than the t distribution.
_FALSE_ALARMS_PER_RUN = 0.02
# One odd new row can make a tiny move certain. A move matters only from this many standard errors.
_SMALLEST_MOVE = 1.0
_ROUNDING = 1e-9
_FREEDOMS = np.geomspace(1e6, 0.5, 200)


def pair_slopes(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Each frame has coefficients with their group's `sigma`."""
    shared = ["group_id", "term", "estimate", "reported_std_error", "reported_low", "reported_high", "sigma"]
    slopes = new.filter(pl.col("term_kind").is_in(SLOPE_KINDS)).select(*shared, "term_kind", "x_index")
    return slopes.join(old.select(shared), on=["group_id", "term"], suffix="_old", maintain_order="left")


def worth_testing(slopes: pl.DataFrame, confidence: float) -> pl.DataFrame:
    error = pl.min_horizontal(pl.col("reported_std_error", "reported_std_error_old").replace(0, None)).fill_null(0)
    move = (pl.col("estimate") - pl.col("estimate_old")).abs()
    large = slopes.filter(move > _SMALLEST_MOVE * error).with_columns(weight=move / error)
    return large.with_columns(_freedom(large, side, confidence) for side in ("", "_old"))


def _freedom(slopes: pl.DataFrame, side: str, confidence: float) -> pl.Series:
    """The degrees of freedom that the reported interval implies: under autocorrelation, far fewer than the rows."""
    width = slopes[f"reported_high{side}"] - slopes[f"reported_low{side}"]
    multiple = (width / 2 / slopes[f"reported_std_error{side}"]).fill_nan(0).fill_null(0).to_numpy()
    return pl.Series(f"freedom{side}", np.interp(multiple, special.stdtrit(_FREEDOMS, (1 + confidence) / 2), _FREEDOMS))


def judge_slopes(slopes: pl.DataFrame, rows: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The slopes with `p_value`. `rows` are the matched rows; `old` and `new` are each run's weights."""
    kept = rows.filter(fate="kept").select("row", "row_old")
    old = old.rename({"row": "row_old"}).join(kept, on="row_old", how="left")
    both = new.join(old, on=["group_id", "term", "row"], how="full", coalesce=True, suffix="_old")
    now, was = pl.col("weight"), pl.col("weight_old")
    sums = both.group_by("group_id", "term").agg(
        size=now.pow(2).sum().sqrt(),
        size_old=was.pow(2).sum().sqrt(),
        shift=(now.fill_null(0) - was.fill_null(0)).pow(2).sum(),
        shift_new=pl.when(was.is_null()).then(now).pow(2).sum(),
        retained=(now + was).count() / was.count(),
    )
    tested = slopes.join(sums, on=["group_id", "term"], how="left", maintain_order="left")

    def noise(side: str) -> pl.Expr:
        return pl.max_horizontal(f"sigma{side}", pl.col(f"reported_std_error{side}") / pl.col(f"size{side}"), 0)

    def chance(variance: pl.Expr, freedom: pl.Expr) -> pl.Series:
        t = (pl.col("estimate") - pl.col("estimate_old")).abs() / variance.sqrt()
        columns = tested.select(t=t.fill_nan(0), freedom=freedom)
        return pl.Series(2 * special.stdtr(columns["freedom"].to_numpy(), -columns["t"].to_numpy()))

    # A perfect fit shows no noise, which is not to say that there is none.
    s_new, s_old = (
        pl.when(noise(side) > _ROUNDING * noise(other)).then(noise(side)).otherwise(noise(other))
        for side, other in (("", "_old"), ("_old", ""))
    )
    shift, shift_new = pl.col("shift"), pl.col("shift_new")
    by_old, by_new = chance(s_old**2 * shift, pl.col("freedom_old")), chance(s_new**2 * shift, pl.col("freedom"))
    apart = chance(s_old**2 * (shift - shift_new) + s_new**2 * shift_new, pl.min_horizontal("freedom", "freedom_old"))
    # A real change swells the noise of the run that straddles it, and a corrected typo that of the run before. So
    # where most rows stayed, the quieter run is the judge. Where most are replaced, each run answers for its own.
    p_value = pl.when(pl.col("retained") >= 0.5).then(pl.min_horizontal(by_old.alias("old"), by_new)).otherwise(apart)
    y_size = rows.group_by("group_id").agg(y_size=pl.col("y_value").abs().mean())
    is_real = (pl.col("estimate") - pl.col("estimate_old")).abs() > 1e-13 * pl.col("y_size") * pl.col("size")
    tested = tested.join(y_size, on="group_id", how="left", maintain_order="left")
    return tested.select(*slopes.columns, p_value=pl.when(is_real).then(p_value).fill_nan(None))


def word_slopes(slopes: pl.DataFrame, tests: int, words: Vocabulary) -> pl.DataFrame:
    model = words.model

    def in_full(slope: Row) -> str:
        was, now = slope["estimate_old"], slope["estimate"]
        verb = "rose" if now > was else "fell"
        x = model.time if slope["term_kind"] == "trend" else model.x[slope["x_index"]]
        if model.degree > 1 and slope["term_kind"] != "trend":
            before, after = told_apart(words.numbers.number, was, now)
            return f"The coefficient of {slope['term']} {verb} from {before} to {after}."
        assert x is not None
        before, after = told_apart(lambda value, digits: words.slope(x, value, digits), was, now)
        subject = (
            "trend" if slope["term_kind"] == "trend" else "slope" if len(model.x) == 1 else f"slope on {words.label(x)}"
        )
        return f"The {subject} {verb} from {before} to {after} {words.step(x)}."

    moved = slopes.filter(pl.col("p_value") * tests < _FALSE_ALARMS_PER_RUN)
    before, after = (pl.col(name).round_sig_figs(4) for name in ("estimate_old", "estimate"))
    return worded(
        "slope_moved", moved, in_full, pl.format("The coefficient of {} moved from {} to {}.", "term", before, after)
    )
