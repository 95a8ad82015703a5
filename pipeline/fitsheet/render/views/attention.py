"""The few things that page one asks the reader to look at, and what changed since the last run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from fitsheet.config.form import KEYS
from fitsheet.language import lost_zeros
from fitsheet.language.advice import joined, remedy
from fitsheet.language.news import news_items
from fitsheet.language.report import front_page
from fitsheet.language.report.forecast_story import unfinished
from fitsheet.language.report.form_story import form_story
from fitsheet.language.report.front_page import CHANGE_KINDS
from fitsheet.language.report.next_steps import Step
from fitsheet.language.report.selections import and_more
from fitsheet.language.report.time_series import stopped_reporting
from fitsheet.language.row_findings import fault_told
from fitsheet.render.views.common_findings import CommonFinding
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.listings import RISKY
from fitsheet.render.views.summary import NAME_ROOM
from fitsheet.render.views.table import VERDICT_SIGNS, Table, TableCell, TableColumn, shortened
from fitsheet.tables.report_input import Comparison
from fitsheet.tables.schemas import CHANGES

_MOST_CONCERNS, _MOST_CONCERNS_AFTER_CHANGES = 7, 4
_FEWEST_GROUP_CONCERNS, _MOST_DATA_CONCERNS = 2, 2
_ROOM_OF_A_BETTER_FORM = 2  # In concerns.
_STEPS_TO_A_CONCERN = 2
_CHANGES_ON_PAGE_ONE, _MOST_CHANGES = 4, 40


@dataclass(frozen=True)
class Concern:
    subject: str
    text: str
    anchor: str
    verdict: str = "caution"
    """Whose sign and colour it takes, if any."""
    has_code: bool = False
    screen_anchor: str = ""

    @classmethod
    def of_group(cls, subject: str, text: str, key: int | None, verdict: str, context: ReportContext) -> "Concern":
        return cls(subject, text, context.anchor(key), verdict, screen_anchor=context.screen_anchor(key))


def attention_table(
    context: ReportContext, steps: Sequence[Step], *, after_changes: bool, shows_predictions: bool
) -> Table | None:
    """What concerns the whole report comes first, then the worst groups, then what is only to be aware of."""
    most = _MOST_CONCERNS_AFTER_CHANGES if after_changes else _MOST_CONCERNS
    most -= len(steps) // _STEPS_TO_A_CONCERN
    if context.input.before_and_after:
        most -= _ROOM_OF_A_BETTER_FORM
    first, last = _general(context), list(_asides(context, steps, shows_predictions))
    common = [_common_concern(context, finding) for finding in context.common.told]
    middle = list(_warnings(context) if context.is_single else _worst_groups(context, most))
    room = max(_FEWEST_GROUP_CONCERNS, most - len(common) - len(first) - len(last))
    # No page repeats the common findings, so they are never cut. Those that count against no verdict go last.
    counting, harmless = [one for one in common if one.verdict], [one for one in common if not one.verdict]
    concerns = [*counting, *[*first, *middle[:room], *last][: most + 1], *harmless]
    heading = "Needs attention" if any(concern.verdict for concern in concerns) else "Worth knowing"
    has_keys = any(concern.has_code and "`" in concern.text for concern in concerns)
    return _concerns_table(heading, concerns, front_page.KEYS_IN_COLOUR if has_keys else "") if concerns else None


class Changes:
    def __init__(self, context: ReportContext, comparison: Comparison) -> None:
        self._context, self._changes = context, comparison.changes
        self.heading = "What changed" if comparison.previous_time else "News"
        if previous := comparison.previous_time:
            is_same_day = previous.date() == context.input.created.date()
            self.heading += " since the last run" if is_same_day else f" since {context.words.day(previous)}"
        self.sentences = " ".join(comparison.summary)
        items = news_items(context.words, comparison.news.iter_rows(named=True), names_groups=context.groups.height > 1)
        self._headlines = list(islice(items, _CHANGES_ON_PAGE_ONE))
        self.overflow_page_one = self._changes.height > len(self._headlines)
        self._missing_labels = comparison.missing_labels["label"]

    @property
    def leading(self) -> Table | None:
        context = self._context
        concerns = [
            Concern.of_group(item.subject or CHANGE_KINDS[item.kind], item.text, item.group_id, "", context)
            for item in self._headlines
        ]
        others = self._changes.height - sum(item.changes for item in self._headlines)
        where = "the list of changes" if context.section("changes") else context.file_with(CHANGES)
        more = and_more(context.words, others, "change", where)
        return _concerns_table("Changes", concerns, more) if concerns else None

    @property
    def tally(self) -> str:
        counts = self._changes["kind"].value_counts().sort("count", "kind", descending=[True, False])
        fixed = self._context.words.numbers.fixed
        return " · ".join(f"{CHANGE_KINDS[kind]}: {fixed(count)}" for kind, count in counts.iter_rows())

    @property
    def table(self) -> Table:
        return self._context.cut_list(self._first, _MOST_CHANGES, self._changes.height, "changes", CHANGES)

    def _first(self, most: int) -> Table:
        records = self._context.labelled(self._changes.head(most))
        gone = (record for record in records if record["kind"] == "missing_group")
        for record, label in zip(gone, self._missing_labels, strict=False):
            record["label"] = label
        columns = [
            TableColumn("Kind", [CHANGE_KINDS[record["kind"]] for record in records]),
            TableColumn("Change", [record["message"] for record in records]),
        ]
        return Table("Changes", self._context.between_group_and_page(records, columns))


def _concerns_table(name: str, concerns: list[Concern], note: str = "") -> Table:
    texts = [f"{VERDICT_SIGNS[each.verdict]} {each.subject}" if each.verdict else each.subject for each in concerns]
    subjects = [
        TableCell(text, f"sign {each.verdict}", each.anchor, screen_link=each.screen_anchor)
        for text, each in zip(shortened(texts, NAME_ROOM), concerns, strict=True)
    ]
    findings = [TableCell(each.text, "coded") if each.has_code else each.text for each in concerns]
    pages = TableColumn.of_pages([each.anchor for each in concerns])
    return Table(name, [TableColumn("Subject", subjects), TableColumn("Finding", findings), pages], note)


def _general(context: ReportContext) -> list[Concern]:
    concerns = []
    contradicted = [slope for slope in context.analysis.overview.slopes if slope.pooled_contradicts]
    if contradicted and context.fitted_count > 1:
        text = context.across_groups(contradicted[0]).against_pooling()
        concerns.append(Concern("Pooling misleads", text, context.section("slopes")))
    notes = [note.text for note in context.dataset.ledger.notes if note.needs_attention][:_MOST_DATA_CONCERNS]
    is_told = context.is_single or any(common.example["check"] == "lost_zeros" for common in context.common.told)
    notes = lost_zeros.of_dataset(context.words, context.dataset, is_y_told=is_told) + notes
    return concerns + [Concern("The data", note, context.section("data"), has_code=True) for note in notes]


def _common_concern(context: ReportContext, common: CommonFinding) -> Concern:
    label = context.fitted.filter(group_id=common.example["group_id"])["label"].item()
    example = common.example | {"label": label, "advice": _unsaid(context, common.example["advice"])}
    text = front_page.common_finding(
        context.words, example, common.groups, context.fitted_count, common.counted, is_alike=common.is_worded_alike
    )
    subject = fault_told(context.input.check_titles[example["check"]], example["message"])
    return Concern(subject, text, "", "caution" if common.counted else "", has_code=True)


def _unsaid(context: ReportContext, advice: str | None) -> str:
    """The advice without the better form, if that stands just above."""
    shown, better_form = context.input.before_and_after, remedy(context.words, *KEYS)
    if advice and shown and better_form and form_story(context.words, shown.error_ratio):
        return advice.replace(better_form, "").strip()
    return advice or ""


def _worst_groups(context: ReportContext, most: int) -> Iterator[Concern]:
    """The worst group for each kind of trouble, and a second if it is unreliable too. More would say nothing new."""
    troubled = context.fitted.filter(pl.col("verdict_check").is_not_null()).sort("attention_rank")
    place = pl.int_range(pl.len()).over("verdict_check")
    chosen = troubled.filter((place == 0) | ((place == 1) & (pl.col("verdict") == "unreliable")))
    named = troubled.select("group_id", "label", "verdict")
    warned = context.results.findings.filter(bearing="counts").join(named, on="group_id")
    counted = {common.example["check"] for common in context.common.told}
    for group in chosen.head(most).to_dicts():
        check = group["verdict_check"]
        others = warned.filter(pl.col("group_id") != group["group_id"], check=check).sort("label")
        text = group["reason"]
        if check not in counted:
            advice = warned.filter(group_id=group["group_id"], check=check)["advice"].item()
            are_milder = group["verdict"] == "unreliable" and "unreliable" not in others["verdict"]
            shared = front_page.shared_warning(context.words, others["label"].to_list(), are_milder=are_milder)
            text = joined(text, _unsaid(context, advice), shared)
        counted.add(check)
        yield replace(
            Concern.of_group(group["label"], text, group["group_id"], group["verdict"], context), has_code=True
        )


def _warnings(context: ReportContext) -> Iterator[Concern]:
    """Of a single regression, the one behind its verdict first."""
    group, titles = context.fitted.row(0, named=True), context.input.check_titles
    anchor, main = context.anchor(group["group_id"]), group["verdict_check"]
    if main:
        text = joined(group["reason"], _unsaid(context, context.results.findings.filter(check=main)["advice"].item()))
        yield Concern(fault_told(titles[main], group["reason"]), text, anchor, group["verdict"], has_code=True)
    others = context.results.findings.filter(pl.col("check").ne_missing(main))
    for check, message, advice in others.filter(bearing="counts").select("check", "message", "advice").rows():
        text = joined(message, _unsaid(context, advice))
        yield Concern(fault_told(titles[check], message), text, anchor, has_code=True)
    for check, message in others.filter(bearing="harmless").select("check", "message").rows():
        # Beside a graver warning, which may be of the same rows, it would read as a denial.
        text = message if main else f"{message} {front_page.HARMLESS}"
        yield Concern(fault_told(titles[check], message), text, anchor, verdict="")


def _asides(context: ReportContext, steps: Sequence[Step], shows_predictions: bool) -> Iterator[Concern]:
    words, predictions = context.words, context.results.predictions

    def told_in(section: str) -> str:
        return context.anchor(context.fitted["group_id"][0]) if context.is_single else context.section(section)

    for event in context.analysis.overview.events[:1]:
        when = words.moment(event.time_value, context.time_step)
        doubted = context.fitted.filter(pl.col("verdict") != "sound")
        matters = bool(doubted["group_id"].is_in(event.group_ids).any())
        text = front_page.common_event(words, event, matters=matters)
        yield Concern(when, text, context.section("outliers"), "caution" if matters else "")
    is_any_usable = (context.fitted["verdict"] != "unreliable").any()  # Else it would seem to clear the others.
    is_told = any(step.section == "predictions" for step in steps)
    if is_any_usable and not is_told and (risky := predictions.filter(RISKY)).height:
        text = front_page.predictions_beyond(words, risky, predictions.height)
        yield Concern("Predictions", text, "" if shows_predictions else told_in("predictions"))
    if period := unfinished(words, context.fitted, context.time_step):
        yield Concern(*period, told_in("forecasts"))
    if stopped := stopped_reporting(context.fitted, front_page.MOST_LABELS_LISTED):
        yield Concern("Stopped", stopped, told_in("series"))
    if (skipped := context.groups.filter(status="skipped")["label"]).len():
        yield Concern("Not fitted", front_page.not_fitted(skipped), context.section("data"), "skipped")
