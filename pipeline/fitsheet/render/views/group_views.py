"""What the HTML shows of each group that has no page: its verdict, its main chart and its lists."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fitsheet.language.report import selections
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.one_fit import group_scope
from fitsheet.language.report.phrases import Record
from fitsheet.render import theme
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.plot import Plot
from fitsheet.render.charts.unfitted_chart import rows_alone
from fitsheet.render.group_data import MOST_FLAGS_DRAWN, SAMPLE_ROWS, Group, by_group
from fitsheet.render.views import group_page
from fitsheet.render.views.cards import Card, changes_card, checks_card
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.table import Table, verdict_text

_CHART_SIZE = (theme.MAIN_WIDTH, 320)
# All the views share these equally, so that each adds a few seconds and megabytes at most.
_MOST_DOTS, _MOST_LISTED = 1_000_000, 60_000


@dataclass(frozen=True)
class GroupView:
    anchor: str
    facts: Record
    scope: str
    plot: Plot | None
    chart_note: str = ""
    key_figures: list[KeyFigure] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return self.facts["verdict"] or "skipped"

    @property
    def verdict_text(self) -> str:
        return verdict_text(self.verdict)


def group_views(context: ReportContext) -> Iterator[GroupView]:
    """One at a time, as there may be thousands."""
    if context.unpaged.is_empty():
        return
    ids, comparison = context.unpaged["group_id"].to_list(), context.input.comparison
    changes = by_group(comparison.changes, ids) if comparison else {}
    dots = min(SAMPLE_ROWS, _MOST_DOTS // len(ids))
    for group in context.gather(context.unpaged.filter(status="fitted").to_dicts(), dots):
        yield _of_fitted(group, changes.get(group.facts["group_id"], []), dots, context)
    unfitted = by_group(context.results.unfitted_rows, ids)
    for facts in context.unpaged.filter(status="skipped").to_dicts():
        yield _of_skipped(facts, unfitted[facts["group_id"]], changes.get(facts["group_id"], []), context)


def _of_fitted(group: Group, changes: list[Record], dots: int, context: ReportContext) -> GroupView:
    words, facts = context.words, group.facts
    if intervention := InterventionView.of(context, facts):
        make, figures = intervention.cumulative_chart(), intervention.key_figures
    else:
        make, figures = next(iter(GroupCharts(group, words).makers().values())), group_page.figures_of(group, words)
    note = ""
    if group.is_sampled:
        note = selections.sample_note(words, dots, facts["n"], MOST_FLAGS_DRAWN, group.flag_count)
    cards = [changes_card(changes, context)] if changes else []
    cards.append(checks_card(group, context))
    tables = group_page.lists_on_screen(group, _MOST_LISTED // context.unpaged.height, context)
    anchor, scope = context.screen_anchor(facts["group_id"]), group_scope(words, facts)
    return GroupView(anchor, facts, scope, make(_CHART_SIZE), note, figures, cards, tables)


def _of_skipped(facts: Record, rows: list[Record], changes: list[Record], context: ReportContext) -> GroupView:
    words = context.words
    return GroupView(
        context.screen_anchor(facts["group_id"]),
        facts,
        words.numbers.count(facts["n"], "usable row"),
        rows_alone(rows, facts["label"], words, _CHART_SIZE) if rows else None,
        selections.first_rows_note(words, len(rows), facts["n"]),
        cards=[changes_card(changes, context)] if changes else [],
    )
