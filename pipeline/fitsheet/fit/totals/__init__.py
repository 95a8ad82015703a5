"""Sums with their intervals: a plan's total, and the difference that an intervention or a scenario makes."""

from collections.abc import Iterator

import polars as pl

from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.predictions import Wanted
from fitsheet.fit.totals.plan import plan_of, plan_tables
from fitsheet.fit.totals.what_if import scenario_tables
from fitsheet.tables.dataset import Study


def summed_tables(
    uncertainty: Uncertainty, wanted: Wanted | None, predictions: list[pl.DataFrame], study: Study
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Pieces of `TOTALS` and `TRACES`, by the table's name, for the plan and the scenarios."""
    predict = study.config.predict
    if not (predict.totals or predict.scenarios):
        return
    plan = plan_of(uncertainty, wanted) if wanted and predict.path else None
    if plan and wanted and predict.totals:
        yield from plan_tables(uncertainty, plan, wanted.forecasts, pl.concat(predictions))
    if plan or not predict.path:
        yield from scenario_tables(uncertainty, plan, study)
