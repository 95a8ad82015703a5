"""The news, in order: data that did not arrive, then figures far from what was expected, then effects that moved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import get_args

import polars as pl

from fitsheet.config.schedule import ChangeKind
from fitsheet.language.changes import Record
from fitsheet.language.grammar import listed
from fitsheet.language.wording import Wording
from fitsheet.tables.report_input import ReportInput

MOST_GROUPS_NAMED = 4  # In the middle of a sentence.
_ABSENCES = ("missing_period", "missing_group", "unfinished_period")
_MOST_NAMED, _MOST_ITEMS, _LONGEST_LABEL = 12, 5, 60


@dataclass(frozen=True)
class NewsItem:
    kind: str
    subject: str
    """The group, or how many there are; empty in a report on one."""
    text: str
    group_id: int | None
    changes: int = 1
    """How many it tells of."""

    @property
    def line(self) -> str:
        return f"{self.subject}: {self.text}" if self.subject else self.text


def named_or_counted(words: Wording, labels: pl.Series) -> str:
    return listed(labels) if labels.len() <= MOST_GROUPS_NAMED else words.group_count(labels.len())


def news_items(words: Wording, news: Iterable[Record], *, names_groups: bool) -> Iterator[NewsItem]:
    """`news` are rows of `Comparison.news`, perhaps with a `remark`. Groups that lack the same data share an item."""
    for (kind, text), alike in groupby(news, lambda change: (change["kind"], change["news"])):
        changes = list(alike)
        if kind in _ABSENCES and len(changes) > 1:
            names = listed((_name(words, one) + one.get("remark", "") for one in changes), _MOST_NAMED)
            if kind == "missing_group":
                told = f"{text} They were {names}."
            elif text.startswith("No "):
                told = f"{text.removesuffix('.')} from {names}."
            else:
                told = f"{text} That goes for {names}."
            yield NewsItem(kind, words.group_count(len(changes)), told, None, len(changes))
            continue
        for change in changes:
            subject = _name(words, change) if names_groups or kind == "missing_group" else ""
            told = f"{text.removesuffix('.')}{change.get('remark', '')}."
            yield NewsItem(kind, subject, told, change["group_id"])


def _name(words: Wording, change: Record) -> str:
    """Of its group. The middle of a long one goes, as labels often differ only at the end."""
    label, half = change["label"] or "", _LONGEST_LABEL // 2
    if label.isdecimal():  # A bare number does not read as a name.
        label = f"{words.study.by_labels[0]} {label}"
    return f"{label[:half]}…{label[-half:]}" if len(label) > _LONGEST_LABEL else label


def news_of(inputs: Sequence[ReportInput]) -> list[NewsItem]:
    """The first few items of a report on one or more y, and one that counts the rest."""
    absences: dict[tuple[str, str, str], list[str]] = {}
    others: list[Record] = []
    for report in inputs:
        y = report.analysis.dataset.study.model.response.label
        for change in report.comparison.news.iter_rows(named=True) if report.comparison else ():
            if change["kind"] in _ABSENCES:
                absences.setdefault((change["kind"], change["news"], change["label"]), []).append(y)
            else:
                is_plain = len(inputs) == 1 or y.lower() in change["news"].lower()
                others.append(change if is_plain else change | {"news": f"{y}: {change['news']}"})
    if not (absences or others):
        return []
    changes = [*_told_once(absences, len(inputs)), *others]
    changes.sort(key=lambda change: get_args(ChangeKind).index(change["kind"]))
    dataset = inputs[0].analysis.dataset
    words, names_groups = Wording(dataset.study), dataset.labels.height > 1
    told = list(islice(news_items(words, changes, names_groups=names_groups), _MOST_ITEMS))
    if untold := len(changes) - sum(item.changes for item in told):
        told.append(NewsItem("more", "", f"And {words.numbers.count(untold, 'more change')}, not shown here.", None))
    return told


def _told_once(absences: dict[tuple[str, str, str], list[str]], responses: int) -> list[Record]:
    """A group that lacks several y is named once, with those y if they are not all. Like texts come together."""
    by_text: dict[str, list[Record]] = {}
    for (kind, text, label), lacking in absences.items():
        remark = f" ({listed(lacking)} only)" if len(lacking) < responses else ""
        change = {"kind": kind, "news": text, "label": label, "remark": remark, "group_id": None}
        by_text.setdefault(text, []).append(change)
    return [change for alike in by_text.values() for change in alike]
