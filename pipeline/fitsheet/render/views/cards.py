"""The card of checks on a group's page, and its like for what changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitsheet.language.advice import beside_classical_intervals
from fitsheet.language.forecast_findings import NO_BEARING
from fitsheet.language.report.front_page import CHANGE_KINDS
from fitsheet.language.report.phrases import Record
from fitsheet.language.row_findings import fault_told
from fitsheet.render.group_data import Group
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import VERDICT_SIGNS
from fitsheet.tables.schemas import CHANGES

_MOST_CHANGES = 3
_SIGNS = {**VERDICT_SIGNS, "note": "◆"}


@dataclass(frozen=True)
class CardRow:
    name: str
    tone: str
    text: str
    advice: str | None = None
    """Config lines stand between backticks."""


@dataclass(frozen=True)
class Card:
    title: str
    rows: list[CardRow]
    on_screen: "Card | None" = None
    """What the HTML shows instead, not cut to fit a page."""


def checks_card(group: Group, context: ReportContext) -> Card:
    """A row for each thing to know, then one for all that passed and one for all that could not run."""
    findings, verdict = {finding["check"]: finding for finding in group.findings}, group.facts["verdict"]
    warnings: list[CardRow] = []
    notes, passed, of_the_line = [], [], []
    unchecked: dict[str, list[str]] = {}
    methods = {term["interval_method"] for term in group.coefficients if term["x_index"] is not None}
    for name, check in context.input.check_titles.items():
        if name not in findings or context.common.has_told(findings[name]):
            continue
        level, message, advice = (findings[name][key] for key in ("level", "message", "advice"))
        fault = fault_told(check, message or "")
        if advice and methods == {"classical"}:
            advice = beside_classical_intervals(advice)
        if level == "pass":
            passed.append(check.title)
        elif level == "skipped" and name == "linearity" and all(x.is_category for x in context.model.x):
            continue  # Levels lie on no line.
        elif level == "skipped":
            unchecked.setdefault(message, []).append(check.title)
        elif advice == NO_BEARING:
            of_the_line.append(fault)
        elif level == "note":
            notes.append(_signed(fault, "note", message, advice))
        elif findings[name]["bearing"] != "counts":
            notes.insert(0, _signed(fault, "note", message, advice))
        elif name == group.facts["verdict_check"]:
            # The verdict has its message.
            warnings[:0] = [_signed(fault, verdict, "", advice)] if advice else []
        else:
            warnings.append(_signed(fault, "caution", message, advice))
    rows = warnings + notes
    if of_the_line:
        rows.append(_signed("The line", "note", " · ".join(of_the_line) + ".", NO_BEARING))
    if passed:
        rows.append(_signed("Passed", "sound", " · ".join(passed)))
    if unchecked:
        reasons = " ".join(f"{', '.join(titles)}: {reason}" for reason, titles in unchecked.items())
        rows.append(_signed("Not checked", "skipped", reasons))
    return Card("Checks", rows)


def changes_card(changes: Sequence[Record], context: ReportContext) -> Card:
    rows = [CardRow(CHANGE_KINDS[change["kind"]], "note", change["message"]) for change in changes]
    has_past = context.input.comparison and context.input.comparison.previous_time
    whole = Card("Since the last run" if has_past else "News", rows)
    if more := context.cut_note(_MOST_CHANGES, len(rows), "changes", CHANGES, on_screen=len(rows)):
        return Card(whole.title, [*rows[:_MOST_CHANGES], CardRow("More", "quiet", more)], whole)
    return whole


def _signed(name: str, tone: str, text: str, advice: str | None = None) -> CardRow:
    return CardRow(f"{_SIGNS[tone]} {name}", tone, text, advice)
