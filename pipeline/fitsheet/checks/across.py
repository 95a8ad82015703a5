"""Finishes the tables with what only all the groups together can tell."""

from collections.abc import Iterable, Sequence

import polars as pl

from fitsheet.tables.analysis import Part, Results
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.schemas import COEFFICIENTS, FINDINGS, GROUPS, PREDICTIONS, ROWS, Table

# Periods of silence after which a series has stopped. Irregular series are given longer.
_SILENT_STEPS, _SILENT_IRREGULAR_STEPS = 1.5, 10


def _false_discovery_control(coefficients: pl.DataFrame, rate: float) -> pl.DataFrame:
    """Benjamini and Hochberg (1995), for each term across the groups."""
    p = pl.col("reported_p_value")
    ranked = coefficients.select("term", p).with_row_index("place").sort(p, descending=True, nulls_last=True)
    rank = p.count() - pl.int_range(pl.len())
    q = ranked.select("place", q=(p * p.count() / rank).cum_min().clip(upper_bound=1).over("term")).sort("place")["q"]
    return coefficients.with_columns(q_value=q, significant=(q <= rate).fill_null(False))


def _finish_groups(groups: pl.DataFrame, moments: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    latest = dataset.time_range[1] if dataset.time_range else None
    patience = pl.when(pl.col("time_step") == "irregular").then(_SILENT_IRREGULAR_STEPS).otherwise(_SILENT_STEPS)
    weekend = pl.when(pl.col("time_step") == "working day").then(2).otherwise(0)
    # Ties go to the earlier label, so ranks never depend on the order of the file.
    return (
        dataset.labels.select("group_id")
        .join(groups, on="group_id", how="left", maintain_order="left")
        .join(moments.select("group_id", "step", "attention"), on="group_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("status").fill_null("skipped"),
            pl.col("reason").fill_null("No usable rows: every row was dropped."),
            pl.col("n").fill_null(0),
            attention_rank=pl.col("attention").round(9).rank("ordinal", descending=True),
            stopped_reporting=pl.lit(latest, pl.Float64) - pl.col("time_max") > patience * pl.col("step") + weekend,
        )
        .drop("step", "attention")
    )


def conclude(parts: Sequence[Part], dataset: Dataset) -> Results:
    """The finished tables. Only the flagged rows of each part are read."""
    model = dataset.study.config.model
    places = dataset.labels["group_id"].arg_sort()

    def gathered(table: Table, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        whole = pl.concat([pl.DataFrame(schema=table.schema(len(model.x))), *frames])
        order = places.gather(whole["group_id"]).cast(pl.Int64) * 2**32 + pl.int_range(whole.height, eager=True)
        return whole[order.sort() % 2**32]

    nothing = pl.DataFrame(schema={"group_id": pl.UInt32, "step": pl.Float64, "attention": pl.Float64})
    moments = pl.concat([part.moments for part in parts if part.moments.height] or [nothing]).sort("group_id")
    flags = gathered(ROWS, (part.rows.filter(pl.col("outlier") | pl.col("influential")) for part in parts))
    size = (pl.col("y_value") - pl.col("y_expected")).abs()
    coefficients = gathered(COEFFICIENTS, (part.coefficients for part in parts))
    return Results(
        groups=GROUPS.conform(_finish_groups(gathered(GROUPS, (part.groups for part in parts)), moments, dataset)),
        coefficients=_false_discovery_control(coefficients, 1 - model.confidence),
        predictions=gathered(PREDICTIONS, (part.predictions for part in parts)),
        findings=gathered(FINDINGS, (part.findings for part in parts)),
        flags=flags.sort(pl.col("acknowledged").is_null(), size, descending=True, nulls_last=True, maintain_order=True),
        moments=moments,
    )
