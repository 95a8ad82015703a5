"""The share of an analysis that one split report may show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.across.grand_total import with_all_groups
from fitsheet.across.overview import overview
from fitsheet.model import Level, Model
from fitsheet.tables.analysis import Analysis, Piece, Results, among
from fitsheet.tables.disclosure import own_ledger, own_study


def subset(analysis: Analysis, group_ids: Sequence[int]) -> Analysis:
    """All that is known of these groups, and nothing of the others. Ids and q-values stay; ranks start again at 1."""
    wanted, whole = among(group_ids), analysis.results
    pieces = tuple(replace(one, rows=one.rows.filter(wanted)) for one in analysis.pieces if one.own(group_ids))
    rows, usable = replace(analysis, kept_pieces=pieces).rows, int(analysis.dataset.labels["n"].sum())
    points = analysis.dataset.points.filter(wanted)
    study = own_study(analysis.dataset.study, rows, points)
    groups = whole.groups.filter(wanted).with_columns(pl.col("attention_rank").rank("ordinal").cast(pl.Int64))
    results = Results(
        groups=groups,
        coefficients=whole.coefficients.filter(wanted),
        predictions=whole.predictions.filter(wanted),
        findings=whole.findings.filter(wanted),
        totals=whole.totals.filter(wanted),
        courses=whole.courses.filter(wanted),
        traces=whole.traces.filter(wanted),
        flags=whole.flags.filter(wanted),
        unfitted_rows=whole.unfitted_rows.filter(wanted),
        moments=_of_terms(whole.moments.filter(wanted), analysis.dataset.study.model, study.model),
    )
    results = with_all_groups(results, study)
    first, last = groups.select(pl.min("time_min"), pl.max("time_max")).row(0)
    if study.model.intervention is not None:  # The groups' own times end with their baselines.
        last = rows.select(pl.max("time_value")).collect().item()
    dataset = replace(
        analysis.dataset,
        study=study,
        labels=analysis.dataset.labels.filter(wanted),
        points=points,
        plan_labels=analysis.dataset.plan_labels.filter(wanted),
        ledger=own_ledger(analysis.dataset.ledger, group_ids, rows, usable),
        time_range=None if first is None else (first, last),
    )
    details = tuple(_with_own_levels(one, study.model) for one in analysis.details if one.own(group_ids))
    return replace(
        analysis,
        dataset=dataset,
        results=results,
        overview=overview(results, dataset),
        kept_pieces=pieces,
        details=details,
    )


def _of_terms(moments: pl.DataFrame, whole: Model, own: Model) -> pl.DataFrame:
    """Without the columns of the levels that these groups lack."""
    if len(own.coefficients) == len(whole.coefficients) or moments.is_empty():
        return moments
    columns = [one for one in whole.coefficients if one.kind != "intercept"]
    kept = [place for place, one in enumerate(columns) if not isinstance(one, Level) or one in own.coefficients]
    kept.append(len(columns))  # That of y.
    means = moments["means"].to_numpy()
    products = moments["products"].to_numpy().reshape(len(means), len(columns) + 1, -1)[:, kept][:, :, kept]
    return moments.with_columns(
        pl.Series("means", means[:, kept]), pl.Series("products", products.reshape(len(means), -1))
    )


def _with_own_levels(detail: Piece, model: Model) -> Piece:
    """A category's curve has a point for every level of the run."""
    curves = detail.curves
    for index, x in enumerate(model.x):
        if x.is_category and curves is not None:
            is_own = pl.col("x_value").is_in(np.array(x.levels.order, dtype=np.float64))
            curves = curves.filter((pl.col("x_index") != index) | is_own)
    return replace(detail, curves=curves)
