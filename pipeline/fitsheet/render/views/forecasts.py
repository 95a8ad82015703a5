"""Forecasts, with the periods across the page, and their totals."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.report import forecast_story
from fitsheet.language.report.alignment import aligned
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, MOST_ON_SCREEN, ReportContext
from fitsheet.render.views.forecast_summary import sum_of_groups
from fitsheet.render.views.group_lists import Listing
from fitsheet.render.views.listings import PREDICTED, is_plain_forecast, prediction_columns
from fitsheet.render.views.table import (
    Table,
    TableCell,
    TableColumn,
    estimate_columns,
    fits_across,
    number_column,
    span,
    verdict_text,
)
from fitsheet.tables.analysis import among
from fitsheet.tables.schemas import IS_OF_FORECAST, PREDICTIONS

_FEWEST_IN_BANDS = 3
_MOST_OF_ONLY_GROUP, _MOST_ON_A_PAGE, _MOST_ACROSS_GROUPS = 180, 24, 36  # Periods. They are the first, with no gaps.
_PERIODS_ACROSS = (6, 4, 3, 2, 1)
_NAME_ROOM = 120
_PERIODS, _GROUPS = "periods, the first", "groups, the largest"
_NO_FORECAST = [None, None, None]
_MOST_FIGURES_ON_SCREEN = 100_000  # Groups times periods: about 6 MB.


def is_listed_in_bands(points: Sequence[Record], words: Phrases) -> bool:
    return words.model.is_all_time and len(points) >= _FEWEST_IN_BANDS and all(map(is_plain_forecast, points))


def by_period(points: list[Record], words: Phrases, most: int) -> Table:
    """A plain forecast with a row for each period, which suits a screen and a spreadsheet."""
    periods, estimates, intervals, _ = prediction_columns(points[:most], words)
    columns = [TableColumn("Forecast", periods.cells), estimates, intervals]
    return Table("Predictions", columns, forecast_story.FORECAST_NOTE)


def of_group(points: list[Record], context: ReportContext) -> Table:
    """A plain forecast: on paper, in bands of a few periods. Each point carries its group's `time_step`."""
    words, total = context.words, len(points)
    printed = _MOST_OF_ONLY_GROUP if context.is_single else _MOST_ON_A_PAGE
    most = context.most_on_screen(total, context.paged.height)
    table = _in_bands(points[:printed], words).noted(context.cut_note(printed, total, _PERIODS, PREDICTIONS, most))
    if context.has_screen:
        table.on_screen = by_period(points, words, most).noted(context.cut_note(most, total, _PERIODS, PREDICTIONS))
    return table


def _in_bands(shown: Sequence[Record], words: Phrases) -> Table:
    _, estimates, intervals, _ = prediction_columns(shown, words)
    periods = [words.moment(point["time_value"], point["time_step"]) for point in shown]
    for count in _PERIODS_ACROSS:
        bands = range(0, len(shown), count)
        titles = [title for _ in bands for title in ("", estimates.heading, intervals.heading)]
        columns = [TableColumn("Forecast", titles[1:])]
        for place in range(min(count, len(shown))):
            cells: list[TableCell | str] = []
            for index in (start + place for start in bands):
                if index < len(shown):
                    cells += [TableCell(periods[index], "subheading"), estimates.cells[index], intervals.cells[index]]
                else:
                    cells += ["", "", ""]
            columns.append(TableColumn(periods[place], cells[1:], "number"))  # The first period is the heading.
        if fits_across(columns):
            break
    return Table("Predictions", columns, forecast_story.FORECAST_NOTE)


def of_groups(context: ReportContext) -> Listing:
    """The sum of the groups and the largest of them, over the periods that most forecast."""
    words, periods = context.words, context.periods_ahead[:_MOST_ACROSS_GROUPS]
    covered = _covered(periods, context)
    groups, summed = _largest(covered, MOST_GROUPS_AT_A_GLANCE), _summed(context)
    (*figures, interval), has_gaps = _figures([*summed, *groups], periods, context)

    totals = _totals(groups, context)
    before, after = ([], []) if totals else ([_verdicts(groups)], [interval])
    for count in (2 * _PERIODS_ACROSS[0], *_PERIODS_ACROSS):
        bands = [figures[start : start + count] for start in range(0, len(figures), count)]
        bands[0] = before + bands[0]
        bands[-1] = bands[-1] + after
        bands = [context.between_group_and_page([*summed, *groups], band, _NAME_ROOM) for band in bands]
        if all(map(fits_across, bands)):
            break

    notes = (
        forecast_story.forecasts_note(words, covered.height, context.fitted_count, has_gaps=has_gaps),
        context.cut_note(len(groups), covered.height, _GROUPS, PREDICTIONS, _most_groups_on_screen(context)),
    )
    tables = [*(Table("Forecasts", band) for band in bands[:-1]), Table("Forecasts", bands[-1], *notes)]
    cut = context.cut_note(len(periods), len(context.periods_ahead), _PERIODS, PREDICTIONS, MOST_ON_SCREEN)
    text = f"{_introduction(context)} {cut}".strip()
    on_screen = _on_screen(summed, context) if context.has_screen else None
    return Listing(text, [totals, *tables] if totals else tables, on_screen)


