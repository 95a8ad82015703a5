"""The few things that page one asks the reader to look at, and what changed since the last run."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from fitsheet.render import theme
from fitsheet.render.phrases import CHANGE_KINDS, VERDICT_SIGNS, Record, fault, listed
from fitsheet.render.text import shorten_all
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.listings import RISKY
from fitsheet.render.views.slopes import contradiction
from fitsheet.render.views.table import Cell, Column, Table

_MOST_ITEMS, _MOST_ITEMS_AFTER_CHANGES = 7, 4
_LONGEST_SUBJECT = 150
_CHANGES_ON_PAGE_ONE, _MOST_CHANGES = 4, 40


@dataclass(frozen=True)
class Item:
    subject: str
    text: str
    anchor: str
    tone: str = "caution"
    has_code: bool = False


def attention_table(source: ReportContext, *, after_changes: bool, shows_predictions: bool) -> Table | None:
    """What concerns the whole report comes first, then the worst groups, then what is only to be aware of."""
    most = _MOST_ITEMS_AFTER_CHANGES if after_changes else _MOST_ITEMS
    first, last = _general(source)[: most - 1], _asides(source, shows_predictions)
    middle = _warnings(source) if source.is_single else _worst_groups(source, most)
    items = [*first, *middle[: max(2, most - len(first) - len(last))], *last][: most + 1]
    if not items:
        return None
    subjects = [Cell(f"{VERDICT_SIGNS[i.tone]} {i.subject}", f"sign {i.tone}", i.anchor) for i in items]
    return _items_table("Needs attention", subjects, items)


class Changes:
    def __init__(self, source: ReportContext) -> None:
        assert source.edition.comparison
        self._source, self._comparison = source, source.edition.comparison
        previous = self._comparison.previous_time
        self.heading = "What changed"
        if previous:
            is_same_day = previous.date() == source.edition.created.date()
            self.heading += " since the last run" if is_same_day else f" since {source.words.day(previous)}"
        self.sentences = " ".join(self._comparison.summary)
        self.overflow_page_one = self._comparison.changes.height > _CHANGES_ON_PAGE_ONE

    @property
    def leading(self) -> Table | None:
        if not (records := self._records[:_CHANGES_ON_PAGE_ONE]):
            return None
        items = [
            Item(self._subject(record), record["message"], self._source.anchor(record["group_id"]))
            for record in records
        ]
        subjects = [Cell(item.subject, "sign", item.anchor) for item in items]
        where = "the list of changes" if self._source.section("changes") else "changes.parquet"
        return _items_table("Changes", subjects, items, self._left_out(len(items), where))

    @property
    def tally(self) -> str:
        counts = self._comparison.changes["kind"].value_counts().sort("count", "kind", descending=[True, False])
        fixed = self._source.words.numbers.fixed
        return " · ".join(f"{CHANGE_KINDS[kind]}: {fixed(count)}" for kind, count in counts.iter_rows())

    @property
    def table(self) -> Table:
        records = self._records
        columns = [
            Column("Kind", [CHANGE_KINDS[r["kind"]] for r in records]),
            Column("Change", [r["message"] for r in records]),
        ]
        note = self._left_out(len(records), "changes.parquet")
        return Table("Changes", self._source.between_group_and_page(records, columns), note)

    @cached_property
    def _records(self) -> list[Record]:
        gone = iter(self._comparison.missing_labels["label"])
        records = self._source.labelled(self._comparison.changes.head(_MOST_CHANGES))
        return [record | {"label": next(gone)} if record["kind"] == "missing_group" else record for record in records]

    def _subject(self, record: Record) -> str:
        return (
            str(record["label"]) if record["label"] and self._source.groups.height > 1 else CHANGE_KINDS[record["kind"]]
        )

    def _left_out(self, shown: int, where: str) -> str:
        left = self._comparison.changes.height - shown
        return f"And {self._source.words.numbers.count(left, 'more change')}, in {where}." if left else ""


def _items_table(name: str, subjects: list[Cell], items: list[Item], note: str = "") -> Table:
    texts = shorten_all([cell.text for cell in subjects], theme.TABLE_TEXT, _LONGEST_SUBJECT)
    subjects = [replace(cell, text=text) for cell, text in zip(subjects, texts, strict=True)]
    columns = [
        Column("Subject", subjects),
        Column("Finding", [Cell(item.text, "coded") if item.has_code else item.text for item in items]),
    ]
    return Table(name, [*columns, Column("Page", [Cell("", link=item.anchor) for item in items], "page")], note)


def _general(source: ReportContext) -> list[Item]:
    slopes = source.analysis.overview.slopes if source.fitted_count > 1 else ()
    items = [
        Item("Pooling misleads", contradiction(slope, source), source.section("slopes"))
        for slope in slopes
        if slope.pooled_contradicts
    ]
    notes = [note for note in source.dataset.ledger.notes if note.needs_attention]
    return items[:1] + [Item("The data", note.text, source.section("data"), has_code=True) for note in notes[:2]]


def _worst_groups(source: ReportContext, most: int) -> list[Item]:
    """The worst group for each kind of trouble, and a second if it is unreliable too. More would say nothing new."""
    troubled = source.fitted.filter(pl.col("verdict") != "sound").sort("attention_rank")
    place = pl.int_range(pl.len()).over("verdict_check")
    chosen = troubled.filter(place <= (pl.col("verdict") == "unreliable").cast(pl.Int64)).head(most).to_dicts()
    warned = dict(source.results.findings.filter(level="warning")["check"].value_counts().iter_rows())
    items = []
    for group in chosen:
        text, total = group["reason"], warned.pop(group["verdict_check"], 0)
        if total > 1:
            text += f" One of {source.words.numbers.count(total, 'group')} with this warning."
        items.append(Item(group["label"], text, source.anchor(group["group_id"]), group["verdict"]))
    return items


def _warnings(source: ReportContext) -> list[Item]:
    """Of a single regression, the one behind its verdict first."""
    group = source.fitted.row(0, named=True)
    if group["verdict"] == "sound":
        return []
    findings = source.results.findings.filter(level="warning").sort(pl.col("check").ne_missing(group["verdict_check"]))
    return [
        Item(
            fault(check, source.edition.checks[check][0]),
            message,
            source.anchor(group["group_id"]),
            group["verdict"] if check == group["verdict_check"] else "caution",
        )
        for check, message in findings.select("check", "message").iter_rows()
    ]


def _asides(source: ReportContext, shows_predictions: bool) -> list[Item]:
    words, items = source.words, []
    count, predictions = words.numbers.count, source.results.predictions
    place = source.anchor(source.fitted["group_id"][0]) if source.is_single else None
    risks = source.section("predictions") if place is None else place
    for event in source.analysis.overview.events[:1]:
        text = f"Outliers in {count(len(event.group_ids), 'group')} at once, which points to one common event."
        items.append(Item(words.when(event.time_value, source.time_step), text, source.section("outliers")))
    if (risky := predictions.filter(RISKY)).height:
        text = f"{words.numbers.fixed(risky.height)} of {count(predictions.height, 'prediction')} "
        text += f"{'reaches' if risky.height == 1 else 'reach'} beyond what the data support"
        impossible = risky["impossible"].sum()
        text += f"; {count(int(impossible), 'is', 'are')} impossible for {words.y}." if impossible else "."
        items.append(Item("Predictions", text, "" if shows_predictions else risks))
    if (stopped := source.fitted.filter("stopped_reporting")["label"]).len():
        text = f"{listed(stopped, 4)} stopped reporting before the end of the data."
        items.append(Item("Stopped", text, source.section("series") if place is None else place))
    if (skipped := source.groups.filter(status="skipped")["label"]).len():
        items.append(
            Item("Not fitted", f"{listed(skipped, 4)} could not be fitted.", source.section("data"), "skipped")
        )
    return items
