"""Turns an analysis into HTML, PDF and workbook files.

The calling process words the pages and picks what each chart shows. Workers do the costly rest from plain data: Vega
draws the charts and WeasyPrint sets the text. Everything heavy is imported late, so that a worker loads only its share.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from fitsheet.execution.workers import Renderers, WarmUps

if TYPE_CHECKING:
    import altair as alt

    from fitsheet.config import Config
    from fitsheet.config.report import Report
    from fitsheet.tables.analysis import Analysis
    from fitsheet.tables.report_input import Digest, ReportInput


def render(
    reports: Iterable[Sequence[ReportInput]], renderers: Renderers, progress: Callable[[int, int], None]
) -> Iterator[tuple[str, bytes]]:
    """Each file's relative path and content. A report has an input for each y. `progress` gets tasks done and due."""
    reports = iter(reports)
    whole = next(reports)
    settings = whole[0].analysis.dataset.study.config.report
    if settings.audience == "manager" and {"html", "pdf"} & set(settings.formats):
        from fitsheet.render.brief.bundling import BriefProduction

        return BriefProduction(whole[0], renderers.drawers, progress).files(chain([whole], reports))
    from fitsheet.render.production import Production

    return Production(renderers, progress).files(chain([whole], reports), settings.formats)


def drawn_groups(report_input: ReportInput, sections: tuple[str, ...] | None = None) -> list[int]:
    """The groups whose `Detail` the report will ask for, with the config's sections or with these."""
    from fitsheet.render.views.context import ReportContext

    context = ReportContext(report_input, sections)
    if context.settings.audience == "manager":
        has_splits = context.settings.split_by and report_input.split_value is None
        return sorted((context.fitted if has_splits else context.at_a_glance)["group_id"])
    paged = context.paged["group_id"].to_list() if {"html", "pdf"} & set(context.settings.formats) else []
    viewed = context.unpaged.filter(status="fitted")["group_id"]
    return sorted({*paged, *viewed, *context.at_a_glance["group_id"]})


def digest(inputs: Sequence[ReportInput]) -> Digest:
    """One report, with an input for each y, in a few lines for its audience."""
    from fitsheet.render.digests import digest_of

    return digest_of(inputs)


def preflight(config: Config) -> None:
    """Fail now, not after the analysis, if Pango, the logo or a template is missing."""
    from fitsheet.render.prerequisites import check_prerequisites

    check_prerequisites(config.report)


def warm_ups(report: Report) -> WarmUps:
    """They load what each kind of worker is sure to need, while the data are still being read."""
    from fitsheet.render.warming import warm_drawer, warm_for_briefs, warm_typesetter

    if "pdf" not in report.formats:
        return WarmUps(None, warm_drawer)
    if report.audience == "manager":
        return WarmUps(None, warm_for_briefs)
    return WarmUps(warm_typesetter, warm_drawer)


def group_charts(analysis: Analysis, group_id: int) -> dict[str, alt.LayerChart]:
    """The charts of one fitted group's page, by name, each with its data inline."""
    from fitsheet.render.notebook import charts_of

    return charts_of(analysis, group_id)


def summary_html(report_input: ReportInput) -> str:
    """Page one, as a fragment that a notebook can show."""
    from fitsheet.render.notebook import summary_frame

    return summary_frame(report_input)
