"""Forecasts, with the periods across the page."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitsheet.render.phrases import Phrases, Record, verdict_text
from fitsheet.render.views import listings
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, ReportContext
from fitsheet.render.views.group_lists import Listing
from fitsheet.render.views.table import Cell, Column, Table, estimate_columns, fits_across

AHEAD = (pl.col("point_source") == "horizon") & pl.col("fitted").is_not_null()
_LONGEST_HORIZON = 12
_PERIODS_ACROSS = (6, 4, 3)
_NAME_ROOM = 120


def of_group(points: Sequence[Record], words: Phrases) -> Table | None:
    """All of a plain forecast, in bands of a few periods. Each point carries its group's `time_step`."""
    if not (words.is_all_time and 2 < len(points) <= _LONGEST_HORIZON and all(map(listings.is_plain_forecast, points))):
        return None
    periods, fitted, intervals, _ = listings.prediction_columns(points, words)
    stacks = [
        [Cell(period.text, "subheading"), *figures]
        for period, *figures in zip(periods.cells, fitted.cells, intervals.cells, strict=True)
        if isinstance(period, Cell)
    ]
    for count in _PERIODS_ACROSS:
        bands = -(-len(points) // count)
        columns = [Column("Forecast", (["", fitted.heading, intervals.heading] * bands)[1:])]
        for place in range(min(count, len(points))):
            cells = [cell for stack in stacks[place::count] for cell in stack][1:]
            heading = words.when(points[place]["time_value"], points[place]["time_step"])
            columns.append(Column(heading, cells + [""] * (3 * bands - 1 - len(cells)), "number"))
        if fits_across(columns):
            return Table("Predictions", columns, f"{listings.FORECAST_NOTE} {listings.prediction_note(words)}".strip())
    return None


def of_groups(source: ReportContext) -> Listing:
    """Every group, over the periods that most of them forecast."""
    words, fixed = source.words, source.words.numbers.fixed
    ahead = source.results.predictions.filter(AHEAD)
    end = pl.col("time_value").max().over("group_id")
    periods = ahead.filter(end == end.mode().max())["time_value"].unique().sort()
    ahead = ahead.filter(pl.col("time_value").is_in(periods.implode()))
    covered = source.fitted.filter(pl.col("group_id").is_in(ahead["group_id"].implode()))
    size_rank = pl.col("y_mean").abs().rank("ordinal", descending=True)
    groups = covered.filter(size_rank <= MOST_GROUPS_AT_A_GLANCE).to_dicts()
    ahead = ahead.filter(pl.col("group_id").is_in([group["group_id"] for group in groups]))
    points = {(point["group_id"], point["time_value"]): point for point in ahead.to_dicts()}
    verdicts = Column("Verdict", [Cell(verdict_text(group["verdict"]), group["verdict"]) for group in groups])

    for count in range(min(len(periods), _PERIODS_ACROSS[0]), 0, -1):
        shown = periods.gather(np.linspace(len(periods) - 1, 0, count).round().astype(int)).sort()
        by_period = {
            period: [points.get((group["group_id"], period), {}) for group in groups] for period in shown.to_list()
        }
        columns = source.between_group_and_page(groups, [verdicts, *_figures(by_period, source)], _NAME_ROOM)
        if fits_across(columns):
            break

    last = words.when(periods[-1], source.time_step)
    text = f"{words.heading(words.settings.y, words.y)}, if the past pattern goes on. The interval is for {last}."
    if len(shown) < len(periods):
        text += f" These are {len(shown)} of the {fixed(len(periods))} periods; a group’s page has more."
    notes = [listings.prediction_note(words)]
    if not all(map(all, by_period.values())):
        notes.append("A dash means that the group’s data end at another time, and so does its forecast.")
    if others := source.fitted_count - covered.height:
        notes.append(f"Left out: {words.numbers.count(others, 'group')} with no forecast for these periods.")
    if len(groups) < covered.height:
        notes.append(f"These are the {len(groups)} largest groups; predictions.parquet has them all.")
    return Listing(text, [Table("Forecasts", columns, " ".join(notes).strip())])


def _figures(by_period: dict[float, list[Record]], source: ReportContext) -> list[Column]:
    """A column for each period and one for the last period's interval, all to the same decimals."""
    words, names = source.words, ("fitted", "reported_low", "reported_high")
    triples = [[point.get(name) for name in names] for points in by_period.values() for point in points]
    estimates, intervals = estimate_columns(("", f"{words.level} interval"), triples, words.numbers)
    rows = len(triples) // len(by_period)
    columns = [
        Column(words.when(period, source.time_step), estimates.cells[place * rows : (place + 1) * rows], "number")
        for place, period in enumerate(by_period)
    ]
    return [*columns, Column(intervals.heading, intervals.cells[-rows:], "number")]
