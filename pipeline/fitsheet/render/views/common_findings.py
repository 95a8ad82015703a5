"""What nearly all groups share: page one says it once, and the pages and lists keep to what is each group's own."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from fitsheet.language.report.front_page import AS_IN_NEARLY_ALL
from fitsheet.language.report.phrases import Record
from fitsheet.language.row_findings import fault_told
from fitsheet.tables.analysis import Results
from fitsheet.tables.report_input import CheckTitle

NEARLY_ALL, FEWEST_GROUPS = 0.8, 4
_MOST_TOLD = 3  # Page one has no room for more, so any others stay on the groups' pages.


@dataclass(frozen=True)
class CommonFinding:
    example: Record
    """The row of `FINDINGS` of a typical group among the gravest."""
    groups: int
    counted: int
    """How many of their verdicts it counts against."""
    is_worded_alike: bool


class CommonFindings:
    """Of one report's own groups, so a split report learns nothing of the others."""

    def __init__(self, results: Results, titles: Mapping[str, CheckTitle], *, has_page_one: bool) -> None:
        self._titles, self._findings = titles, results.findings
        fitted = results.groups["verdict"].count()
        general = [name for name, title in titles.items() if not title.is_particular]
        self.told: list[CommonFinding] = []
        if has_page_one and fitted >= FEWEST_GROUPS:
            seen = results.findings.filter(pl.col("level").is_in(["note", "warning"]), pl.col("check").is_in(general))
            common = (_common(each) for each in seen.partition_by("check") if each.height >= NEARLY_ALL * fitted)
            told = (one for one in common if one.groups >= NEARLY_ALL * fitted)
            self.told = sorted(told, key=lambda one: (-one.counted, one.example["level"] == "note"))[:_MOST_TOLD]
        self._checks = [one.example["check"] for one in self.told]
        self._warnings = [one.example["check"] for one in self.told if one.example["level"] == "warning"]

    def has_told(self, finding: Record) -> bool:
        told = {"note": self._checks, "warning": self._warnings}
        return finding["check"] in told.get(finding["level"], ())

    def with_own_reasons(self, groups: pl.DataFrame) -> pl.DataFrame:
        """`GROUPS`, in which a common warning gives way to a group's own. An unreliable fit keeps its reason."""
        if not self._warnings:
            return groups
        counted = self._findings.filter(bearing="counts").cast({"check": pl.String})
        is_common = pl.col("check").is_in(self._warnings)
        own = counted.filter(~is_common).unique("group_id", keep="first", maintain_order=True)
        own = own.select("group_id", own_check="check", own_reason="message")
        told = counted.filter(is_common).select("group_id", verdict_check="check", is_told=True)
        groups = groups.join(own, "group_id", "left", maintain_order="left")
        groups = groups.join(told, ["group_id", "verdict_check"], "left", maintain_order="left")

        gives_way = pl.col("is_told") & (pl.col("verdict") == "caution")
        examples = (one.example for one in self.told if one.example["level"] == "warning")
        faults = {one["check"]: fault_told(self._titles[one["check"]], one["message"]) for one in examples}
        pointers = {check: AS_IN_NEARLY_ALL.format(fault) for check, fault in faults.items()}
        reason = pl.col("own_reason").fill_null(pl.col("verdict_check").replace(pointers))
        return groups.with_columns(
            reason=pl.when(gives_way).then(reason).otherwise("reason"),
            verdict_check=pl.when(gives_way).then("own_check").otherwise("verdict_check"),
        ).drop("own_check", "own_reason", "is_told")


def _common(findings: pl.DataFrame) -> CommonFinding:
    """Of one check. A warning takes in the notes of its milder cases, but one that few groups have is their own."""
    warned, notes = findings.filter(level="warning"), findings.filter(level="note")
    if warned.height < notes.height:
        findings, warned = notes, warned.clear()
    counted = warned.filter(bearing="counts")
    gravest = next(each for each in (counted, warned, notes) if each.height).sort("measured", maintain_order=True)
    example, is_alike = gravest.row(gravest.height // 2, named=True), findings["message"].n_unique() == 1
    return CommonFinding(example, findings.height, counted.height, is_alike)
