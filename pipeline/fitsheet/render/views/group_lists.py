"""The sections that list groups, outliers and predictions across the whole report."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.render import theme
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.overviews import thumbnails
from fitsheet.render.gallery import Place, side_by_side
from fitsheet.render.phrases import Record, fault, listed, naive_guess, sentence, verdict_text
from fitsheet.render.views import listings
from fitsheet.render.views.context import MOST_THUMBNAILS, ReportContext
from fitsheet.render.views.key_figures import share
from fitsheet.render.views.table import Cell, Column, Table, estimate_columns, number_column

_MOST_RANKED, _PRINTED_WHEN_ALL_PAGED = 150, 50
_MOST_OUTLIERS, _MOST_PREDICTIONS, _MOST_EVENTS = 15, 12, 5


@dataclass(frozen=True)
class Listing:
    introduction: str
    tables: list[Table]


@dataclass(frozen=True)
class Multiples:
    introduction: str
    rows: list[list[Place]]
    per_row: int


def small_multiples(source: ReportContext) -> Multiples:
    words, ids = source.words, source.neediest(MOST_THUMBNAILS)["group_id"]
    per_row = 3 if len(ids) in (2, 3, 5, 6, 9) else 4
    plots, shared = thumbnails([GroupCharts(source.featured[key], words) for key in ids], per_row, words)
    model = words.settings
    y, x = (words.heading(column, words.label(column)) for column in (model.y, model.x[0]))
    text = f"{y} against {x}{words.adjustment}. "
    text += "All panels share their scales" if shared else "Each panel has its own scales"
    text += ". Diamonds are outliers, and rings influential rows."
    if len(plots) < source.fitted_count:
        text += f" These are the {len(plots)} of {words.numbers.fixed(source.fitted_count)} that most need attention."
    anchors = [source.anchor(key) for key in ids]
    figures = [source.gallery.add(plot) for plot in plots]
    rows = [slice(start, start + per_row) for start in range(0, len(plots), per_row)]
    return Multiples(text, [side_by_side(figures[row], anchors[row]) for row in rows], per_row)


def ranking(source: ReportContext) -> Listing:
    words, numbers = source.words, source.words.numbers
    paged = source.paged["group_id"].to_list()
    ranked = source.neediest(max(_MOST_RANKED, len(paged)), first=paged).sort("attention_rank")
    slopes = source.slopes(0).select("group_id", "estimate", "reported_low", "reported_high")
    groups = ranked.join(slopes, on="group_id", how="left", maintain_order="left").to_dicts()
    columns = [
        Column("Verdict", [_verdict(group, source) for group in groups]),
        number_column("Rows", [group["n"] for group in groups], numbers),
    ]
    text = "Those that most need attention come first."
    if words.settings.degree == 1:
        x, names = words.settings.x[0], ("estimate", "reported_low", "reported_high")
        triples = [[None if g[name] is None else words.effect(x, g[name]) for name in names] for g in groups]
        name, plural = ("Elasticity", "Elasticities") if words.is_elasticity(x) else ("Slope", "Slopes")
        columns += estimate_columns((name, f"{words.level} interval"), triples, numbers)
        text += f" {plural} are in {words.slope_measure(x)}."
    columns.append(Column("R²", [Cell(share(g["r_squared"], words), order=g["r_squared"]) for g in groups], "number"))
    total = numbers.fixed(source.fitted_count)
    if len(groups) < source.fitted_count:
        text += f" These are {numbers.fixed(len(groups))} of {total}; groups.parquet has them all."
    if 0 < source.paged.height < source.fitted_count:
        text += f" Pages follow for {numbers.fixed(source.paged.height)}, as `report.group_pages` allows."
    table = Table("Groups", source.between_group_and_page(groups, columns, room=theme.TEXT_WIDTH))
    if source.paged.height == len(groups) > 2 * _PRINTED_WHEN_ALL_PAGED:
        table.printed_rows = _PRINTED_WHEN_ALL_PAGED
        table.printed_note = (
            f"The other {numbers.fixed(len(groups) - table.printed_rows)} are in the bookmarks, by name."
        )
    return Listing(text, [table])


def outliers(source: ReportContext) -> Listing:
    words, overview, count = source.words, source.analysis.overview, source.words.numbers.count
    flags = source.results.flags.filter("outlier")
    fresh = flags.filter(pl.col("acknowledged").is_null())
    chance = overview.chance_outliers
    by_chance = "less than one" if chance < 0.75 else f"about {words.numbers.fixed(chance)}"
    text = (
        f"{count(flags.height, 'row')} in {count(flags['group_id'].n_unique(), 'group')} "
        f"{'lies' if flags.height == 1 else 'lie'} far from the pattern of the rest; chance alone would give "
        f"{by_chance}. No row was removed."
    )
    if known := flags.height - fresh.height:
        text += f" The config acknowledges {words.numbers.fixed(known)}, which this list leaves out."
    tables = [_events(source)] if overview.events else []
    if records := source.labelled(fresh.head(_MOST_OUTLIERS)):
        note = listings.DIFFERENCE_NOTE
        if fresh.height > len(records):
            note += f" These {len(records)} matter most; rows.parquet has them all."
        heading = words.label(words.settings.id or words.settings.time or "Row")
        columns = listings.flag_columns(heading, records, words, with_x=False)
        tables.append(Table("Outliers", source.between_group_and_page(records, columns), note))
    return Listing(text, tables)


def predictions_at_risk(source: ReportContext) -> Listing:
    words, predictions = source.words, source.results.predictions
    risky, count = predictions.filter(listings.RISKY), words.numbers.count
    text = (
        f"Of {count(predictions.height, 'prediction')}, {count(risky.height, 'is', 'are')} at risk. Their intervals "
        "assume that the pattern goes on where there are no data to confirm it."
    )
    worst = risky.sort("impossible", "leverage", descending=True, nulls_last=True, maintain_order=True)
    points = source.labelled(
        (
            worst if risky.height <= _MOST_PREDICTIONS else worst.unique("group_id", keep="first", maintain_order=True)
        ).head(_MOST_PREDICTIONS)
    )
    note = listings.prediction_note(words)
    if risky.height > len(points):
        note += " These are the least supported, one for each group; predictions.parquet has them all."
    columns = source.between_group_and_page(points, listings.prediction_columns(points, words))
    return Listing(text, [Table("Predictions at risk", columns, note.strip())])


def series(source: ReportContext) -> Table:
    """How regular the time series are, and how well they were forecast."""
    words, fitted = source.words, source.fitted
    count, fixed = words.numbers.count, words.numbers.fixed
    steps = fitted["time_step"].drop_nulls().value_counts().sort("count", "time_step", descending=True)
    rhythm = [f"{words.frequency(step)} in {count(groups, 'group')}" for step, groups in steps.iter_rows()]
    rows = [("Frequency", sentence(listed(rhythm)) if rhythm else "None could be made out.")]
    for title, column, what in (("Gaps", "missing_periods", "missing"), ("Repeats", "repeated_periods", "repeated")):
        if (affected := fitted.filter(pl.col(column) > 0).sort(column, descending=True, maintain_order=True)).height:
            worst = listed(f"{label} ({fixed(n)})" for label, n in affected.select("label", column).head(3).iter_rows())
            periods = count(int(affected[column].sum()), "period is", "periods are")
            rows.append((title, f"{periods} {what}, in {count(affected.height, 'group')}; most in {worst}."))
    if (stopped := fitted.filter("stopped_reporting")["label"]).len():
        rows.append(("Stopped", f"{listed(stopped)} stopped reporting before the end of the data."))
    if (shifted := fitted.drop_nulls("shift_time").sort("attention_rank")).height:
        named = shifted.head(3).select("label", "shift_time", "time_step").iter_rows()
        examples = listed(f"{label} ({words.when(time, step)})" for label, time, step in named)
        rows.append(("Level shifts", f"The level shifts in {count(shifted.height, 'group')}, such as {examples}."))
    if (tested := fitted.drop_nulls(["backtest_error", "backtest_naive_error"])).height:
        better = tested.filter(pl.col("backtest_error") < pl.col("backtest_naive_error")).height
        guess = naive_guess(tested["backtest_naive_method"].mode().sort()[0])
        held = np.average(tested["backtest_coverage"].fill_null(0), weights=tested["backtest_periods"])
        text = (
            f"With the latest periods held out, the model beat {guess} in {fixed(better)} of "
            f"{count(tested.height, 'group')}, and its {words.level} interval held "
            f"{words.numbers.percent(float(held))} of the time."
        )
        rows.append(("Backtest", text))
    titles, texts = zip(*rows, strict=True)
    return Table(
        "Time series", [Column("Subject", [Cell(title, "sign") for title in titles]), Column("Finding", texts)]
    )


def _verdict(group: Record, source: ReportContext) -> Cell:
    text, check = verdict_text(group["verdict"]), group["verdict_check"]
    if check and group["verdict"] != "sound":
        text += f": {fault(check, source.edition.checks[check][0]).lower()}"
    return Cell(text, group["verdict"], order=group["attention_rank"])


def _events(source: ReportContext) -> Table:
    words, events = source.words, source.analysis.overview.events
    shown = events[:_MOST_EVENTS]
    names = [source.groups.filter(pl.col("group_id").is_in(event.group_ids))["label"] for event in shown]
    columns = [
        Column("Events", [words.when(event.time_value, source.time_step) for event in shown]),
        number_column("Above expected", [event.above for event in shown], words.numbers),
        number_column("Below", [len(event.group_ids) - event.above for event in shown], words.numbers),
        Column("Groups", [listed(labels, 5) for labels in names]),
    ]
    note = "Outliers in one period across many groups are best read as one event."
    return Table("Events", columns, note + f" These are the widest of {len(events)}." * (len(events) > len(shown)))
