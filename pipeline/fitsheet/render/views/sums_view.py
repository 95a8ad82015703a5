"""Plans' totals, scenarios, contributions and the intervention: on page one, and group by group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from fitsheet.language.change_told import ToldChange
from fitsheet.language.differences_told import ToldDifference, ToldSum, ToldWhatIf, change_told, changes_told
from fitsheet.language.grammar import capitalised, listed, sentence
from fitsheet.language.numbers import UNDEFINED
from fitsheet.language.report import intervention_story, sum_notes
from fitsheet.language.report.forecast_story import growth
from fitsheet.language.report.phrases import Record, with_unit
from fitsheet.model import Variable
from fitsheet.model.scenario import Scenario
from fitsheet.render import theme
from fitsheet.render.charts import sum_charts
from fitsheet.render.gallery import Heights, Place, side_by_side
from fitsheet.render.text import printable
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, ReportContext
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.listings import PREDICTED
from fitsheet.render.views.table import Table, TableColumn, number_column, shortened, span
from fitsheet.tables.analysis import among
from fitsheet.tables.schemas import IS_OF_FORECAST, TOTALS

_IS_UNUSED_X = (pl.col("kind") == "contribution") & pl.col("reported_estimate").eq_missing(0)
_MOST_ON_PAGE_ONE = 3
_BASELINE_CHART, _BASELINE_ON_PAGE_ONE = Heights(230, 230), Heights(140, 220)
_FRAME_HEIGHT, _ROW_HEIGHT = 70, 24
_NAME_ROOM = 130
_TOLD: dict[str, type[ToldSum]] = {"plan": ToldSum, "intervention": ToldChange}


@dataclass(frozen=True)
class SumBlock:
    heading: str
    text: str
    charts: list[Place]
    tables: list[Table]


class Sums:
    def __init__(self, context: ReportContext) -> None:
        self._context, self._words, self._study = context, context.words, context.study
        self._totals = context.results.totals.filter(~IS_OF_FORECAST, ~_IS_UNUSED_X)
        self._group = context.fitted.row(0, named=True) if context.is_single else None
        self.exist = not self._totals.is_empty()
        self.intervention = InterventionView.of_report(context)
        comparison = context.input.comparison
        has_room = "summary" in context.sections and not (comparison and comparison.changes.height)
        self.shows_baseline_first = bool(self.intervention and has_room and self._group and self._totals.height == 1)
        """Page one then says all that there is to say."""

    @property
    def baseline_note(self) -> str:
        note = intervention_story.introduction(self._words, self._step)
        return note + sum_notes.adding_up(self._words) if self.shows_baseline_first else note

    @property
    def title(self) -> str:
        titles = {"intervention": "before and after", "plan": "the plan", "scenario": "what if"}
        kinds = set(self._totals["kind"])
        return capitalised(listed([title for kind, title in titles.items() if kind in kinds] or ["contributions"]))

    @property
    def fills_page_one(self) -> bool:
        return self.shows_baseline_first or (self.leading is not None and len(self.leading.rows) > 1)

    def baseline_chart(self) -> list[Place]:
        assert self.intervention is not None
        heights = _BASELINE_ON_PAGE_ONE if self.shows_baseline_first else _BASELINE_CHART
        return side_by_side(
            [self._context.gallery.reserve(self.intervention.baseline_chart(), theme.TEXT_WIDTH, heights)]
        )

    @property
    def introduction(self) -> str:
        return sum_notes.sums_introduction(self._words)

    @cached_property
    def leading(self) -> Table | None:
        """For page one."""
        facts = [("Plan", self._of_plan())] if self._of_kind("plan").height else []
        if self._of_kind("scenario").height:
            scenarios = self._study.scenarios[:_MOST_ON_PAGE_ONE]
            names = shortened([capitalised(scenario.name) for scenario in scenarios], _NAME_ROOM)
            facts += zip(names, map(self._of_scenario, scenarios), strict=True)
        if contributions := [(x, total) for x, total in self._contributions() if ToldSum(self._words, total).is_clear]:
            text = sum_notes.of_contributions(self._words, contributions, self._step)
            facts.append(("Contributions", " ".join([text, *self._doubts([x.name for x, _ in contributions])])))
        return Table.of_facts("Totals", facts) if facts else None

    def blocks(self) -> Iterator[SumBlock]:
        words, reserve = self._words, self._context.gallery.reserve
        if self.intervention or (not self._study.groups_add_up and self._of_kind("intervention").height):
            heading = capitalised(intervention_story.since(words, self._step))
            charts = self.baseline_chart() if self.intervention else []
            yield SumBlock(heading, self.baseline_note, charts, self._by_group("intervention"))
        if self._of_kind("plan").height:
            yield SumBlock("Plan", self._of_plan(), [], self._by_group("plan"))
        for scenario in self._study.scenarios if self._of_kind("scenario").height else ():
            tables = [*self._parts(scenario), *self._by_group("scenario", scenario.name)]
            yield SumBlock(capitalised(scenario.name), self._of_scenario(scenario), [], tables)
        if contributions := self._contributions():
            named = list({printable(x.label): total for x, total in contributions}.items())
            height = _FRAME_HEIGHT + _ROW_HEIGHT * len(named)
            chart = reserve(partial(sum_charts.contributions, named, words), theme.TEXT_WIDTH, Heights(height, height))
            text = sum_notes.contributions_heading(words, contributions[0][1], self._step)
            tables = [self._contributions_table(), *self._contributions_by_group()]
            yield SumBlock("Contributions", text, side_by_side([chart]), tables)
        elif not self._study.groups_add_up and self._of_kind("contribution").height:
            yield SumBlock("Contributions", sum_notes.IN_CURRENCIES, [], self._contributions_by_group())

    @property
    def _step(self) -> str | None:
        return self._context.time_step

    def _of_kind(self, kind: str, name: str | None = None) -> pl.DataFrame:
        totals = self._totals.filter(kind=kind)
        return totals if name is None else totals.filter(name=name)

    def _whole(self, kind: str, name: str | None = None) -> Record | None:
        """That of the only group, or of all."""
        is_whole = pl.col("group_id").eq_missing(self._group["group_id"] if self._group else None)
        found = self._of_kind(kind, name).filter(is_whole).drop_nulls("reported_estimate")
        return found.row(0, named=True) if found.height else None

    def _remarks(self, total: Record) -> list[str]:
        remarks = [sum_notes.remarks(self._words, total)]
        if total["group_id"] is None:
            members = self._of_kind(total["kind"], total["name"]).drop_nulls(["group_id", "reported_estimate"])
            unreliable = self._context.fitted.filter(among(members["group_id"].to_numpy()), verdict="unreliable")
            remarks.append(
                sum_notes.members(self._words, self._context.groups.height - members.height, unreliable.height)
            )
        return list(filter(None, remarks))

    def _of_plan(self) -> str:
        if not (total := self._whole("plan")):
            return sum_notes.UNSUMMED if self._study.groups_add_up else sum_notes.IN_CURRENCIES
        return " ".join([sum_notes.of_plan(self._words, total, self._step), *self._remarks(total)])

    def _of_scenario(self, scenario: Scenario) -> str:
        words = self._words
        if not (self._study.groups_add_up or self._group):
            own = self._context.labelled(self._of_kind("scenario", scenario.name))
            return sum_notes.scenario_by_group(words, changes_told(words, scenario), own)
        if not (total := self._whole("scenario", scenario.name)):
            return f"With {changes_told(words, scenario)}, {sum_notes.UNTOLD}."
        told = ToldWhatIf.of(words, total)
        clause = f"{told.if_changed(scenario)}, {sum_notes.extent(words, total, self._step)}"
        outlay = self._outlay(scenario, total) if total["periods"] or not told.is_mean else ""
        parts = [sentence(clause), outlay, self._range_of_groups(scenario), told.other_way]
        parts += [*self._remarks(total), *self._doubts([change.name for change in scenario.changes])]
        return " ".join(filter(None, parts))

    def _outlay(self, scenario: Scenario, total: Record) -> str:
        inputs, changed = {one.name: one for one in self._context.model.inputs}, []
        members = self._of_kind("scenario", scenario.name).drop_nulls(["group_id", "reported_estimate"])
        for change in scenario.changes:
            size = total["input_sum"]
            if len(scenario.changes) > 1:
                parts = self._of_kind("scenario_part", scenario.part_name(change))
                size = parts.join(members, "group_id", "semi")["input_sum"].sum()
            changed.append((inputs[change.name], size))
        return sum_notes.outlay(self._words, changed)

    def _range_of_groups(self, scenario: Scenario) -> str:
        """In shares, which hold even where the groups' y are in different units."""
        own = self._of_kind("scenario", scenario.name).drop_nulls(["group_id", "growth"]).sort("growth", "group_id")
        return sum_notes.range_of_groups(self._words, *self._context.labelled(own[[0, -1]])) if own.height > 1 else ""

    def _doubts(self, names: Sequence[str]) -> list[str]:
        """A sum may claim no more than the slopes that it rests on."""
        x, coefficients = self._context.model.x, self._context.results.coefficients
        places = [place for place, one in enumerate(x) if one.name in names]
        doubted = coefficients.filter(pl.col("x_index").is_in(places), claim="shared_trend")
        if doubted.is_empty():
            return []
        labels = [x[place].label for place in doubted["x_index"].unique().sort()]
        return [sum_notes.shared_trend(self._words, labels, doubted["group_id"].n_unique())]

    def _contributions(self) -> list[tuple[Variable, Record]]:
        found = ((x, self._whole("contribution", x.name)) for x in self._study.contributors)
        return sorted(((x, total) for x, total in found if total), key=lambda pair: -abs(pair[1]["reported_estimate"]))

    def _by_group(self, kind: str, name: str | None = None) -> list[Table]:
        if self._group:
            return []
        count = self._of_kind(kind, name).drop_nulls("group_id").height
        return [self._of_largest(partial(self._sums_table, kind, name), count)]

    def _of_largest(self, make: Callable[[int], Table], groups: int) -> Table:
        return self._context.cut_list(make, MOST_GROUPS_AT_A_GLANCE, groups, "groups, the largest", TOTALS)

    def _sums_table(self, kind: str, name: str | None, most: int) -> Table:
        totals, words = self._of_kind(kind, name), self._words
        size = pl.col("reported_estimate").abs().fill_null(0).rank("ordinal", descending=True)
        shown = totals.drop_nulls("group_id").filter(size <= most)
        records = self._context.labelled(pl.concat([totals.filter(pl.col("group_id").is_null()), shown]))
        if kind == "plan":
            columns = [number_column("Rows", [one["rows"] for one in records], words.numbers)]
            columns += self._sum_columns("Total", records, is_signed=False)
        else:
            heading = "Average as it is" if self._study.is_averaged else "As it is"
            if kind == "intervention":
                heading = "Average baseline" if self._study.is_averaged else "Baseline"
            heading = with_unit(heading, words.model.response)
            bases = [words.numbers.number(one["base"]) for one in records]
            columns = [TableColumn.of_numbers(heading, bases, [one["base"] for one in records])]
            columns += [*self._sum_columns("Difference", records), self._shares("Change", records)]
        return Table(name or kind, self._context.between_group_and_page(records, columns))

    def _parts(self, scenario: Scenario) -> list[Table]:
        found = {change: self._whole("scenario_part", scenario.part_name(change)) for change in scenario.changes}
        if not (parts := {change_told(self._words, change): total for change, total in found.items() if total}):
            return []
        records = list(parts.values())
        columns = [TableColumn("Each change alone", list(parts)), *self._sum_columns("Difference", records)]
        return [Table(f"{scenario.name}, each change", [*columns, self._shares("Change", records)])]

    def _contributions_table(self) -> Table:
        words, (x, records) = self._words, zip(*self._contributions(), strict=True)
        inputs = [(total["input_sum"] or 0) / (total["rows"] if self._study.is_averaged else 1) for total in records]
        returns = [
            total["reported_estimate"] / size if size else None for total, size in zip(records, inputs, strict=True)
        ]
        columns = [
            TableColumn("x", [one.label for one in x]),
            TableColumn("Against", list(map(sum_notes.reference, x))),
            *self._sum_columns("Contribution", records),
            self._shares("Share", records),
            number_column("Per unit of x", returns, words.numbers, 2),
        ]
        return Table("Contributions", columns, sum_notes.contributions_note(words))

    def _contributions_by_group(self) -> list[Table]:
        if self._group:
            return []
        count = self._of_kind("contribution")["group_id"].drop_nulls().n_unique()
        return [self._of_largest(self._contributions_of_groups, count)]

    def _contributions_of_groups(self, most: int) -> Table:
        own = self._of_kind("contribution").drop_nulls("group_id")
        groups = own.group_by("group_id", maintain_order=True).agg(pl.first("base").abs())
        shown = groups.filter(pl.col("base").rank("ordinal", descending=True) <= most)
        records = self._context.labelled(own.join(shown, "group_id", "semi", maintain_order="left"))
        labels = {x.name: x.label for x in self._study.contributors}
        columns = [
            TableColumn("x", [labels[one["name"]] for one in records]),
            *self._sum_columns("Contribution", records),
        ]
        columns = self._context.between_group_and_page(records, [*columns, self._shares("Share", records)])
        return Table("Contributions by group", columns)

    def _sum_columns(self, heading: str, records: Sequence[Record], *, is_signed: bool = True) -> list[TableColumn]:
        def texts(column: str) -> list[str]:
            pairs = ((one, one.total[column]) for one in told)
            return [
                UNDEFINED if value is None else one.signed(value) if is_signed else one.amount(value)
                for one, value in pairs
            ]

        told = [_TOLD.get(one["kind"], ToldDifference)(self._words, one) for one in records]
        spans = map(span, texts("reported_low"), texts("reported_high"))
        intervals = [
            "too wide to tell" if isinstance(one, ToldChange) and one.is_vague else text
            for one, text in zip(told, spans, strict=True)
        ]
        estimates, lows, highs = ([one[name] for one in records] for name in PREDICTED)
        return [
            TableColumn.of_numbers(heading, texts("reported_estimate"), estimates),
            TableColumn.of_numbers(f"{self._words.level} interval", intervals, lows, highs),
        ]

    def _shares(self, heading: str, records: Sequence[Record]) -> TableColumn:
        shares = [total["growth"] for total in records]
        return TableColumn.of_numbers(heading, [growth(self._words, share) for share in shares], shares)
