"""The page that opens a report on several y: each one's answer, chart and verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitsheet.language.news import news_of
from fitsheet.language.report import several_responses
from fitsheet.render.gallery import Figure, Heights
from fitsheet.render.views.report_view import ReportView
from fitsheet.tables.report_input import ReportInput

_CHART = Heights(135, 280)  # At the least, three fit on the page.


@dataclass(frozen=True)
class ResponseSummary:
    label: str
    report: ReportView
    anchor: str
    """Where its part begins."""
    rows: str
    news: str

    def chart(self) -> Figure:
        part = self.report
        return part.only_page.main_chart(_CHART) if part.is_single else part.summary.chart(_CHART)


class OpeningView(ReportView):
    def __init__(self, inputs: Sequence[ReportInput]) -> None:
        super().__init__(inputs[0], sections=())
        words = self._context.words
        labels = [report.analysis.dataset.study.model.response.label for report in inputs]
        self.name_as(several_responses.title(words, labels))
        self.scope = self.subtitle = several_responses.scope(words, labels)
        self.news = news_of(inputs)
        self.answers: list[ResponseSummary] = []

    def introduce(self, part: ReportView, anchor: str) -> None:
        context = part._context
        news = several_responses.news(context.words, context.input.comparison)
        self.answers.append(ResponseSummary(context.words.y, part, anchor, part.data_scope, news))
