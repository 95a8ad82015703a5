"""Feeds every report's tasks to the workers, and assembles each file when its last task is in.

A chart is drawn to the height that the layout gave it, so its drawing follows the typesetting of its page.
"""

import logging
import math
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from jinja2 import Environment

from fitsheet.execution.workers import Workers
from fitsheet.render import theme
from fitsheet.render.charts.drawing import Drawings, DrawTask
from fitsheet.render.document import Document
from fitsheet.render.filenames import report_stem
from fitsheet.render.packing import packed_views
from fitsheet.render.pdf.binding import Imprint, bind
from fitsheet.render.pdf.typesetting import LayoutTask, Stretch
from fitsheet.render.tasks import Outcome, Task, run_task
from fitsheet.render.templating import environment
from fitsheet.render.text import printable, shorten
from fitsheet.render.volume import documents
from fitsheet.tables.report_input import ReportInput

# Enough that a report of some thirty groups starts Vega in one worker only, and that many charts share one font subset.
_PLOTS_PER_TASK = 180
_FEWEST_PLOTS_PER_TASK = 60  # Fewer are not worth the start of Vega in another worker.
_PAGES_PER_TASK = 11  # Roughly, over both kinds of task. It only steers the progress bar.
_LOG = logging.getLogger("fitsheet.render")


