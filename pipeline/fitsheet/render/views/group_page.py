"""One group's page, sized so that it fills a sheet and, where that can be done, no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fitsheet.render import theme
from fitsheet.render.charts.across import slope_history
from fitsheet.render.charts.group_charts import GroupCharts, Maker
from fitsheet.render.charts.plot import Figure
from fitsheet.render.groups import MOST_FLAGS_DRAWN, SAMPLE_ROWS, Group
from fitsheet.render.phrases import VERDICT_SIGNS, Phrases, Record, frequency, verdict_text
from fitsheet.render.text import line_count
from fitsheet.render.views import listings
from fitsheet.render.views.coefficients import coefficient_table, equation
from fitsheet.render.views.key_figures import key_figures
from fitsheet.render.views.source import Source
from fitsheet.render.views.table import Cell, Column, Table

_MOST_CHANGES = 3
_MOST_RUNS = 24


@dataclass(frozen=True)
class _Plan:
    main_height: int
    small_height: int
    listed: int
    """The most flagged rows, and the most predictions."""


_ONE_SHEET = [
    _Plan(*sizes)
    for sizes in [
        (340, 190, 10),
        (310, 170, 8),
        (280, 150, 6),
        (250, 132, 6),
        (232, 120, 4),
        (212, 108, 3),
        (196, 100, 3),
    ]
]
_TWO_SHEETS = _Plan(350, 200, 15)
_WHOLE_REPORT = _Plan(290, 160, 25)


class GroupPage:
    def __init__(self, group: Group, source: Source, changes: Sequence[Record], runs: Sequence[Record]) -> None:
        self._group, self._source, self._words = group, source, source.words
        facts = group.facts
        self.anchor, self.label = source.anchor(facts["group_id"]), facts["label"]
        self.verdict, self.reason = facts["verdict"], facts["reason"] or "No check found a problem."
        self.verdict_text = verdict_text(self.verdict)
        self.scope = _scope(facts, source.words)
        self.equation = equation(group, source.words)
        self.key_figures = key_figures(group, source.words)
        self.sampling = _sampling(group, source.words)

        self._main, *self._small = GroupCharts(group, source.words).makers().items()
        if len(runs) > 1:
            x = source.words.model.x[0]
            self._small.append(("runs", partial(slope_history, runs[-_MOST_RUNS:], x, source.words)))
        self._per_row = 4 if len(self._small) in (4, 7, 8) or len(self._small) > 9 else 3
        self._fixed_tables = [
            *_changes(changes, source.words),
            _checks(group, source.edition.checks),
            coefficient_table(group, source.words, source.fitted_count),
        ]
        self._listings: dict[int, list[Table]] = {}
        fitting = (plan for plan in _ONE_SHEET if self._height(plan) <= source.paper.text_height)
        self._plan = _WHOLE_REPORT if source.is_single else next(fitting, _TWO_SHEETS)
        self.takes_two_sheets = self._plan is _TWO_SHEETS
        self.tables = self._tables(self._plan)

    def main_chart(self) -> Figure:
        return self._source.gallery.add(self._main[1]((theme.MAIN_WIDTH, self._plan.main_height)))

    def chart_rows(self) -> list[list[Figure]]:
        add, height = self._source.gallery.add, self._plan.small_height
        return [[add(make((width, height))) for make, width in row] for row in self._grid()]

    def _grid(self) -> list[list[tuple[Maker, int]]]:
        """The small charts in rows, with their widths. A time series takes a spare place, as it needs the length."""
        step = (theme.TEXT_WIDTH + theme.CHART_GAP) // self._per_row
        has_spare = len(self._small) % self._per_row > 0 and self._per_row == 3
        rows: list[list[tuple[Maker, int]]] = []
        used = 0
        for name, make in self._small:
            if used % self._per_row == 0:
                rows.append([])
            places = 2 if name == "over_time" and has_spare else 1
            rows[-1].append((make, places * step - theme.CHART_GAP))
            used += places
        return rows

    def _tables(self, plan: _Plan) -> list[Table]:
        group = self._group
        most = min(plan.listed, max(len(group.flags), len(group.predictions)))
        if most not in self._listings:
            self._listings[most] = [*_flags(group, most, self._words), *_predictions(group, most, self._words)]
        return [*self._fixed_tables, *self._listings[most]]

    def _height(self, plan: _Plan) -> float:
        """An estimate that follows styles/base.css.j2. If it is out, the page only runs on or ends early."""
        texts = [
            (self.label, 25, 28),
            (self.scope, 11, 14),
            (f"{self.verdict_text}  {self.reason}", 13, 17),
            (self.equation, 14, 18),
        ]
        head = 62 + sum(line * line_count(text, size, theme.TEXT_WIDTH - 24) for text, size, line in texts)
        main = max(plan.main_height, sum(figure.height for figure in self.key_figures))
        charts = len(self._grid()) * (plan.small_height + theme.CHART_GAP) + 16 * bool(self.sampling)
        return head + main + charts + sum(table.height for table in self._tables(plan))


def _scope(facts: Record, words: Phrases) -> str:
    count = words.numbers.count
    parts = [" and ".join(words.label(column) for column in words.model.by), count(facts["n"], "row")]
    if facts["time_min"] is not None:
        step = facts["time_step"]
        parts += [f"{words.when(facts['time_min'], step)} to {words.when(facts['time_max'], step)}"]
        parts += [frequency(step)] if step else []
        parts += [count(facts["missing_periods"], "missing period")] if facts["missing_periods"] else []
        parts += [count(facts["repeated_periods"], "repeated period")] if facts["repeated_periods"] else []
        parts += ["has stopped reporting"] if facts["stopped_reporting"] else []
    return " · ".join(filter(None, parts))


def _sampling(group: Group, words: Phrases) -> str:
    if not group.is_sampled:
        return ""
    fixed = words.numbers.fixed
    flags = f"{MOST_FLAGS_DRAWN} of the {fixed(group.flag_count)}" if group.flag_count > MOST_FLAGS_DRAWN else "all"
    return (
        f"The charts show a random {fixed(SAMPLE_ROWS)} of the {fixed(group.facts['n'])} rows, with the extremes and "
        f"{flags} flagged rows. The fit uses every row."
    )


def _changes(changes: Sequence[Record], words: Phrases) -> list[Table]:
    if not changes:
        return []
    left_out = len(changes) - _MOST_CHANGES
    note = f"And {words.numbers.count(left_out, 'more change')}, in changes.parquet." if left_out > 0 else ""
    return [Table("Changes", [Column("Since the last run", [c["message"] for c in changes[:_MOST_CHANGES]])], note)]


def _checks(group: Group, checks: dict[str, tuple[str, str]]) -> Table:
    """The assumptions card: a row for each thing to know, then one for all that passed."""
    findings = {finding["check"]: finding for finding in group.findings}
    titled = [(title, findings[name]) for name, (title, _) in checks.items() if name in findings]
    rows: list[tuple[Cell, Cell]] = []
    for level, sign, tone in (("warning", VERDICT_SIGNS["caution"], "caution"), ("note", "◆", "note")):
        rows += [
            (Cell(f"{sign} {title}", f"sign {tone}"), Cell(finding["message"], advice=finding["advice"] or ""))
            for title, finding in titled
            if finding["level"] == level
        ]
    if passed := [title for title, finding in titled if finding["level"] == "pass"]:
        rows.append((Cell(f"{VERDICT_SIGNS['sound']} Passed", "sign sound"), Cell(" · ".join(passed))))
    reasons: dict[str, list[str]] = {}
    for title, finding in titled:
        if finding["level"] == "skipped":
            reasons.setdefault(finding["message"], []).append(title)
    if reasons:
        text = " ".join(f"{', '.join(titles)}: {reason}" for reason, titles in reasons.items())
        rows.append((Cell(f"{VERDICT_SIGNS['skipped']} Not checked", "sign quiet"), Cell(text, "quiet")))
    names, texts = zip(*rows, strict=True)
    return Table("Checks", [Column("Checks", names), Column("What was seen", texts)])


def _flags(group: Group, most: int, words: Phrases) -> list[Table]:
    if not group.flags:
        return []
    flags = [flag | {"time_step": group.facts["time_step"]} for flag in group.flags[:most]]
    note = listings.DIFFERENCE_NOTE
    if group.flag_count > len(flags):
        note += f" These {len(flags)} of {words.numbers.fixed(group.flag_count)} matter most; all are in rows.parquet."
    return [Table("Flagged rows", listings.flag_columns("Flagged rows", flags, words), note)]


def _predictions(group: Group, most: int, words: Phrases) -> list[Table]:
    if not group.predictions:
        return []
    worst = sorted(group.predictions, key=lambda point: (not point["impossible"], not listings.is_at_risk(point)))
    chosen = sorted(worst[:most], key=lambda point: point["point_number"])
    points = [point | {"time_step": group.facts["time_step"]} for point in chosen]
    note = listings.prediction_note(words)
    if len(points) < len(group.predictions):
        note += f" These are {len(points)} of {words.numbers.fixed(len(worst))}; all are in predictions.parquet."
    first, *others = listings.prediction_columns(points, words)
    return [Table("Predictions", [Column(f"Predictions: {first.heading}", first.cells), *others], note.strip())]
