"""Makes the briefs' files, many to a task, so that they share the cost of styles, fonts and charts."""

import string
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from markupsafe import Markup

from fitsheet.execution.workers import Workers
from fitsheet.render import theme
from fitsheet.render.brief.answer_of_one import BriefAnswer
from fitsheet.render.brief.sheet import Brief, briefs
from fitsheet.render.charts.drawing import DrawTask
from fitsheet.render.charts.plot import Plot
from fitsheet.render.document import embedded_faces
from fitsheet.render.filenames import report_stem
from fitsheet.render.pdf.binding import Imprint
from fitsheet.render.pdf.cutting import Bundle, BundleTask
from fitsheet.render.pdf.typesetting import LayoutTask
from fitsheet.render.prerequisites import logo_address
from fitsheet.render.production import warn_of_faults
from fitsheet.render.templating import environment, explained
from fitsheet.render.text import printable
from fitsheet.render.views.top_bar import split_links
from fitsheet.tables.report_input import ReportInput

_BRIEFS_PER_TASK = 34  # More save little, and leave a worker idle at the end.
_FULL_WIDTH, _BESIDE_TEXT, _ON_A_PHONE = (theme.TEXT_WIDTH, 300), (330, 170), (330, 260)
_COMMON_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "−–’“”·…\N{NO-BREAK SPACE}"
_SPECIMEN = " ".join([*_COMMON_CHARACTERS, "ff", "fi", "fl", "ft", "ffi", "ffl", "fft"])


@dataclass(frozen=True)
class BriefChart:
    number: int
    width: int
    height: int
    description: str


@dataclass(frozen=True)
class _Copy:
    """One brief on its way to its files."""

    stem: str
    inputs: Sequence[ReportInput]
    brief: Brief
    charts: list[list[BriefChart]]
    """For each y: none, or that for paper and then perhaps one for a phone."""
    plots: dict[int, Plot]


class BriefProduction:
    def __init__(self, first: ReportInput, workers: Workers, progress: Callable[[int, int], None]) -> None:
        self._workers, self._progress, self._created = workers, progress, first.created
        self._settings = settings = first.analysis.dataset.study.config.report
        self._templates = environment(settings)
        self._due = 1 + len(first.split_values)
        self._names = {
            "colours": theme.palette(settings.accent),
            "paper": theme.PAPERS[settings.paper],
            "logo": logo_address(settings.logo) if settings.logo else None,
        }
        self._under_way: deque[list[_Copy]] = deque()
        self._charts = 0

    def files(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator[tuple[str, bytes]]:
        missing: set[str] = set()
        complaints: dict[str, None] = {}
        done = 0
        for bundle in self._workers.map(BundleTask.run, self._tasks(iter(reports))):
            copies = self._under_way.popleft()
            for place, copy in enumerate(copies):
                yield from self._files(copy, bundle, place)
            done += len(copies)
            self._progress(done, self._due)
            missing |= bundle.missing_characters
            complaints |= dict.fromkeys(bundle.complaints)
        warn_of_faults(complaints, missing)

    def _tasks(self, reports: Iterator[Sequence[ReportInput]]) -> Iterator[BundleTask]:
        taken: set[str] = set()
        while batch := list(islice(reports, _BRIEFS_PER_TASK)):
            bundles: defaultdict[Hashable, list[tuple[_Copy, str]]] = defaultdict(list)
            for inputs, (brief, answers) in zip(batch, briefs(batch), strict=True):
                copy = self._copy(report_stem(brief.split_value, taken), inputs, brief, answers)
                markup = self._render("brief.html.j2", brief=brief, charts=copy.charts, svgs=None)
                bundles[self._company(copy, markup)].append((copy, markup))
            for members in bundles.values():
                copies, pages = zip(*members, strict=True)
                self._under_way.append(list(copies))
                yield self._task(copies, pages)

    def _company(self, copy: _Copy, markup: str) -> Hashable:
        """Briefs that are set together share their fonts, whose choice of letters must not spell another's name.

        So the common letters are always in, and only briefs with the same rare ones meet. Charts that name anything,
        and a user's own fonts and pictures, are set alone.
        """
        if self._settings.templates or any(report.group_id is None for report in copy.inputs):
            return copy.stem
        return frozenset(markup).difference(_COMMON_CHARACTERS)

    def _copy(self, stem: str, inputs: Sequence[ReportInput], brief: Brief, answers: list[BriefAnswer]) -> _Copy:
        formats, sizes = self._settings.formats, [_BESIDE_TEXT]
        if len(answers) == 1:
            sizes = [_FULL_WIDTH, _ON_A_PHONE] if "html" in formats else [_FULL_WIDTH]
        charts: list[list[BriefChart]] = []
        plots = {}
        for answer in answers:
            charts.append([])
            for plot in map(answer.chart, sizes) if answer.chart else ():
                self._charts += 1
                plots[self._charts] = plot
                charts[-1].append(BriefChart(self._charts, plot.width, plot.height, plot.description))
        return _Copy(stem, inputs, brief, charts, plots)

    def _task(self, copies: Sequence[_Copy], pages: Sequence[str]) -> BundleTask:
        settings, layout = self._settings, None
        if "pdf" in settings.formats:
            specimen = _SPECIMEN if len(pages) > 1 else ""
            html = self._render("briefs_on_paper.html.j2", pages=list(map(Markup, pages)), specimen=specimen)
            layout = LayoutTask(html, self._render("styles/brief.css.j2", on_paper=True))
        author, paper = settings.author and printable(settings.author), theme.PAPERS[settings.paper]
        imprints = [
            Imprint(printable(copy.brief.full_title), "", author, self._created, None, paper) for copy in copies
        ]
        plots = {number: plot for copy in copies for number, plot in copy.plots.items()}
        return BundleTask(layout, DrawTask(plots, settings.accent, for_pdf=bool(layout and plots)), imprints)

    def _files(self, copy: _Copy, bundle: Bundle, place: int) -> Iterator[tuple[str, bytes]]:
        formats = self._settings.formats
        if "html" in formats:
            svgs = {number: Markup(bundle.svgs[number]) for number in copy.plots}
            body = Markup(self._render("brief.html.j2", brief=copy.brief, charts=copy.charts, svgs=svgs))
            names = {"brief": copy.brief, "body": body, "faces": embedded_faces(), "links": split_links(copy.inputs[0])}
            yield f"{copy.stem}.html", self._render("brief_on_screen.html.j2", on_paper=False, **names).encode()
        if "pdf" in formats:
            yield f"{copy.stem}.pdf", bundle.pdfs[place]
        if "xlsx" in formats:
            from fitsheet.render.xlsx import workbook

            yield f"{copy.stem}.xlsx", workbook(*copy.inputs)

    def _render(self, name: str, **names: object) -> str:
        with explained(self._settings):
            show = self._templates.get_template("macros.html.j2").module
            return self._templates.get_template(name).render(self._names, show=show, **names)