class Production:
    def __init__(self, workers: Workers, progress: Callable[[int, int], None]) -> None:
        self._workers, self._progress = workers, progress
        self._jobs: deque[_Job] = deque()
        self._owners: deque[_Job] = deque()
        """The job of each task that is under way."""
        self._draws_here = False
        self._done = 0
        self._missing: set[str] = set()
        self._complaints: dict[str, None] = {}

    def files(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator[tuple[str, bytes]]:
        yield from self._run(self._tasks(reports))
        yield from self._run(self._last_drawings())
        warn_of_faults(self._complaints, self._missing)

    def _run(self, tasks: Iterator[Task]) -> Iterator[tuple[str, bytes]]:
        for outcome in self._workers.map(run_task, tasks):
            self._receive(outcome, self._owners.popleft())
            if self._draws_here:
                self._draw_here()
            yield from self._finished()
        yield from self._finished()

    def _tasks(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator[Task]:
        taken: set[str] = set()
        templates = None
        for inputs in reports:
            report = inputs[0]
            templates = templates or environment(report.analysis.dataset.study.config.report)
            job = _Job(inputs, report_stem(report.split_value, taken), templates)
            self._jobs.append(job)
            for layouts in job.compose():
                yield from self._issue(layouts, job)
                for each in list(self._jobs):
                    yield from self._issue(each.drawings(_PLOTS_PER_TASK, fewest=_PLOTS_PER_TASK), each)
        # This process is idle from here on, so it can start Vega while the workers are still typesetting.
        self._draws_here = self._plots_left() <= _PLOTS_PER_TASK
        if self._draws_here:
            self._draw_here()

    def _last_drawings(self) -> Iterator[Task]:
        """What the last pages to be typeset left to draw, in equal shares."""
        count = self._workers.count
        rounds = math.ceil(self._plots_left() / (count * _PLOTS_PER_TASK)) or 1
        share = math.ceil(self._plots_left() / (count * rounds))
        for job in list(self._jobs):
            yield from self._issue(job.drawings(max(share, _FEWEST_PLOTS_PER_TASK)), job)

    def _issue(self, tasks: Iterable[Task], job: "_Job") -> Iterator[Task]:
        for task in tasks:
            self._owners.append(job)
            yield task

    def _draw_here(self) -> None:
        for job in self._jobs:
            for task in job.drawings(_PLOTS_PER_TASK):
                self._receive(run_task(task), job)

    def _receive(self, outcome: Outcome, job: "_Job") -> None:
        job.receive(outcome)
        self._done += 1
        self._progress(self._done, self._done + sum(job.tasks_left for job in self._jobs))
        if isinstance(outcome, Stretch):
            self._missing |= outcome.missing_characters
            self._complaints |= dict.fromkeys(outcome.complaints)

    def _plots_left(self) -> int:
        return sum(job.plots_left for job in self._jobs)

    def _finished(self) -> Iterator[tuple[str, bytes]]:
        while self._jobs and not self._jobs[0].tasks_left:
            yield from self._jobs.popleft().files()


class _Job:
    """One report's files."""

    def __init__(self, inputs: Sequence[ReportInput], stem: str, templates: Environment) -> None:
        self._inputs, self._stem = inputs, stem
        self._documents = documents(inputs, templates)
        self._report = self._documents[0].report
        self._gallery = self._report.gallery
        self._formats = self._report.settings.formats
        self._markup: list[str] = []
        self._sources: list[Document] = []
        """The document of each stretch."""
        self._stretches: list[Stretch] = []
        self._drawings: list[Drawings] = []
        self._page_count = sum(document.report.page_count for document in self._documents)
        self._views: dict[str, object] = {}
        self._issued = 0
        self._is_composed = False

    @property
    def _is_laid_out(self) -> bool:
        return self._is_composed and ("pdf" not in self._formats or len(self._stretches) == len(self._markup))

    @property
    def plots_left(self) -> int:
        return len(self._gallery.waiting) + len(self._gallery.unsized)

    @property
    def tasks_left(self) -> int:
        """Zero only when all are in; an estimate until all are issued."""
        expected = self._issued + math.ceil(self.plots_left / _PLOTS_PER_TASK)
        if not self._is_composed:
            expected = max(expected + 1, self._page_count // _PAGES_PER_TASK)
        return expected - len(self._stretches) - len(self._drawings)

    def compose(self) -> Iterator[list[LayoutTask]]:
        """Writes the markup a stretch at a time, and gives the typesetting that each needs."""
        if {"html", "pdf"} & set(self._formats):
            for document in self._documents:
                yield from self._compose(document)
        self._views = packed_views(self._documents)  # Meanwhile the workers are typesetting.
        self._is_composed = True

    def _compose(self, document: Document) -> Iterator[list[LayoutTask]]:
        for number, markup in enumerate(document.stretches()):
            self._markup.append(markup)
            self._sources.append(document)
            if "pdf" in self._formats:
                self._issued += 1
                is_first = len(self._markup) == 1 or (number == 0 and bool(document.part))
                yield [LayoutTask(document.for_print(markup, is_first=is_first), document.print_css)]
            else:
                self._gallery.size_for_screen()
                yield []

    def drawings(self, most: int, fewest: int = 1) -> Iterator[DrawTask]:
        """Tasks for the charts whose size is known. Fewer than `fewest` wait for others, if any are to come."""
        if self._is_laid_out:
            self._gallery.size_as_reserved()
            fewest = 1
        while len(self._gallery.waiting) >= fewest:
            plots = self._gallery.take(most)
            self._issued += 1
            yield DrawTask(plots, self._report.settings.accent, for_pdf="pdf" in self._formats)

    def receive(self, outcome: Outcome) -> None:
        if isinstance(outcome, Stretch):
            self._stretches.append(self._under_its_response(outcome))
            self._gallery.size(outcome.chart_heights)
        else:
            self._drawings.append(outcome)

    def _under_its_response(self, stretch: Stretch) -> Stretch:
        place = len(self._stretches)
        document = self._sources[place]
        if not document.part:
            return stretch
        is_first = self._sources[place - 1] is not document
        return stretch.nested(printable(document.report.title) if is_first else None)

    def files(self) -> Iterator[tuple[str, bytes]]:
        if "html" in self._formats:
            svgs = {number: svg for batch in self._drawings for number, svg in batch.svgs.items()}
            parts = [document.links for document in self._documents if document.part or len(self._inputs) == 1]
            yield f"{self._stem}.html", self._documents[0].for_screen(self._markup, svgs, parts, self._views).encode()
        if "pdf" in self._formats:
            yield f"{self._stem}.pdf", self._pdf()
        if "xlsx" in self._formats:
            from fitsheet.render.xlsx import workbook

            yield f"{self._stem}.xlsx", workbook(*self._inputs)

    def _pdf(self) -> bytes:
        report, author = self._report, self._report.settings.author
        imprint = Imprint(
            title=printable(report.full_title),
            subject=printable(report.subtitle),
            author=author and printable(author),
            created=self._inputs[0].created,
            footer=shorten(report.footer, theme.CHART_TEXT, theme.MAIN_WIDTH),
            paper=report.paper,
        )
        descriptions = {number: caption.description for number, caption in self._gallery.captions.items()}
        return bind(self._stretches, self._drawings, descriptions, imprint)


def warn_of_faults(complaints: Iterable[str], missing_characters: set[str]) -> None:
    for complaint in complaints:
        _LOG.warning("The PDF's styles or pictures have a fault: %s", complaint)
    if missing_characters:
        _LOG.warning(_missing_font(missing_characters))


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
