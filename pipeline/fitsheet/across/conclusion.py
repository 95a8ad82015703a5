"""Finishes the tables with what only all the groups together can tell."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from fitsheet.across.grand_total import with_all_groups, without_the_stopped
from fitsheet.tables.analysis import UNFITTED_ROWS, Part, Results
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.schemas import (
    COEFFICIENTS,
    COURSES,
    FINDINGS,
    GROUPS,
    PREDICTIONS,
    ROWS,
    TOTALS,
    TRACES,
    TableSchema,
)

# Periods of silence after which a series has stopped. Irregular series are given longer.
_SILENT_STEPS, _SILENT_IRREGULAR_STEPS = 1.5, 10
_CELLS_GATHERED_AT_ONCE = 5_000_000


def _false_discovery_control(coefficients: pl.DataFrame, rate: float) -> pl.DataFrame:
    """Benjamini and Hochberg (1995), for each term across the groups."""
    p = pl.col("reported_p_value")
    ranked = coefficients.select("term", p).with_row_index("place").sort(p, descending=True, nulls_last=True)
    rank = p.count() - pl.int_range(pl.len())
    q = ranked.select("place", q=(p * p.count() / rank).cum_min().clip(upper_bound=1).over("term")).sort("place")["q"]
    significant = (q <= rate).fill_null(False)
    claim = pl.when(significant).then(pl.lit("clear")).otherwise("claim")
    return coefficients.with_columns(q_value=q, significant=significant, claim=claim)


def _finish_groups(groups: pl.DataFrame, moments: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    latest = dataset.time_range[1] if dataset.time_range else None
    if (intervention := dataset.study.model.intervention) is not None:
        latest = intervention  # A group's own times are those of its baseline.
    patience = pl.when(pl.col("time_step") == "irregular").then(_SILENT_IRREGULAR_STEPS).otherwise(_SILENT_STEPS)
    # A series is not silent while it is closed, or where no row means zero.
    closed = np.inf if dataset.study.config.predict.absent == "zero" else pl.col("closed")
    # Ties go to the earlier label, so ranks never depend on the order of the file.
    return (
        dataset.labels.select("group_id")
        .join(groups, on="group_id", how="left", maintain_order="left")
        .join(
            moments.select("group_id", "step", "closed", "attention"), on="group_id", how="left", maintain_order="left"
        )
        .with_columns(
            pl.col("status").fill_null("skipped"),
            pl.col("reason").fill_null("No usable rows: every row was dropped."),
            pl.col("n").fill_null(0),
            attention_rank=pl.col("attention").round(9).rank("ordinal", descending=True),
            stopped_reporting=pl.lit(latest, pl.Float64) - pl.col("time_max") > patience * pl.col("step") + closed,
        )
        .drop("step", "closed", "attention")
    )


def conclude(parts: Iterable[Part], dataset: Dataset) -> Results:
    """The finished tables. Only the flagged rows of each part are kept. Hold no part: its memory is reused."""
    model = dataset.study.model
    places = dataset.labels["group_id"].arg_sort()
    tables = (GROUPS, COEFFICIENTS, PREDICTIONS, FINDINGS, TOTALS, COURSES, TRACES, ROWS)
    pieces = {table.name: [pl.DataFrame(schema=table.schema(len(model.inputs)))] for table in tables}
    summed, unfitted = [], [pl.DataFrame(schema=UNFITTED_ROWS)]
    for part in parts:
        for table in tables[:-1]:
            # Joining a part's batches moves them into Polars' memory, which `gathered` can use again.
            pieces[table.name].append(getattr(part, table.name).rechunk())
        pieces[ROWS.name].append(part.rows.filter(pl.col("outlier") | pl.col("influential")))
        unfitted.append(part.unfitted_rows)
        summed += [part.moments] if part.moments.height else []

    def gathered(table: TableSchema) -> pl.DataFrame:
        """In the order of the labels. A few columns at a time, so that the table is never held twice."""
        whole = pl.concat(pieces.pop(table.name), rechunk=False)
        keys = places.gather(whole["group_id"]).cast(pl.Int64) * 2**32 + pl.int_range(whole.height, eager=True)
        order = (keys.sort() % 2**32).cast(pl.UInt32)
        names, slabs = whole.columns, []
        step = max(1, _CELLS_GATHERED_AT_ONCE // max(whole.height, 1))
        for start in range(0, len(names), step):
            slab = pl.DataFrame([whole.drop_in_place(name) for name in names[start : start + step]])
            slabs.append(slab.rechunk()[order])
        return pl.DataFrame([column for slab in slabs for column in slab])

    nothing = pl.DataFrame(
        schema={"group_id": pl.UInt32, "step": pl.Float64, "closed": pl.Float64, "attention": pl.Float64}
    )
    moments, flags = pl.concat(summed or [nothing]).sort("group_id"), gathered(ROWS)
    size = (pl.col("y_value") - pl.col("y_expected")).abs()
    groups = GROUPS.conform(_finish_groups(gathered(GROUPS), moments, dataset))
    results = Results(
        groups=groups,
        coefficients=_false_discovery_control(gathered(COEFFICIENTS), model.rate),
        predictions=gathered(PREDICTIONS),
        findings=gathered(FINDINGS),
        totals=without_the_stopped(gathered(TOTALS), groups),
        courses=gathered(COURSES),
        traces=gathered(TRACES),
        flags=flags.sort(pl.col("acknowledged").is_null(), size, descending=True, nulls_last=True, maintain_order=True),
        moments=moments,
        unfitted_rows=pl.concat(unfitted),
    )
    results = with_all_groups(results, dataset.study)
    results.verify()
    return results
