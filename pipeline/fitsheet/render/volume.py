"""The documents that one report file binds: the only one or, with several y, an opening page and a part for each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from jinja2 import Environment

from fitsheet.render.document import Document
from fitsheet.render.filenames import anchor_name
from fitsheet.render.views.opening_page import OpeningView
from fitsheet.render.views.report_view import ReportView
from fitsheet.tables.report_input import ReportInput

_ALIKE_FOR_EVERY_RESPONSE = ("methods", "glossary")


def documents(inputs: Sequence[ReportInput], templates: Environment) -> list[Document]:
    """The first stands for the whole file. They share its gallery, so no two figures have one number."""
    if len(inputs) == 1:
        return [Document(ReportView(inputs[0]), templates)]
    opening = OpeningView(inputs)
    wanted = opening.settings.sections
    own = tuple(name for name in wanted if name not in _ALIKE_FOR_EVERY_RESPONSE)
    shared = tuple(name for name in wanted if name in _ALIKE_FOR_EVERY_RESPONSE)
    following = []
    for report in inputs:
        view = ReportView(_as_part(report), own, opening.gallery)
        part = anchor_name(report.analysis.dataset.study.model.response.name)
        following.append(Document(view, templates, part))
        opening.introduce(view, following[-1].first_anchor)
    closing = ReportView(inputs[0], shared, opening.gallery)
    closing.running_title = opening.running_title
    following.append(Document(closing, templates))
    return [_OpeningDocument(opening, templates), *(each for each in following if each.first_anchor)]


class _OpeningDocument(Document):
    def stretches(self) -> Iterator[str]:
        yield self._render("opening.html.j2")


def _as_part(report: ReportInput) -> ReportInput:
    """Without what the opening page shows, so that the part is named after its own y."""
    analysis, study = report.analysis, report.analysis.dataset.study
    settings = study.config.report.model_copy(update={"headline": None, "notes": (), "logo": None})
    config = study.config.model_copy(update={"title": None, "report": settings})
    dataset = replace(analysis.dataset, study=replace(study, config=config))
    return replace(report, analysis=replace(analysis, dataset=dataset))
