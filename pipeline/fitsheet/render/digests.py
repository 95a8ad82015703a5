"""A report as the few lines that a mail or a chat message carries."""

from collections.abc import Sequence

from fitsheet.config.schedule import NEWS_KINDS
from fitsheet.language.grammar import with_single_stops
from fitsheet.language.news import news_of
from fitsheet.language.report import several_responses
from fitsheet.language.report.phrases import Phrases
from fitsheet.render.brief.sheet import briefs
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.steps import steps
from fitsheet.render.views.summary import Summary
from fitsheet.render.views.sums_view import Sums
from fitsheet.tables.report_input import Digest, ReportInput

_ALERTS = {
    "missing_period": "figures missing",
    "missing_group": "figures missing",
    "unfinished_period": "figures incomplete",
    "off_forecast": "far from expected",
    "new_outlier": "far from expected",
    "slope_moved": "an effect moved",
}


def digest_of(inputs: Sequence[ReportInput]) -> Digest:
    words, value = Phrases(inputs[0].analysis.dataset.study), inputs[0].split_value
    title = several_responses.title(words, [report.analysis.dataset.study.model.response.label for report in inputs])
    news = news_of(inputs)
    headline = words.study.config.report.headline if value is None else None
    lines = [headline, *map(with_single_stops, [*(item.line for item in news), *_answers(inputs)])]
    title += "" if value is None else f": {value}"
    if period := inputs[0].period:  # It tells one month's subject from the next.
        title += f", {words.moment(*period)}"
    urgent = [item for item in news if item.kind in NEWS_KINDS]
    if urgent:  # A full inbox shows only the subject.
        title += f" ({_ALERTS[urgent[0].kind]})"
    return Digest(title, value, tuple(filter(None, lines)), tuple(with_single_stops(item.line) for item in urgent))


def _answers(inputs: Sequence[ReportInput]) -> list[str]:
    if inputs[0].analysis.dataset.study.config.report.audience == "analyst":
        return list(map(_finding, inputs))
    ((brief, _),) = briefs([inputs])
    told = ([part.answer, part.support, *part.details, part.trust.text if part.trust else ""] for part in brief.parts)
    return [*brief.remarks, *("\n- ".join(filter(None, sentences)) for sentences in told)]


def _finding(report: ReportInput) -> str:
    context = ReportContext(report)
    finding = Summary(context).finding.replace("the reasons below", "the reasons in the report")
    sums = Sums(context).leading
    found = " ".join([finding, *(row[1][0].text for row in (sums.rows if sums else ()))])
    return "\n- ".join([found, *(step.action for step, _ in steps(context))])
