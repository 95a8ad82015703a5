"""`brief` in the template: finished text, so that no template can reach another group's data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from fitsheet.language.brief import trust
from fitsheet.language.brief.trust import Trust
from fitsheet.language.news import NewsItem, group_count, news_of
from fitsheet.language.report import several_responses
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases
from fitsheet.render.brief.answer_of_all import answer_of_report
from fitsheet.render.brief.answer_of_one import BriefAnswer, answers_by_group
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import Table
from fitsheet.tables.report_input import ReportInput

_MOST_FIGURES, _MOST_FIGURES_BESIDE_A_CHART = 4, 3


@dataclass(frozen=True)
class BriefPart:
    """Of one y."""

    label: str
    answer: str
    support: str
    """What belongs with the answer."""
    details: list[str]
    figures: tuple[KeyFigure, ...]
    trust: Trust | None
    tables: tuple[Table, ...]


@dataclass(frozen=True)
class Brief:
    title: str
    split_value: str | None
    byline: str
    headline: str | None
    news: list[NewsItem]
    remarks: list[str]
    """On the data as a whole, after the news."""
    parts: list[BriefPart]
    notes: tuple[str, ...]
    small_print: str

    @property
    def full_title(self) -> str:
        return self.title if self.split_value is None else f"{self.title}: {self.split_value}"


def briefs(reports: Sequence[Sequence[ReportInput]]) -> list[tuple[Brief, list[BriefAnswer]]]:
    """Each report has an input for each y, and gets an answer for each, which has the chart."""
    sharing: defaultdict[int, list[ReportInput]] = defaultdict(list)
    for report in (report for inputs in reports for report in inputs):
        sharing[id(report.analysis)].append(report)
    readings = {key: _Reading(alike) for key, alike in sharing.items()}
    return [_brief(inputs, [readings[id(report.analysis)] for report in inputs]) for inputs in reports]


class _Reading:
    """What the reports that share one analysis need of it, by their `group_id`. None stands for all its groups."""

    def __init__(self, reports: Sequence[ReportInput]) -> None:
        dataset = reports[0].analysis.dataset
        self.words = Phrases(dataset.study)
        steps = reports[0].analysis.results.groups["time_step"].drop_nulls()
        self.period = ""
        if dataset.time_range and steps.len():
            self.period = f"Report for {self.words.moment(dataset.time_range[1], str(steps.mode().min()))}"
        ids = [report.group_id for report in reports if report.group_id is not None]
        self.answers: dict[int | None, BriefAnswer] = {}
        if ids:
            self.answers.update(answers_by_group(reports[0], self.words, ids).items())
        lost = dataset.ledger.dropped.filter(~pl.col("deliberate"))
        self._unusable = dict(
            lost.filter(pl.col("group_id").is_in(ids)).group_by("group_id").agg(pl.sum("rows")).rows()
        )
        self._used = dict(dataset.labels.filter(pl.col("group_id").is_in(ids)).select("group_id", "n").rows())
        for report in (report for report in reports if report.group_id is None):
            self.answers[None] = answer_of_report(ReportContext(report))
            self._unusable[None], self._used[None] = lost["rows"].sum(), dataset.labels["n"].sum()

    def basis(self, group_id: int | None) -> str:
        return trust.basis(self.words, self._used[group_id], self._unusable.get(group_id, 0))


def _brief(inputs: Sequence[ReportInput], readings: list[_Reading]) -> tuple[Brief, list[BriefAnswer]]:
    first, words = inputs[0], readings[0].words
    settings, labels = words.study.config.report, [reading.words.y for reading in readings]
    pairs = list(zip(inputs, readings, strict=True))
    answers = [reading.answers[report.group_id] for report, reading in pairs]
    parts = [_part(label, answer, is_alone=len(inputs) == 1) for label, answer in zip(labels, answers, strict=True)]
    bases = {reading.words.y: reading.basis(report.group_id) for report, reading in pairs}
    said = [text for part in parts for text in (part.answer, part.support, *part.details)]
    news = news_of(inputs)
    brief = Brief(
        title=several_responses.title(words, labels),
        split_value=first.split_value,
        byline=_byline(first, readings[0]),
        headline=settings.headline if first.split_value is None else None,
        news=news,
        remarks=[trust.NOTHING_NEW] if not news and all(map(_has_nothing_new, inputs)) else [],
        parts=parts,
        notes=settings.notes,
        small_print=trust.small_print(
            words, bases, has_ranges=any("likely" in text for text in said), has_warning=any(map(_has_warning, inputs))
        ),
    )
    return brief, answers


def _part(label: str, answer: BriefAnswer, *, is_alone: bool) -> BriefPart:
    (lead, *rest), *others = answer.passage.paragraphs
    details = [" ".join(sentences) for sentences in others]
    figures = answer.passage.figures[: _MOST_FIGURES if is_alone else _MOST_FIGURES_BESIDE_A_CHART]
    return BriefPart(label, lead, " ".join(rest), details, figures, answer.trust, answer.tables if is_alone else ())


def _byline(report: ReportInput, reading: _Reading) -> str:
    words, groups = reading.words, report.analysis.dataset.labels.height
    parts = [words.study.config.report.author, words.day(report.created), reading.period]
    if report.group_id is None and groups > 1:
        parts.append(group_count(words, groups))
    return " · ".join(filter(None, parts))


def _has_nothing_new(report: ReportInput) -> bool:
    return bool(report.comparison and report.comparison.has_nothing_new)


def _has_warning(report: ReportInput) -> bool:
    """A warning on the input as a whole may be about other groups, so a split brief counts only its own."""
    notes = [note for note in report.analysis.dataset.ledger.notes if note.needs_attention]
    if report.split_value is None:
        return bool(notes or (report.comparison and report.comparison.has_warning))
    return any(note.group_ids and report.group_id in (None, *note.group_ids) for note in notes)
