"""Feeds every report's tasks to the workers, and assembles each file when its last task is in.

A chart is drawn to the height that the layout gave it, so its drawing follows the typesetting of its page.
"""

import logging
import math
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from jinja2 import Environment

from fitsheet.execution.workers import Renderers
from fitsheet.render import theme
from fitsheet.render.charts.drawing import Drawings, DrawTask
from fitsheet.render.document import Document
from fitsheet.render.filenames import report_stem
from fitsheet.render.packing import packed_views
from fitsheet.render.pdf.binding import Imprint, bind
from fitsheet.render.pdf.typesetting import LayoutTask, Stretch
from fitsheet.render.pdf.vectors import Letters
from fitsheet.render.tasks import run_task
from fitsheet.render.templating import environment
from fitsheet.render.text import printable, shorten
from fitsheet.render.volume import documents
from fitsheet.tables.report_input import ReportInput

_PLOTS_PER_TASK = 320  # Vega sets up each kind of chart once for a task, which costs as much as drawing three.
_LAST_STRETCHES = 3  # With no more than these still to be set, charts do not wait for others.
_TEXTS_PER_BATCH = 100  # Each batch repeats a font, and what is left for the last one holds up the binding.
_PAGES_PER_TASK = 7  # Roughly, over both kinds of task. It only steers the progress bar.
_LOG = logging.getLogger("fitsheet.render")


class Production:
    def __init__(self, renderers: Renderers, progress: Callable[[int, int], None]) -> None:
        self._renderers, self._progress = renderers, progress
        self._jobs: deque[_Job] = deque()
        # The job of each task that is under way.
        self._being_set: deque[_Job] = deque()
        self._being_drawn: deque[_Job] = deque()
        self._done = 0
        self._missing: set[str] = set()
        self._complaints: dict[str, None] = {}

    def files(self, reports: Iterable[Sequence[ReportInput]], formats: Collection[str]) -> Iterator[tuple[str, bytes]]:
        for drawings in self._renderers.drawers.map(run_task, self._draw_tasks(reports, formats)):
            self._being_drawn.popleft().receive_drawings(drawings)
            self._count_task()
            yield from self._finished()
        yield from self._finished()
        self._progress(self._done, self._done)
        warn_of_faults(self._complaints, self._missing)

    def _draw_tasks(self, reports: Iterable[Sequence[ReportInput]], formats: Collection[str]) -> Iterator[DrawTask]:
        """On paper a stretch's charts get their size once it is set, and on a screen as soon as it is written."""
        if "pdf" in formats:
            stretches = self._renderers.typesetters.map(run_task, self._layout_tasks(reports))
            yield from self._drawable()
            for stretch in stretches:
                self._receive(stretch)
                yield from self._drawable()
        else:
            for job in self._new_jobs(reports):
                for _ in job.compose():
                    yield from self._drawable()
                yield from self._drawable()
        yield from self._drawable()

    def _layout_tasks(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator[LayoutTask]:
        for job in self._new_jobs(reports):
            for layout in filter(None, job.compose()):
                self._being_set.append(job)
                yield layout

    def _new_jobs(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator["_Job"]:
        taken: set[str] = set()
        templates = None
        for inputs in reports:
            report = inputs[0]
            templates = templates or environment(report.analysis.dataset.study.config.report)
            self._jobs.append(_Job(inputs, report_stem(report.split_value, taken), templates))
            yield self._jobs[-1]

    def _drawable(self) -> Iterator[DrawTask]:
        for job in list(self._jobs):
            for task in job.draw_tasks():
                self._being_drawn.append(job)
                yield task

    def _receive(self, stretch: Stretch) -> None:
        self._being_set.popleft().receive_stretch(stretch)
        self._missing |= stretch.missing_characters
        self._complaints |= dict.fromkeys(stretch.complaints)
        self._count_task()

    def _count_task(self) -> None:
        self._done += 1
        self._progress(self._done, self._done + sum(job.tasks_left for job in self._jobs))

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
        self._letters = Letters()
        self._page_count = sum(document.report.page_count for document in self._documents)
        self._views: dict[str, object] = {}
        self._issued = 0
        self._is_composed = self._has_draw_task = False

    @property
    def _is_laid_out(self) -> bool:
        return self._is_composed and ("pdf" not in self._formats or len(self._stretches) == len(self._markup))

    @property
    def _is_worth_drawing(self) -> bool:
        """The first charts go at once, to warm Vega up, and so do the last, which the files are waiting for."""
        is_near_end = self._is_composed and len(self._markup) - len(self._stretches) <= _LAST_STRETCHES
        least = 1 if is_near_end or self._is_laid_out or not self._has_draw_task else _PLOTS_PER_TASK // 2
        return len(self._gallery.waiting) >= least

    @property
    def tasks_left(self) -> int:
        """Zero only when all are in; an estimate until all are issued."""
        plots_left = len(self._gallery.waiting) + len(self._gallery.unsized)
        expected = self._issued + math.ceil(plots_left / _PLOTS_PER_TASK)
        if not self._is_composed:
            expected = max(expected + 1, self._page_count // _PAGES_PER_TASK)
        return expected - len(self._stretches) - len(self._drawings)

    def compose(self) -> Iterator[LayoutTask | None]:
        """Writes the markup a stretch at a time, and gives the typesetting that each needs."""
        if {"html", "pdf"} & set(self._formats):
            for document in self._documents:
                yield from self._compose(document)
        self._views = packed_views(self._documents)  # Meanwhile the workers are typesetting.
        self._is_composed = True

    def _compose(self, document: Document) -> Iterator[LayoutTask | None]:
        for number, markup in enumerate(document.stretches()):
            self._markup.append(markup)
            self._sources.append(document)
            if "pdf" in self._formats:
                self._issued += 1
                is_first = len(self._markup) == 1 or (number == 0 and bool(document.part))
                yield LayoutTask(document.for_print(markup, is_first=is_first), document.print_css)
            else:
                self._gallery.size_for_screen()
                yield None

    def draw_tasks(self) -> Iterator[DrawTask]:
        """For the charts whose size is known. A report with none gets an empty task, whose return releases it."""
        if self._is_laid_out:
            self._gallery.size_as_reserved()
        while self._is_worth_drawing or (self._is_laid_out and not self._has_draw_task):
            self._issued += 1
            self._has_draw_task = True
            yield DrawTask(
                self._gallery.take(_PLOTS_PER_TASK), self._report.settings.accent, for_pdf="pdf" in self._formats
            )

    def receive_stretch(self, stretch: Stretch) -> None:
        self._stretches.append(self._under_its_response(stretch))
        self._gallery.size(stretch.chart_heights)

    def receive_drawings(self, drawings: Drawings) -> None:
        self._drawings.append(drawings)
        if "pdf" in self._formats:
            awaits_last_charts = self._is_laid_out and self.tasks_left == 1  # The typesetters' cores are free by then.
            self._letters.add(drawings.texts, 1 if awaits_last_charts else _TEXTS_PER_BATCH)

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
        return bind(self._stretches, self._drawings, descriptions, imprint, self._letters)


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
