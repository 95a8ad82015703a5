"""What every view of one edition draws on."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from fitsheet.render import theme
from fitsheet.render.gallery import Gallery
from fitsheet.render.group_data import Group, gather
from fitsheet.render.phrases import Phrases, Record
from fitsheet.render.text import shorten_all
from fitsheet.render.views.table import Cell, Column
from fitsheet.tables.report_input import ReportInput

MOST_GROUPS_AT_A_GLANCE = 50
MOST_THUMBNAILS = 28
_LONGEST_LABEL = 160


class ReportContext:
    def __init__(self, edition: ReportInput, sections: tuple[str, ...] | None) -> None:
        self.edition, self.analysis = edition, edition.analysis
        self.dataset, self.results = self.analysis.dataset, self.analysis.results
        self.config = self.dataset.study.config
        self.sections = sections or self.config.report.sections
        self.words = Phrases(self.dataset.study)
        self.paper = theme.PAPERS[self.config.report.paper]
        self.gallery = Gallery()

    @cached_property
    def groups(self) -> pl.DataFrame:
        """`GROUPS` with each one's `label`, in reading order."""
        label = pl.col("label")
        if len(by := self.config.model.by) == 1:  # A bare number does not read as a name.
            label = pl.when(label.str.contains(r"^\d+$")).then(f"{self.words.label(by[0])} " + label).otherwise(label)
        shortened = label.str.head(_LONGEST_LABEL - 31) + "…" + label.str.tail(30)
        labels = self.dataset.labels.select(
            "group_id", label=pl.when(label.str.len_chars() > _LONGEST_LABEL).then(shortened).otherwise(label)
        )
        return self.results.groups.join(labels, on="group_id", maintain_order="left")

    @cached_property
    def fitted(self) -> pl.DataFrame:
        return self.groups.filter(status="fitted")

    @property
    def fitted_count(self) -> int:
        return self.fitted.height

    @property
    def is_single(self) -> bool:
        """There is nothing to compare, so the report is on one regression."""
        return self.fitted_count == 1

    @cached_property
    def paged(self) -> pl.DataFrame:
        """The groups that get a page. Up to half go to groups that changed, as what is new is what is read."""
        most = self.config.report.group_pages if "groups" in self.sections else 0
        if most == "all":
            return self.fitted
        if not (comparison := self.edition.comparison):
            return self.neediest(most)
        changed = comparison.changes["group_id"].drop_nulls().unique(maintain_order=True)
        return self.neediest(most, first=changed.head(most // 2).to_list())

    @cached_property
    def featured(self) -> dict[int, Group]:
        """The groups that the overview's charts draw, read once and kept for their pages."""
        chosen = self.fitted if self.fitted_count <= MOST_GROUPS_AT_A_GLANCE else self.neediest(MOST_THUMBNAILS)
        return {group.facts["group_id"]: group for group in gather(self.analysis, chosen.to_dicts())}

    @cached_property
    def time_step(self) -> str | None:
        """The frequency of most groups."""
        steps = self.fitted["time_step"].drop_nulls()
        return str(steps.mode().sort()[0]) if steps.len() else None

    @cached_property
    def checks(self) -> dict[str, str]:
        """The titles of the checks that apply. These two need a second term, or a predictor that is not time."""
        idle = {"collinearity": not self.words.has_other_terms, "spurious_trend": self.words.is_all_time}
        return {name: title for name, (title, _) in self.edition.checks.items() if not idle.get(name)}

    def neediest(self, most: int, first: Sequence[int] = ()) -> pl.DataFrame:
        """The groups that most need attention, in reading order."""
        need = pl.when(pl.col("group_id").is_in(first)).then(0).otherwise("attention_rank")
        return self.fitted.filter(need.rank("ordinal") <= most)

    def paged_groups(self) -> Iterator[Group]:
        facts = self.paged.to_dicts()
        others = gather(self.analysis, [group for group in facts if group["group_id"] not in self.featured])
        return (self.featured.get(group["group_id"]) or next(others) for group in facts)

    def anchor(self, group_id: int | None) -> str:
        """Where the group's page is; empty if it has none."""
        if group_id not in self._paged_ids:
            return ""
        return "groups" if self.is_single else f"group-{group_id}"

    def section(self, name: str) -> str:
        """The section's anchor; empty if the config leaves it out."""
        return name if name in self.sections else ""

    def labelled(self, frame: pl.DataFrame) -> list[Record]:
        """The frame's records with their groups' `label` and `time_step`."""
        about = self.groups.select("group_id", "label", "time_step")
        return frame.join(about, on="group_id", how="left", maintain_order="left").to_dicts()

    def between_group_and_page(
        self, records: Sequence[Record], columns: Sequence[Column], room: int = 190
    ) -> list[Column]:
        """The columns, after one that names each record's group and before one that gives its page."""
        links = [self.anchor(record["group_id"]) for record in records]
        labels = shorten_all([record["label"] or "All" for record in records], theme.TABLE_TEXT, room)
        names = [Cell(label, link=link) for label, link in zip(labels, links, strict=True)]
        heading = ", ".join(self.words.label(column) for column in self.config.model.by)
        pages = [Column("Page", [Cell("", link=link) for link in links], "page")] if any(links) else []
        return [Column(heading, names), *columns, *pages] if heading else list(columns)

    def slopes(self, x_index: int) -> pl.DataFrame:
        """One predictor's `COEFFICIENTS`."""
        return self.results.coefficients.filter(
            pl.col("estimate").is_not_null(), term_kind="predictor", x_index=x_index
        )

    @cached_property
    def _paged_ids(self) -> frozenset[int]:
        return frozenset(self.paged["group_id"])
