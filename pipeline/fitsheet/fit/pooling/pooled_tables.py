"""The tables of pooled lines. What the report leads with is pooled, and the classical columns stay the plain fit's."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Influence
from fitsheet.fit import tabulate
from fitsheet.fit.curves import curves
from fitsheet.fit.estimates import coefficients_table
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling.pooled_influence import no_influence
from fitsheet.fit.pooling.pooled_line import PooledLine
from fitsheet.fit.predictions import Wanted, predict
from fitsheet.stats.algebra import Floats, combine
from fitsheet.tables.arrays import Columns, frame
from fitsheet.tables.evidence import EvidenceLog, NotChecked
from fitsheet.tables.schemas import HOLDS_ZERO

_PLAIN_COEFFICIENTS = ("estimate", "std_error", "t_value", "p_value", "ci_low", "ci_high", "std_error_hc3", "vif")
_PLAIN_PREDICTIONS = ("fitted", "ci_low", "ci_high", "pi_low", "pi_high", "leverage")
_TERM = ("group_id", "term")


def pooled_coefficients(line: PooledLine, without_influential: Floats, plain: pl.DataFrame | None) -> pl.DataFrame:
    """`plain` is the table of the groups' own fits, if they have any.

    A group without an effect, among many with one, is drawn towards theirs. So only its own rows can make a claim.
    """
    fit = line.fit
    pooled = coefficients_table(line, without_influential)
    pooled = pooled.with_columns(borrowed=line.shares_borrowed[fit.active])
    own = (pooled.clear() if plain is None else plain).select(
        *_TERM,
        *_PLAIN_COEFFICIENTS,
        "joint_p_value",
        own_std_error="reported_std_error",
        own_df="df",
        own_claim="claim",
        own_p_value="reported_p_value",
    )
    both = pooled.drop(*_PLAIN_COEFFICIENTS, "joint_p_value").join(own, _TERM, "left", maintain_order="left")
    own_p = pl.col("own_p_value")
    rests_on_others = (pl.col("claim") == "chance") & (own_p.fill_null(1) > fit.model.rate)
    # An effect is negligible over the group's own range of x, so it must have one.
    has_no_range = (pl.col("claim") == "negligible") & pl.col("estimate").is_null()
    is_curved = (pl.col("own_claim") == "curved") & pl.col("claim").is_in(HOLDS_ZERO)
    withdrawn = pl.when((pl.col("own_claim") == "shared_trend") | is_curved).then("own_claim")
    claim = withdrawn.when(rests_on_others).then(pl.lit("borrowed")).when(has_no_range).then(pl.lit("unclear"))
    return both.with_columns(
        reported_p_value=pl.when(own_p.is_not_null()).then(pl.max_horizontal(own_p, "reported_p_value")),
        claim=claim.otherwise("claim"),
    ).drop("own_p_value", "own_claim")


def pooled_rows(line: PooledLine, without_influential: Floats, plain: pl.DataFrame) -> pl.DataFrame:
    """An outlier stays beside what its group's other rows predict, since that is what it was flagged for."""
    solution, real = line.fit.solution, line.fit.batch.real
    to_the_others = combine(np.nan_to_num(without_influential), solution.basis) / solution.scale
    expected = solution.fitted[real] + np.where(plain["influential"].to_numpy(), to_the_others[real], 0)
    pooled = pl.Series(line.fit.model.response.in_units(expected))
    return plain.with_columns(y_expected=pl.when("outlier").then("y_expected").otherwise(pooled))


def pooled_predictions(line: PooledLine, wanted: Wanted, gap_size: float, log: EvidenceLog) -> Iterator[pl.DataFrame]:
    made = (piece.drop(_PLAIN_PREDICTIONS) for piece in predict(line, wanted, gap_size, log))
    if line.own is None:
        yield from made
        return
    for piece, plain in zip(made, predict(line.own, wanted, gap_size, EvidenceLog()), strict=True):
        yield piece.hstack(plain.select(_PLAIN_PREDICTIONS))


def pooled_curves(line: PooledLine, influence: Influence, points: pl.DataFrame) -> Iterator[pl.DataFrame]:
    points = pl.concat([points, *_beside_a_constant_x(line)], how="diagonal")
    made = curves(line, influence, points)
    if line.own is None:
        yield from made
        return
    fit = line.own.fit
    for piece, plain, place in zip(made, curves(line.own, influence, points), fit.model.places, strict=False):
        has_own_line = pl.col("group_id").is_in(fit.batch.group_ids[fit.active[:, place].any(axis=1)].tolist())
        yield piece.with_columns(fitted_plain=pl.when(has_own_line).then(plain["fitted"]))


def _beside_a_constant_x(line: PooledLine) -> Iterator[pl.DataFrame]:
    """Points that stretch each group's curves to either side of an x that it never varies."""
    assert line.lessons.prior
    model, batch = line.fit.model, line.fit.batch
    scales = line.lessons.prior.under(model).units.scales
    for side in (-1, 1):
        ends: Columns = {"owner": np.arange(len(batch))}
        for x, place in zip(model.x, model.places, strict=False):
            low, high = batch.range_of(x)
            if not x.is_category:
                beside = x.in_units(x.on_scale(low) + side * scales[place.start])
                ends[x.column] = np.where(low < high, low, np.maximum(beside, 0 if x.low >= 0 else -np.inf))
        yield frame(ends)


def of_borrowers(
    fit: LeastSquares, line: PooledLine, checks: list[str], attention: float, log: EvidenceLog
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Of groups that are not `usable` alone. Nothing of them can be checked, so each needs caution."""
    batch, solution = fit.batch, fit.solution
    groups = tabulate.skipped_table(fit, ~fit.usable, log).with_columns(
        status=pl.lit("fitted"),
        verdict=pl.lit("caution"),
        verdict_check=pl.lit("sample_size"),
        typical_error=line.fit.sigma,
        outlier_count=0,
        influential_count=0,
    )
    yield "groups", groups
    is_the_reason = pl.col("check") == pl.col("verdict_check")
    findings = groups.join(pl.DataFrame({"check": checks}), how="cross", maintain_order="left_right").select(
        "group_id",
        "check",
        level=pl.when(is_the_reason).then(pl.lit("warning")).otherwise(pl.lit("skipped")),
        bearing=pl.when(is_the_reason).then(pl.lit("counts")),
        evidence=pl.when(is_the_reason).then("evidence").otherwise(log.add(NotChecked("no_own_line"))),
    )
    yield "findings", findings
    yield "coefficients", pooled_coefficients(line, no_influence(fit).change, None)
    # Like a skipped group, it has too few periods to show a calendar.
    moments = tabulate.moments_table(fit, None).with_columns(pl.col("step", "due").fill_nan(None))
    yield "moments", moments.with_columns(attention=pl.lit(attention))
    plain = {"fitted": solution.fitted, "residual": solution.response - solution.fitted, "leverage": solution.leverage}
    plain["y_expected"] = fit.model.response.in_units(line.at_rows)
    rows = batch.rows[batch.source[batch.real]].hstack(frame({name: of[batch.real] for name, of in plain.items()}))
    yield "rows", rows.with_columns(in_fit=True, outlier=False, influential=False)