def _summed(context: ReportContext) -> list[Record]:
    """The row above the groups, if y adds up: page one's chart in figures."""
    if not (course := sum_of_groups(context)):
        return []
    label = "All groups" if course.label == f"all {context.words.groups}" else "Those up to date"
    points = {(None, time): [float(estimate), None, None] for time, estimate in zip(*course.ahead, strict=True)}
    return [{"group_id": None, "label": label, "points": points}]


def _introduction(context: ReportContext) -> str:
    return forecast_story.forecasts_introduction(context.words, is_smoothed=context.ahead["is_forecast"].all())


def _most_groups_on_screen(context: ReportContext) -> int:
    return min(MOST_ON_SCREEN, _MOST_FIGURES_ON_SCREEN // len(context.periods_ahead[:MOST_ON_SCREEN]))


def _on_screen(summed: list[Record], context: ReportContext) -> Listing:
    """One table of every group and period, where the paper has bands of the first."""
    words, periods = context.words, context.periods_ahead[:MOST_ON_SCREEN]
    covered = _covered(periods, context)
    groups = _largest(covered, _most_groups_on_screen(context))
    (*figures, interval), has_gaps = _figures([*summed, *groups], periods, context)
    totals = _totals(groups, context)
    columns = figures if totals else [_verdicts(groups), *figures, interval]
    notes = (
        forecast_story.forecasts_note(words, covered.height, context.fitted_count, has_gaps=has_gaps),
        context.cut_note(len(groups), covered.height, _GROUPS, PREDICTIONS),
        context.cut_note(len(periods), len(context.periods_ahead), _PERIODS, PREDICTIONS),
    )
    table = Table("Forecasts", context.between_group_and_page([*summed, *groups], columns, _NAME_ROOM), *notes)
    return Listing(_introduction(context), [totals, table] if totals else [table])


def _covered(periods: list[float], context: ReportContext) -> pl.DataFrame:
    ahead = context.ahead.filter(pl.col("time_value").is_in(periods))
    return context.fitted.join(ahead, "group_id", "semi", maintain_order="left")


def _largest(groups: pl.DataFrame, most: int) -> list[Record]:
    return groups.filter(pl.col("y_mean").abs().rank("ordinal", descending=True) <= most).to_dicts()


def _verdicts(groups: Sequence[Record]) -> TableColumn:
    cells = [TableCell(verdict_text(one["verdict"]), one["verdict"]) if one["verdict"] else "" for one in groups]
    return TableColumn("Verdict", cells)


def _figures(groups: list[Record], periods: list[float], context: ReportContext) -> tuple[list[TableColumn], bool]:
    """A column for each period and one for the last period's interval, to the same decimals; and if any has gaps."""
    words, rows = context.words, len(groups)
    ahead = context.ahead.filter(among([group["group_id"] for group in groups if "points" not in group]))
    points = {(key, time): triple for key, time, *triple in ahead.select("group_id", "time_value", *PREDICTED).rows()}
    points |= groups[0].get("points", {})
    triples = [points.get((group["group_id"], period), _NO_FORECAST) for period in periods for group in groups]
    values, last = [triple[0] for triple in triples], [end for _, *ends in triples[-rows:] for end in ends]
    texts = aligned([*values, *last], words.numbers)
    estimates, ends = texts[: len(triples)], texts[len(triples) :]
    columns = []
    for period, start in zip(periods, range(0, len(triples), rows), strict=True):
        own = slice(start, start + rows)
        columns.append(TableColumn.of_numbers(words.moment(period, context.time_step), estimates[own], values[own]))
    spans = list(map(span, ends[::2], ends[1::2]))
    interval = TableColumn.of_numbers(f"Its {words.level} interval", spans, last[::2], last[1::2])
    return [*columns, interval], _NO_FORECAST in triples


def _totals(groups: list[Record], context: ReportContext) -> Table | None:
    """The sum of all groups, then each group's: over the horizon, and over the first whole year if that differs."""
    words, totals, whole = context.words, context.results.totals, context.grand_totals
    records = [{"group_id": None, "label": "All groups", "verdict": None}, *groups]
    if not context.study.groups_add_up:
        records = groups
        whole = totals.filter(IS_OF_FORECAST).unique(["kind", "name"], keep="first").sort("kind", "name").to_dicts()
    if not whole:
        return None

    def of_each(total: Record) -> list[Record]:
        found = {one["group_id"]: one for one in totals.filter(kind=total["kind"], name=total["name"]).to_dicts()}
        return [found.get(record["group_id"], {}) for record in records]

    def growths(heading: str, sums: list[Record]) -> TableColumn:
        shares = [one.get("growth") for one in sums]
        return TableColumn.of_numbers(heading, [forecast_story.growth(words, share) for share in shares], shares)

    sums = of_each(whole[0])
    triples = [[one.get(name) for name in PREDICTED] for one in sums]
    columns = [_verdicts(records), *estimate_columns(("Total", f"{words.level} interval"), triples, words.numbers)]
    columns.append(growths("Growth", sums))
    if year := next((one for one in whole[1:] if one["complete"] and one["actual"]), None):
        sums = of_each(year)
        columns += [
            number_column(f"Year {year['name']}", [one.get(PREDICTED[0]) for one in sums], words.numbers),
            growths(f"Growth in {year['name']}", sums),
        ]
    own = totals.filter(pl.col("group_id").is_not_null(), kind="forecast")
    note = forecast_story.totals_note(words, len(context.totals_out_of_step), context.groups.height - own.height)
    return Table("Totals", context.between_group_and_page(records, columns, _NAME_ROOM), note)
