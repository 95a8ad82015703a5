"""What every view of one report draws on."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import polars as pl

from fitsheet.language.report import selections
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render.filenames import anchor_name
from fitsheet.render.gallery import Gallery
from fitsheet.render.group_data import SAMPLE_ROWS, Group, forecasts_of, gather
from fitsheet.render.text import Verbatim
from fitsheet.render.views.common_findings import CommonFindings
from fitsheet.render.views.table import Table, TableCell, TableColumn, shortened
from fitsheet.tables.analysis import SlopeSummary
from fitsheet.tables.report_input import ReportInput
from fitsheet.tables.schemas import ENDS_WITH_MOST, TableSchema

MOST_GROUPS_AT_A_GLANCE = 50
MOST_THUMBNAILS = 28  # Seven rows of four: one page.
MOST_ON_SCREEN = 5000  # Groups, and rows of one list. So many add a few seconds to a run, and open within one.
_MOST_ON_ALL_PAGES = 20_000  # Rows of one kind of list, which the groups' pages share equally.
_MOST_ROWS_VIEWED = 5_000_000  # Groups are fitted again to be drawn, in this process.
_LONGEST_LABEL, _LABEL_TAIL = 160, 30  # Characters. Labels often differ only at the end.


class ReportContext:
    def __init__(
        self, report_input: ReportInput, sections: tuple[str, ...] | None = None, gallery: Gallery | None = None
    ) -> None:
        self.input, self.analysis = report_input, report_input.analysis
        self.dataset, self.results = self.analysis.dataset, self.analysis.results
        self.study = self.dataset.study
        self.model, self.settings = self.study.model, self.study.config.report
        self.sections = self.settings.sections if sections is None else sections
        self.words = Phrases(self.study)
        self.gallery = gallery or Gallery()
        self.common = CommonFindings(self.results, report_input.check_titles, has_page_one="summary" in self.sections)
        groups = self.common.with_own_reasons(self.results.groups)
        self.groups = groups.join(self._labels(), on="group_id", maintain_order="left")
        """`GROUPS` with each one's `label`, in reading order."""
        self.fitted = self.groups.filter(status="fitted")
        self.fitted_count = self.fitted.height
        self.is_single = self.fitted_count == 1
        """There is nothing to compare, so the report is on one regression."""
        self.has_screen = "html" in self.settings.formats

    @cached_property
    def paged(self) -> pl.DataFrame:
        """The groups that get a page. Up to half go to groups that changed, as what is new is what is read."""
        most = self.settings.group_pages if "groups" in self.sections else 0
        if most == "all":
            return self.fitted
        if not (comparison := self.input.comparison):
            return self.neediest(most)
        changed = comparison.changes["group_id"].drop_nulls().unique(maintain_order=True)
        return self.neediest(most, first=changed.head(most // 2).to_list())

    @cached_property
    def listed(self) -> pl.DataFrame:
        """The groups that the HTML's table holds: those that most need attention first, and the skipped last."""
        groups = self.groups.sort("attention_rank", nulls_last=True, maintain_order=True)
        is_paged = pl.col("group_id").is_in(self.paged["group_id"].implode())
        return groups.filter(is_paged | ((~is_paged).cum_sum() <= MOST_ON_SCREEN - self.paged.height))

    @cached_property
    def unpaged(self) -> pl.DataFrame:
        """Those of them that have no page, and get a view in the HTML instead."""
        has_views = self.has_screen and self.study.by and "groups" in self.sections
        if not has_views or self.paged.height == self.groups.height:
            return self.groups.clear()
        others = self.listed.join(self.paged, "group_id", "anti", maintain_order="left")
        is_skipped = pl.col("status") == "skipped"
        return others.filter(is_skipped | (pl.col("n").cum_sum() <= _MOST_ROWS_VIEWED))

    @property
    def at_a_glance(self) -> pl.DataFrame:
        """The groups that the overview's charts draw."""
        return self.fitted if self.fitted_count <= MOST_GROUPS_AT_A_GLANCE else self.neediest(MOST_THUMBNAILS)

    @cached_property
    def featured(self) -> dict[int, Group]:
        """The same, read once and kept for their pages."""
        return {group.facts["group_id"]: group for group in self.gather(self.at_a_glance.to_dicts())}

    @cached_property
    def time_step(self) -> str | None:
        """The frequency of most groups."""
        steps = self.fitted["time_step"].drop_nulls()
        return str(steps.mode().sort()[0]) if steps.len() else None

    @cached_property
    def ahead(self) -> pl.DataFrame:
        return forecasts_of(self.analysis)

    @cached_property
    def periods_ahead(self) -> list[float]:
        """Those that most groups forecast."""
        return self.ahead.filter(ENDS_WITH_MOST)["time_value"].unique().sort().to_list()

    @cached_property
    def totals_out_of_step(self) -> list[Record]:
        """The groups' totals that cover other periods than `periods_ahead`."""
        own = self.results.totals.filter(pl.col("group_id").is_not_null(), kind="forecast")
        return self.labelled(own.filter(pl.col("time_max") != self.periods_ahead[-1]))

    @cached_property
    def grand_totals(self) -> list[Record]:
        """Of all groups' forecasts: the horizon's, then each year's."""
        own = self.results.totals.filter(pl.col("group_id").is_null(), pl.col("kind").is_in(["forecast", "year"]))
        return own.sort("kind", "name").to_dicts()

    def neediest(self, most: int, first: Sequence[int] = ()) -> pl.DataFrame:
        """The groups that most need attention, in reading order."""
        need = pl.when(pl.col("group_id").is_in(first)).then(0).otherwise("attention_rank")
        return self.fitted.filter(need.rank("ordinal") <= most)

    def gather(self, facts: Sequence[Record], sample_rows: int = SAMPLE_ROWS) -> Iterator[Group]:
        missed = self.input.comparison.missed_rows if self.input.comparison else ()
        return gather(self.analysis, facts, sample_rows, missed)

    def paged_groups(self) -> Iterator[Group]:
        facts = self.paged.to_dicts()
        others = self.gather([group for group in facts if group["group_id"] not in self.featured])
        return (self.featured.get(group["group_id"]) or next(others) for group in facts)

    def anchor(self, group_id: int | None) -> str:
        """Where the group's page is; empty if it has none."""
        if group_id not in self._page_anchors:
            return ""
        return "groups" if self.is_single else self._page_anchors[group_id]

    def screen_anchor(self, group_id: int | None) -> str:
        """Where the HTML shows a group that has no page."""
        return self._view_anchors.get(group_id, "")

    def cut_list(
        self, make: Callable[[int], Table], printed: int, total: int, what: str, table: TableSchema, shared_by: int = 1
    ) -> Table:
        """The paper's list and, if that lacks some of the `total` rows of this `table`, a longer one for the HTML.

        `make` lists so many rows, `what` names them, and `shared_by` counts the pages that have such a list.
        """
        printed, most = min(printed, total), self.most_on_screen(total, shared_by)
        on_paper = make(printed).noted(self.cut_note(printed, total, what, table, most))
        if self.has_screen and most > printed:
            on_paper.on_screen = make(most).noted(self.cut_note(most, total, what, table))
        return on_paper

    @staticmethod
    def most_on_screen(total: int, shared_by: int = 1) -> int:
        return min(total, MOST_ON_SCREEN, _MOST_ON_ALL_PAGES // max(shared_by, 1))

    def cut_note(self, shown: int, total: int, what: str, table: TableSchema, on_screen: int = 0) -> str:
        """How many of the `total` are shown, and the handiest file that has them all. The HTML has `on_screen`."""
        where = "the HTML report" if self.has_screen and on_screen >= total else self.file_with(table)
        return selections.cut_note(self.words, shown, total, what, where)

    def file_with(self, table: TableSchema) -> str:
        return "the workbook" if "xlsx" in self.settings.formats else f"{table.name}.parquet"

    def section(self, name: str) -> str:
        """The section's anchor; empty if the config leaves it out."""
        return name if name in self.sections else ""

    def labelled(self, frame: pl.DataFrame) -> list[Record]:
        """The frame's records with their groups' `label` and `time_step`."""
        about = self.groups.select("group_id", "label", "time_step")
        return frame.join(about, on="group_id", how="left", maintain_order="left").to_dicts()

    def between_group_and_page(
        self, records: Sequence[Record], columns: Sequence[TableColumn], room: int = 190
    ) -> list[TableColumn]:
        """The columns, after one that names each record's group and before one that gives its page."""
        if not self.study.by:
            return list(columns)
        links = [self.anchor(record["group_id"]) for record in records]
        labels = shortened([record["label"] or "All" for record in records], room)
        names = [
            TableCell(label, link=link, screen_link=self.screen_anchor(record["group_id"]))
            for label, link, record in zip(labels, links, records, strict=True)
        ]
        pages = [TableColumn.of_pages(links)] if any(links) else []
        return [TableColumn(", ".join(self.study.by_labels), names), *columns, *pages]

    def estimates(self, term: str) -> pl.DataFrame:
        """One slope's `COEFFICIENTS`."""
        return self.results.coefficients.filter(pl.col("reported_estimate").is_not_null(), term=term)

    def across_groups(self, summary: SlopeSummary) -> SlopeAcrossGroups:
        return SlopeAcrossGroups(self.words, summary, self.estimates(summary.slope.name), self.time_step)

    @cached_property
    def _page_anchors(self) -> dict[int | None, str]:
        return self._anchors(self.paged)

    @cached_property
    def _view_anchors(self) -> dict[int | None, str]:
        return self._anchors(self.unpaged)

    def _anchors(self, groups: pl.DataFrame) -> dict[int | None, str]:
        named = self.dataset.labels.join(groups, "group_id", "semi")
        values = named.select("group_id", *self.study.by_columns)
        return {key: Verbatim(f"group-{anchor_name(*names)}") for key, *names in values.iter_rows()}

    def _labels(self) -> pl.DataFrame:
        label = pl.col("label")
        if len(self.study.by) == 1:  # A bare number does not read as a name.
            label = pl.when(label.str.contains(r"^\d+$")).then(f"{self.study.by_labels[0]} " + label).otherwise(label)
        cut = label.str.head(_LONGEST_LABEL - _LABEL_TAIL - 1) + "…" + label.str.tail(_LABEL_TAIL)
        is_long = label.str.len_chars() > _LONGEST_LABEL
        return self.dataset.labels.select("group_id", label=pl.when(is_long).then(cut).otherwise(label))
