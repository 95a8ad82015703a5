"""The assumptions card of a group's page, and its like for what changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitsheet.render.group_data import Group
from fitsheet.render.phrases import CHANGE_KINDS, VERDICT_SIGNS, Phrases, Record, fault

_MOST_CHANGES = 3
_NOTE_SIGN = "◆"


@dataclass(frozen=True)
class CardRow:
    name: str
    tone: str
    text: str
    advice: str = ""
    """Config lines stand between backticks."""


@dataclass(frozen=True)
class Card:
    title: str
    rows: list[CardRow]


def checks_card(group: Group, titles: dict[str, str]) -> Card:
    """A row for each thing to know, then one for all that passed and one for all that could not run."""
    findings = {finding["check"]: finding for finding in group.findings}
    levels: dict[str, list[tuple[str, Record]]] = {"warning": [], "note": [], "pass": [], "skipped": []}
    for name, title in titles.items():
        if name in findings:
            levels[findings[name]["level"]].append((title, findings[name]))
    rows: list[CardRow] = []
    for title, finding in levels["warning"]:
        is_reason = finding["message"] == group.facts["reason"]
        tone = group.facts["verdict"] if is_reason else "caution"
        tone = "note" if group.facts["verdict"] == "sound" else tone  # The intervals allow for it.
        name = f"{VERDICT_SIGNS.get(tone, _NOTE_SIGN)} {fault(finding['check'], title)}"
        row = CardRow(name, tone, "See the verdict." if is_reason else finding["message"], finding["advice"] or "")
        rows.insert(0 if is_reason else len(rows), row)
    rows += [
        CardRow(f"{_NOTE_SIGN} {title}", "note", note["message"], note["advice"] or "")
        for title, note in levels["note"]
    ]
    if levels["pass"]:
        rows.append(CardRow(f"{VERDICT_SIGNS['sound']} Passed", "sound", " · ".join(t for t, _ in levels["pass"])))
    reasons: dict[str, list[str]] = {}
    for title, finding in levels["skipped"]:
        reasons.setdefault(finding["message"], []).append(title)
    if reasons:
        text = " ".join(f"{', '.join(names)}: {reason}" for reason, names in reasons.items())
        rows.append(CardRow(f"{VERDICT_SIGNS['skipped']} Not checked", "quiet", text))
    return Card("Checks", rows)


def changes_card(changes: Sequence[Record], words: Phrases) -> Card:
    rows = [CardRow(CHANGE_KINDS[change["kind"]], "note", change["message"]) for change in changes[:_MOST_CHANGES]]
    if left_out := len(changes) - len(rows):
        rows.append(CardRow("More", "quiet", f"{words.numbers.count(left_out, 'more change')} in changes.parquet."))
    return Card("Since the last run", rows)
