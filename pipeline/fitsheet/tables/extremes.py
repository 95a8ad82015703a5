"""The rows furthest from what the model expects of them."""

import polars as pl

from fitsheet.tables.analysis import Analysis

_ROUNDING = 1e-9  # Of y. An exact fit misses by less, and has no extremes.


def furthest_rows(analysis: Analysis) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `ROWS` most above and most below, the furthest first: in y's units or, under a logarithm, as a ratio."""
    study = analysis.dataset.study
    most = study.config.report.extremes
    actual, expected = pl.col("y_value"), pl.col("y_expected")
    distance = (actual / expected).log() if study.model.response.is_logged else actual - expected
    missed = analysis.rows.filter(expected.is_finite(), (actual - expected).abs() > _ROUNDING * actual.abs())

    def furthest(beyond: pl.Expr) -> pl.DataFrame:
        order = [beyond, -pl.col("row")]
        rows = missed.filter(beyond > 0).top_k(most, by=order).sort(order, descending=True)
        return rows.collect(engine="streaming")

    return furthest(distance), furthest(-distance)
