"""The sections that list groups, outliers and predictions across the whole report."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from fitsheet.language.grammar import listed
from fitsheet.language.report import selections
from fitsheet.language.report.phrases import Record
from fitsheet.language.row_findings import fault_told
from fitsheet.model import Slope
from fitsheet.render import theme
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.overviews import thumbnails
from fitsheet.render.gallery import Place, side_by_side
from fitsheet.render.views import listings
from fitsheet.render.views.context import MOST_THUMBNAILS, ReportContext
from fitsheet.render.views.slopes import ESTIMATED
from fitsheet.render.views.table import Table, TableCell, TableColumn, estimate_columns, number_column, verdict_text
from fitsheet.tables.schemas import GROUPS, PREDICTIONS, ROWS

_MOST_RANKED, _PRINTED_WHEN_ALL_PAGED = 150, 50
_MOST_OUTLIERS, _MOST_PREDICTIONS, _MOST_EVENTS = 15, 12, 5
_NEATER_IN_THREES = (2, 3, 5, 6, 9)


@dataclass(frozen=True)
class Listing:
    introduction: str
    tables: list[Table]
    on_screen: "Listing | None" = None
    """What the HTML shows instead, not cut to fit a page."""


@dataclass(frozen=True)
class Multiples:
    introduction: str
    rows: list[list[Place]]
    per_row: int


def small_multiples(context: ReportContext) -> Multiples:
    words, ids = context.words, context.neediest(MOST_THUMBNAILS)["group_id"]
    per_row = 3 if len(ids) in _NEATER_IN_THREES else 4
    plots, shared = thumbnails([GroupCharts(context.featured[key], words) for key in ids], per_row, words)
    figures, anchors = [context.gallery.add(plot) for plot in plots], [context.anchor(key) for key in ids]
    rows = [slice(start, start + per_row) for start in range(0, len(plots), per_row)]
    text = selections.multiples_introduction(words, len(plots), context.fitted_count, shares_scales=shared)
    return Multiples(text, [side_by_side(figures[row], anchors[row]) for row in rows], per_row)


def ranking(context: ReportContext) -> Listing:
    words, paged, summaries = context.words, context.paged["group_id"].to_list(), context.analysis.overview.slopes
    slope = summaries[0].slope if summaries else context.model.slopes[0]
    ranked = context.neediest(max(_MOST_RANKED, len(paged)), first=paged).sort("attention_rank")
    table = _groups_table(ranked, slope, context)
    if len(paged) == ranked.height > 2 * _PRINTED_WHEN_ALL_PAGED:
        table.printed_rows = _PRINTED_WHEN_ALL_PAGED
        table.printed_note = selections.bookmarks_note(words, ranked.height - table.printed_rows)
    text, listed_count = selections.ranking_introduction(words, slope), context.listed.height
    on_screen = context.listed.filter(status="fitted").height
    cut = context.cut_note(ranked.height, context.fitted_count, "groups", GROUPS, on_screen)
    on_paper = _sentences(text, cut, selections.pages_note(words, len(paged), context.fitted_count))
    if not context.has_screen or len(paged) == context.groups.height:
        return Listing(on_paper, [table])
    cut = context.cut_note(listed_count, context.groups.height, "groups", GROUPS)
    text = _sentences(text, cut, selections.views_note(words, len(paged) + context.unpaged.height, listed_count))
    return Listing(on_paper, [table], Listing(text, [_groups_table(context.listed, slope, context)]))


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _groups_table(ranked: pl.DataFrame, slope: Slope, context: ReportContext) -> Table:
    words = context.words
    slopes = context.estimates(slope.name).select("group_id", *ESTIMATED)
    groups = ranked.join(slopes, on="group_id", how="left", maintain_order="left").to_dicts()
    columns = [
        TableColumn("Verdict", [_verdict(group, context) for group in groups]),
        number_column("Rows", [group["n"] for group in groups], words.numbers),
    ]
    if context.model.degree == 1:
        triples = [[None if g[name] is None else slope.effect(g[name]) for name in ESTIMATED] for g in groups]
        headings = words.noun(slope).capitalize(), f"{words.level} interval"
        columns += estimate_columns(headings, triples, words.numbers)
    explained = ranked["r_squared"].to_list()
    columns.append(TableColumn.of_numbers("R²", list(map(words.share, explained)), explained))
    return Table("Groups", context.between_group_and_page(groups, columns, room=theme.TEXT_WIDTH))


def outliers(context: ReportContext) -> Listing:
    words, overview, time = context.words, context.analysis.overview, context.model.time
    flags, fresh = context.results.flags.filter("outlier"), context.results.new_outliers
    tables = []
    if count := len(overview.events):
        tables.append(context.cut_list(partial(_events, context), _MOST_EVENTS, count, "events, the widest", ROWS))
    heading = context.study.id_label or (time.label if time else "Row")

    def table(most: int) -> Table:
        records = context.labelled(fresh.head(most))
        columns = context.between_group_and_page(records, listings.flag_columns(heading, records, words, with_x=False))
        return Table("Outliers", columns, selections.EXPECTED)

    if fresh.height:
        tables.append(context.cut_list(table, _MOST_OUTLIERS, fresh.height, selections.FLAGGED_ROWS, ROWS))
    return Listing(selections.outliers_introduction(words, flags, overview.chance_outliers), tables)


def predictions_at_risk(context: ReportContext) -> Listing:
    words, predictions = context.words, context.results.predictions
    risky = predictions.filter(listings.RISKY)
    worst = risky.sort("impossible", "leverage", descending=True, nulls_last=True, maintain_order=True)
    printed = worst
    if risky.height > _MOST_PREDICTIONS:
        printed = worst.unique("group_id", keep="first", maintain_order=True).head(_MOST_PREDICTIONS)

    def table(most: int) -> Table:
        """Paper has room only for each group's worst."""
        points = printed if most == printed.height else worst.head(most)
        return predictions_table("Predictions at risk", points, context)

    cut = context.cut_list(table, printed.height, risky.height, "predictions, the least supported", PREDICTIONS)
    return Listing(selections.risks_introduction(words, risky.height, predictions.height), [cut])


def predictions_table(name: str, predictions: pl.DataFrame, context: ReportContext) -> Table:
    points = context.labelled(context.dataset.with_plan_labels(predictions))
    columns = context.between_group_and_page(points, listings.prediction_columns(points, context.words))
    return Table(name, columns, selections.median_note(context.words))


def _verdict(group: Record, context: ReportContext) -> TableCell:
    if group["status"] == "skipped":
        return TableCell(verdict_text("skipped"), "skipped")
    text, check = verdict_text(group["verdict"]), group["verdict_check"]
    if check and group["verdict"] != "sound":
        text += f": {fault_told(context.input.check_titles[check], group['reason']).lower()}"
    return TableCell(text, group["verdict"], order=group["attention_rank"])


def _events(context: ReportContext, most: int) -> Table:
    words, shown = context.words, context.analysis.overview.events[:most]
    names = [context.groups.filter(pl.col("group_id").is_in(event.group_ids))["label"] for event in shown]
    columns = [
        TableColumn("Events", [words.moment(event.time_value, context.time_step) for event in shown]),
        number_column("Above expected", [event.above for event in shown], words.numbers),
        number_column("Below", [len(event.group_ids) - event.above for event in shown], words.numbers),
        TableColumn("Groups", [listed(labels, most=5) for labels in names]),
    ]
    return Table("Events", columns, selections.EVENTS)
