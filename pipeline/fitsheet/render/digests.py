"""A report as the few lines that a mail or a chat message carries."""

from collections.abc import Sequence

from fitsheet.config.schedule import NEWS_KINDS
from fitsheet.language.news import news_of
from fitsheet.language.report import several_responses
from fitsheet.language.report.phrases import Phrases
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.summary import Summary
from fitsheet.render.views.sums_view import Sums
from fitsheet.tables.report_input import Digest, ReportInput


def digest_of(inputs: Sequence[ReportInput]) -> Digest:
    words, value = Phrases(inputs[0].analysis.dataset.study), inputs[0].split_value
    title = several_responses.title(words, [report.analysis.dataset.study.model.response.label for report in inputs])
    news = news_of(inputs)
    headline = words.study.config.report.headline if value is None else None
    lines = [headline, *(item.line for item in news), *map(_finding, inputs)]
    has_news = any(item.kind in NEWS_KINDS for item in news)
    return Digest(title if value is None else f"{title}: {value}", value, tuple(filter(None, lines)), has_news)


def _finding(report: ReportInput) -> str:
    context = ReportContext(report)
    sums = Sums(context).leading
    return " ".join([Summary(context).finding, *(row[1][0].text for row in (sums.rows if sums else ()))])
