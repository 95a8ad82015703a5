"""Forecasts, with the periods across the page."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.selections import median_note
from fitsheet.language.report.time_series import FORECAST_NOTE, forecasts_introduction, forecasts_note
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, ReportContext
from fitsheet.render.views.group_lists import Listing
from fitsheet.render.views.listings import PREDICTED, is_plain_forecast, prediction_columns
from fitsheet.render.views.table import Table, TableCell, TableColumn, estimate_columns, fits_across, verdict_text

AHEAD = (pl.col("point_source") == "horizon") & pl.col("fitted").is_not_null()
_HORIZONS_IN_BANDS = range(3, 13)
_PERIODS_ACROSS = (6, 4, 3)
_NAME_ROOM = 120


def of_group(points: Sequence[Record], words: Phrases) -> Table | None:
    """All of a plain forecast, in bands of a few periods. Each point carries its group's `time_step`."""
    if not (words.model.is_all_time and len(points) in _HORIZONS_IN_BANDS and all(map(is_plain_forecast, points))):
        return None
    _, fitted, intervals, _ = prediction_columns(points, words)
    periods = [words.moment(point["time_value"], point["time_step"]) for point in points]
    for count in _PERIODS_ACROSS:
        bands = range(0, len(points), count)
        titles = [title for _ in bands for title in ("", fitted.heading, intervals.heading)]
        columns = [TableColumn("Forecast", titles[1:])]
        for place in range(min(count, len(points))):
            cells: list[TableCell | str] = []
            for index in (start + place for start in bands):
                if index < len(points):
                    cells += [TableCell(periods[index], "subheading"), fitted.cells[index], intervals.cells[index]]
                else:
                    cells += ["", "", ""]
            columns.append(TableColumn(periods[place], cells[1:], "number"))  # The first period is the heading.
        if fits_across(columns):
            return Table("Predictions", columns, FORECAST_NOTE, median_note(words))
    return None


def of_groups(context: ReportContext) -> Listing:
    """Every group, over the periods that most of them forecast."""
    words, ahead = context.words, context.results.predictions.filter(AHEAD)
    end = pl.col("time_value").max().over("group_id")
    periods = ahead.filter(end == end.mode().max())["time_value"].unique().sort()
    ahead = ahead.filter(pl.col("time_value").is_in(periods.implode()))
    covered = context.fitted.filter(pl.col("group_id").is_in(ahead["group_id"].implode()))
    size_rank = pl.col("y_mean").abs().rank("ordinal", descending=True)
    groups = covered.filter(size_rank <= MOST_GROUPS_AT_A_GLANCE).to_dicts()
    ahead = ahead.filter(pl.col("group_id").is_in([group["group_id"] for group in groups]))
    points = {(point["group_id"], point["time_value"]): point for point in ahead.to_dicts()}
    verdicts = TableColumn("Verdict", [TableCell(verdict_text(group["verdict"]), group["verdict"]) for group in groups])

    for count in range(min(len(periods), _PERIODS_ACROSS[0]), 0, -1):
        shown = periods.gather(np.linspace(len(periods) - 1, 0, count).round().astype(int)).sort().to_list()
        by_period = {period: [points.get((group["group_id"], period), {}) for group in groups] for period in shown}
        columns = context.between_group_and_page(groups, [verdicts, *_figures(by_period, context)], _NAME_ROOM)
        if fits_across(columns):
            break

    text = forecasts_introduction(words, words.moment(periods[-1], context.time_step), len(shown), len(periods))
    has_gaps = not all(map(all, by_period.values()))
    note = forecasts_note(words, len(groups), covered.height, context.fitted_count, has_gaps=has_gaps)
    return Listing(text, [Table("Forecasts", columns, median_note(words), note)])


def _figures(by_period: dict[float, list[Record]], context: ReportContext) -> list[TableColumn]:
    """A column for each period and one for the last period's interval, all to the same decimals."""
    words = context.words
    triples = [[point.get(name) for name in PREDICTED] for points in by_period.values() for point in points]
    estimates, intervals = estimate_columns(("", f"{words.level} interval"), triples, words.numbers)
    rows = len(triples) // len(by_period)
    columns = [
        TableColumn(words.moment(period, context.time_step), estimates.cells[start : start + rows], "number")
        for period, start in zip(by_period, range(0, len(triples), rows), strict=True)
    ]
    return [*columns, TableColumn(intervals.heading, intervals.cells[-rows:], "number")]
