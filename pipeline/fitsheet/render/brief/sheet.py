"""`brief` in the template: finished text, so that no template can reach another group's data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fitsheet.language.brief import trust
from fitsheet.language.brief.trust import Trust
from fitsheet.language.news import NewsItem, news_of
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
    answers = {key: _answers(alike) for key, alike in sharing.items()}
    own = [[answers[id(report.analysis)][report.group_id] for report in inputs] for inputs in reports]
    return list(zip(map(_brief, reports, own), own, strict=True))


def _answers(alike: Sequence[ReportInput]) -> dict[int | None, BriefAnswer]:
    """Of the reports that share one analysis, by their `group_id`."""
    if (whole_run := alike[0].whole_run) is None:
        return {None: answer_of_report(ReportContext(alike[0]))}
    ids = [report.group_id for report in alike if report.group_id is not None]
    return dict(answers_by_group(whole_run, Phrases(alike[0].analysis.dataset.study), ids).items())


def _brief(inputs: Sequence[ReportInput], answers: list[BriefAnswer]) -> Brief:
    first, words = inputs[0], Phrases(inputs[0].analysis.dataset.study)
    settings = words.study.config.report
    labels = [report.analysis.dataset.study.model.response.label for report in inputs]
    parts = [_part(*each, is_alone=len(inputs) == 1) for each in zip(labels, inputs, answers, strict=True)]
    said = [text for part in parts for text in (part.answer, part.support, *part.details)]
    news = news_of(inputs)
    comparisons = [report.comparison for report in inputs if report.comparison]
    remarks = [warning for comparison in comparisons for warning in comparison.warnings]
    remarks += [loss for answer in answers for loss in answer.losses]
    remarks += trust.doubts_of_data([gist for answer in answers for gist in answer.doubts])
    if comparisons and not news and all(comparison.has_nothing_new for comparison in comparisons):
        remarks.append(trust.NOTHING_NEW)
    bases = {label: answer.basis for label, answer in zip(labels, answers, strict=True)}
    return Brief(
        title=several_responses.title(words, labels),
        split_value=first.split_value,
        byline=_byline(first, words),
        headline=settings.headline if first.split_value is None else None,
        news=news,
        remarks=list(dict.fromkeys(remarks)),
        parts=parts,
        notes=settings.notes,
        small_print=trust.small_print(words, bases, has_ranges=any("likely" in text for text in said)),
    )


def _part(label: str, report: ReportInput, answer: BriefAnswer, *, is_alone: bool) -> BriefPart:
    (lead, *rest), *others = answer.passage.paragraphs
    if report.comparison and report.comparison.revision:
        rest.append(report.comparison.revision)
    details = [" ".join(sentences) for sentences in others]
    figures = answer.passage.figures[: _MOST_FIGURES if is_alone else _MOST_FIGURES_BESIDE_A_CHART]
    return BriefPart(label, lead, " ".join(rest), details, figures, answer.trust, answer.tables if is_alone else ())


def _byline(report: ReportInput, words: Phrases) -> str:
    parts = [words.study.config.report.author, words.day(report.created)]
    if report.period:
        parts.append(f"Report for {words.moment(*report.period)}")
    if (groups := report.analysis.dataset.labels.height) > 1:
        parts.append(words.group_count(groups))
    return " · ".join(filter(None, parts))
