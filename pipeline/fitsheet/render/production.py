"""Feeds every edition's tasks to the workers as one stream, and assembles each file when its last task is in."""

import logging
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from jinja2 import Environment

from fitsheet.execution.workers import Workers
from fitsheet.render import theme
from fitsheet.render.charts.drawing import Drawings, DrawTask
from fitsheet.render.document import Document
from fitsheet.render.filenames import file_stem
from fitsheet.render.pdf.binding import Imprint, bind
from fitsheet.render.pdf.typesetting import LayoutTask, Stretch
from fitsheet.render.tasks import Outcome, Task, run_task
from fitsheet.render.templating import environment
from fitsheet.render.text import printable, shorten
from fitsheet.render.views.report_view import ReportView
from fitsheet.tables.report_input import ReportInput

# Enough that a report of some thirty groups starts Vega in one worker only, and that many charts share one font subset.
_PLOTS_PER_TASK = 180
_LOG = logging.getLogger("fitsheet.render")


class Production:
    def __init__(self, workers: Workers, progress: Callable[[int, int], None]) -> None:
        self._workers, self._progress = workers, progress
        self._jobs: deque[_Job] = deque()
        self._owners: deque[_Job] = deque()
        self._done = 0
        self._missing: set[str] = set()
        self._complaints: dict[str, None] = {}

    def files(self, editions: Iterable[ReportInput]) -> Iterator[tuple[str, bytes]]:
        for outcome in self._workers.map(run_task, self._tasks(editions)):
            self._owners.popleft().outcomes.append(outcome)
            self._done += 1
            self._progress(self._done, self._done + sum(job.tasks_left for job in self._jobs))
            if isinstance(outcome, Stretch):
                self._missing |= outcome.missing_characters
                self._complaints |= dict.fromkeys(outcome.complaints)
            yield from self._finished()
        yield from self._finished()
        for complaint in self._complaints:
            _LOG.warning("The PDF's styles or pictures have a fault: %s", complaint)
        if self._missing:
            _LOG.warning(_missing_font(self._missing))

    def _tasks(self, editions: Iterable[ReportInput]) -> Iterator[Task]:
        taken: set[str] = set()
        templates = None
        for edition in editions:
            templates = templates or environment(edition.analysis.dataset.study.config.report)
            stem = "report" if edition.split_value is None else f"split/{file_stem(edition.split_value, taken)}"
            job = _Job(edition, stem, templates)
            self._jobs.append(job)
            for task in job.tasks():
                self._owners.append(job)
                yield task

    def _finished(self) -> Iterator[tuple[str, bytes]]:
        while self._jobs and not self._jobs[0].tasks_left:
            yield from self._jobs.popleft().files()


class _Job:
    """One edition's files."""

    def __init__(self, edition: ReportInput, stem: str, templates: Environment) -> None:
        self.outcomes: list[Outcome] = []
        self._edition, self._stem = edition, stem
        self._report = ReportView(edition)
        self._formats = self._report.settings.formats
        self._document = Document(self._report, templates)
        self._stretches: list[str] = []
        self._issued = 0
        self._composed = False

    @property
    def tasks_left(self) -> int:
        """Zero only when all are in; an estimate while pages are still being composed."""
        expected = self._issued if self._composed else max(self._issued + 1, self._report.page_count // 11)
        return expected - len(self.outcomes)

    def tasks(self) -> Iterator[Task]:
        """Each drawing task goes ahead of the pages that it serves, because it takes longer than any of them."""
        if {"html", "pdf"} & set(self._formats):
            held: list[Task] = []
            for stretch in self._document.stretches():
                if "pdf" in self._formats:
                    html = self._document.for_print(stretch, is_first=not self._stretches)
                    held.append(LayoutTask(html, self._document.print_css))
                self._stretches.append(stretch)
                if len(self._report.gallery.waiting) >= _PLOTS_PER_TASK:
                    yield from self._release(held)
            yield from self._release(held)
        self._composed = True

    def files(self) -> Iterator[tuple[str, bytes]]:
        drawings = [outcome for outcome in self.outcomes if isinstance(outcome, Drawings)]
        if "html" in self._formats:
            svgs = {number: svg for batch in drawings for number, svg in batch.svgs.items()}
            yield f"{self._stem}.html", self._document.for_screen(self._stretches, svgs).encode()
        if "pdf" in self._formats:
            yield f"{self._stem}.pdf", self._pdf(drawings)
        if "xlsx" in self._formats:
            from fitsheet.render.xlsx import workbook

            yield f"{self._stem}.xlsx", workbook(self._edition)

    def _release(self, held: list[Task]) -> Iterator[Task]:
        if plots := self._report.gallery.take():
            held.insert(0, DrawTask(plots, self._report.settings.accent, for_pdf="pdf" in self._formats))
        self._issued += len(held)
        while held:
            yield held.pop(0)

    def _pdf(self, drawings: list[Drawings]) -> bytes:
        report, author = self._report, self._report.settings.author
        imprint = Imprint(
            title=printable(report.full_title),
            subject=printable(report.subtitle),
            author=author and printable(author),
            created=self._edition.created,
            footer=shorten(report.footer, theme.CHART_TEXT, theme.MAIN_WIDTH),
            paper=report.paper,
        )
        stretches = [outcome for outcome in self.outcomes if isinstance(outcome, Stretch)]
        descriptions = {number: figure.description for number, figure in report.gallery.figures.items()}
        return bind(stretches, drawings, descriptions, imprint)


def _missing_font(characters: set[str]) -> str:
    fonts = set()
    for character in characters:
        if unicodedata.category(character) == "So":
            fonts.add("Noto Color Emoji (fonts-noto-color-emoji)")
        elif unicodedata.east_asian_width(character) in "WFH":
            fonts.add("Noto Sans CJK (fonts-noto-cjk)")
        else:
            fonts.add("Noto Sans (fonts-noto-core)")
    examples = ", ".join(f"{character} (U+{ord(character):04X})" for character in sorted(characters)[:3])
    return (
        f"No installed font has {examples}{' and others' if len(characters) > 3 else ''}, so the PDF shows boxes. "
        f"Install {' and '.join(sorted(fonts))}; the name in brackets is the Debian and Ubuntu package."
    )
