"""The news, in order: data that did not arrive, then figures far from what was expected, then effects that moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Any, get_args

import polars as pl

from fitsheet.config.schedule import ChangeKind
from fitsheet.language.grammar import listed
from fitsheet.language.wording import Wording
from fitsheet.tables.report_input import ReportInput

_ABSENCES = ("missing_period", "missing_group")
_MOST_NAMED, _MOST_ITEMS, _LONGEST_LABEL = 12, 5, 60
_NOUNS = {"city": "cities", "country": "countries", "county": "counties", "branch": "branches"} | {
    noun: f"{noun}s"
    for noun in (
        *("region", "area", "district", "state", "market", "neighborhood", "neighbourhood", "site", "plant"),
        *("store", "shop", "office", "team", "department", "product", "brand", "channel", "customer", "school"),
    )
}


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


def group_noun(words: Wording) -> str:
    """Such as "city", where the one `by` column has a name whose plural we know."""
    name = " ".join(words.study.by_labels).lower()
    return name if name in _NOUNS else "group"


def group_count(words: Wording, count: int) -> str:
    noun = group_noun(words)
    return words.numbers.count(count, noun, _NOUNS.get(noun, ""))


def news_items(words: Wording, news: pl.DataFrame, *, names_groups: bool) -> Iterator[NewsItem]:
    """`news` is that of a `Comparison`. Groups that lack the same data share an item."""
    for (kind, text), alike in groupby(news.iter_rows(named=True), lambda change: (change["kind"], change["news"])):
        changes: list[dict[str, Any]] = list(alike)
        if kind in _ABSENCES and len(changes) > 1:
            names = listed((_short(change["label"]) for change in changes), _MOST_NAMED)
            told = (
                f"{text.removesuffix('.')} from {names}." if kind == "missing_period" else f"{text} They were {names}."
            )
            yield NewsItem(kind, group_count(words, len(changes)), told, None, len(changes))
            continue
        for change in changes:
            is_named = names_groups or kind == "missing_group"
            yield NewsItem(kind, _short(change["label"]) if is_named else "", text, change["group_id"])


def _short(label: str | None) -> str:
    """The middle goes, as labels often differ only at the end."""
    half = _LONGEST_LABEL // 2
    return f"{label[:half]}…{label[-half:]}" if label and len(label) > _LONGEST_LABEL else label or ""


def news_of(inputs: Sequence[ReportInput]) -> list[NewsItem]:
    """The first few items of a report on one or more y, and one that counts the rest. What all y share is told once."""
    found: dict[NewsItem, list[str]] = {}
    untold = 0
    for report in inputs:
        if report.comparison is None or report.comparison.news.is_empty():
            continue
        dataset, news = report.analysis.dataset, report.comparison.news
        words = Wording(dataset.study)
        names_groups = report.group_id is None and dataset.labels.height > 1
        items = list(islice(news_items(words, news, names_groups=names_groups), _MOST_ITEMS))
        untold += news.height - sum(item.changes for item in items)
        for item in items:
            found.setdefault(replace(item, group_id=None), []).append(words.y)
    told = [_with_responses(item, labels, len(inputs)) for item, labels in found.items()]
    told.sort(key=lambda item: get_args(ChangeKind).index(item.kind))
    if untold := untold + sum(item.changes for item in told[_MOST_ITEMS:]):
        more = Wording(inputs[0].analysis.dataset.study).numbers.count(untold, "more change")
        return [*told[:_MOST_ITEMS], NewsItem("more", "", f"And {more}.", None, untold)]
    return told


def _with_responses(item: NewsItem, labels: list[str], responses: int) -> NewsItem:
    """Says which y it is of, unless it is of all, or says so itself."""
    if len(labels) == responses or (item.kind not in _ABSENCES and labels[0].lower() in item.text.lower()):
        return item
    return replace(item, subject=f"{item.subject} ({listed(labels)})" if item.subject else listed(labels))
