"""Sets one stretch of pages with WeasyPrint, and notes where its links, charts and page numbers go."""

import io
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from fitsheet.errors import ConfigError, SetupError
from fitsheet.render import theme
from fitsheet.render.collector import collector_paused

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels from the top left of the page."""

_PANGO = {
    "darwin": "brew install pango",
    "win32": "conda install -c conda-forge pango",
}
# Homebrew's folder on Apple silicon, then the places where ctypes looks by default.
_MAC_LIBRARIES = f"/opt/homebrew/lib:{os.path.expanduser('~/lib')}:/usr/local/lib:/usr/lib"  # noqa: PTH111 - it never raises
_DEBIAN_PANGO = "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (or: dnf install pango)"
PANGO_MISSING = (
    f"A PDF needs the Pango library, which is not installed. Run `{_PANGO.get(sys.platform, _DEBIAN_PANGO)}`, "
    "or set `report.formats: [html]`."
)
_FOR_SCREEN = re.compile(
    r' (?:aria-\w+|role|scope|tabindex|data-order|data-figures)="[^"]*"|<!--chart \d+-->|<tr data-screen>.*?</tr>'
)
_ROW_LINK = re.compile(r'<a class="name" href="#[^"]*">([^<]*)</a>')
_SIZED = re.compile(r' class="([^"]*)"( id="[^"]*"|) style="([\w%.:;-]+)"')
_NEARLY_EMPTY = 0.27  # Of a page's height, its top margin included: about a dozen lines.
_ONE_AT_A_TIME = threading.Lock()  # Pango's font map is not safe to share between threads.


@dataclass(frozen=True)
class Link:
    target: str
    box: Box
    shows_page: bool
    """The link is an empty place for its target's page number."""
    spans_row: bool


@dataclass(frozen=True)
class Sheet:
    """What the binder must know of one page."""

    anchors: dict[str, Box]
    links: list[Link]
    bookmarks: list[tuple[int, str, float]]
    """Level, label and distance from the top."""


@dataclass(frozen=True)
class Stretch:
    pdf: bytes
    sheets: list[Sheet]
    chart_heights: dict[str, int]
    """Of the charts that may grow, by anchor."""
    missing_characters: frozenset[str]
    complaints: tuple[str, ...]

    def nested(self, heading: str | None) -> "Stretch":
        """With its bookmarks one level down, under a new one if a heading is given."""
        sheets: list[Sheet] = []
        for sheet in self.sheets:
            above = [(1, heading, 0.0)] if heading and not sheets else []
            below = [(level + 1, label, top) for level, label, top in sheet.bookmarks]
            sheets.append(replace(sheet, bookmarks=above + below))
        return replace(self, sheets=sheets)


@dataclass(frozen=True)
class LayoutTask:
    html: str
    css: str

    def run(self) -> Stretch:
        with _ONE_AT_A_TIME:
            return _lay_out(self.html, self.css)


@cache
def load_weasyprint() -> Any:
    if sys.platform == "darwin":  # Here, as macOS strips this variable from whatever a shell script or make starts.
        os.environ.setdefault("DYLD_FALLBACK_LIBRARY_PATH", _MAC_LIBRARIES)
    try:
        with collector_paused(), redirect_stdout(io.StringIO()):  # It prints its own advice.
            import weasyprint  # type: ignore[import-untyped]
    except OSError as error:
        raise SetupError(PANGO_MISSING) from error
    return weasyprint


@lru_cache(maxsize=8)  # The methods and glossary are the same in every `split_by` report.
def _lay_out(html: str, css: str) -> Stretch:
    weasyprint = load_weasyprint()
    from fitsheet.render.pdf.filling import fill_pages

    fonts, faces = _fonts()
    try:
        with _logged() as records:
            page = weasyprint.HTML(string=_lean(html), url_fetcher=_fetcher("data"))
            document = page.render(font_config=fonts, stylesheets=[faces, _stylesheet(css)])
            if remedy := _running_on(document.pages) or _rebalancing(document.pages):
                document = page.render(font_config=fonts, stylesheets=[faces, _stylesheet(css), _stylesheet(remedy)])
            heights = fill_pages(document, _fetcher("data"))
            sheets = [_detach(page) for page in document.pages]
            pdf = document.write_pdf()
    except weasyprint.urls.FatalURLFetchingError as error:
        raise ConfigError(
            f"{error}: a report fetches nothing. In `report.templates` and `report.logo`, embed it as a data: address."
        ) from None
    missing = [record for record in records if ".notdef" in record.msg]
    characters = frozenset(str(record.args[0]) for record in missing if isinstance(record.args, tuple))
    complaints = tuple(record.getMessage() for record in records if record not in missing)
    return Stretch(pdf, sheets, heights, characters, complaints)


def _lean(html: str) -> str:
    """The same pages, in markup that is quicker to set.

    WeasyPrint shares one computed style among like elements, but not under a `style` attribute: those become classes.
    A table row's page number links the whole row, so the other links in it can go.
    """
    classes: dict[str, str] = {}

    def as_class(found: re.Match[str]) -> str:
        return f' class="{found[1]} {classes.setdefault(found[3], f"sized-{len(classes)}")}"{found[2]}'

    html = _SIZED.sub(as_class, _ROW_LINK.sub(r"\1", _FOR_SCREEN.sub("", html)))
    rules = "".join(f".{name} {{{style}}}" for style, name in classes.items())
    return html.replace("<head>", f"<head><style>{rules}</style>", 1)


def _running_on(pages: list[Any]) -> str:
    """CSS that lets the next section follow a summary that needs more than its one sheet."""

    def starts_summary(page: Any) -> bool:
        return any(name.rpartition(":")[2] == "summary" for name in page.anchors)

    is_cut = any("end-of-summary" in page.anchors and not starts_summary(page) for page in pages)
    return "#end-of-summary {break-after: auto !important; height: 2.8rem}" if is_cut else ""


def _rebalancing(pages: list[Any]) -> str:
    """CSS that gives a nearly empty last page the sections of the half page before, or else more rows of its table."""
    end = pages[-1].anchors.get("end-of-stretch")
    if len(pages) < 2 or not end or end[1] > _NEARLY_EMPTY * pages[-1].height:
        return ""
    tops = {top for level, _, (_, top), _ in pages[-2].bookmarks if level == 1 and top > pages[-2].height / 2}
    headings = [name for name, box in pages[-2].anchors.items() if box[1] in tops]
    if headings:
        return f'[id="{headings[0]}"] {{break-before: page; margin-top: 0}}'
    return "section:last-of-type tr:nth-last-child(-n+16) {break-before: avoid}"


def _detach(page: Any) -> Sheet:
    """Take over what may point into other stretches."""
    links = [
        Link(target, box, "folio" in classes, "row" in classes)
        for kind, target, box, laid_out in page.links
        if kind == "internal"
        for classes in [laid_out.element.get("class", "").split()]
    ]
    sheet = Sheet(page.anchors, links, [(level, label, top) for level, label, (_, top), _ in page.bookmarks])
    page.anchors, page.bookmarks = {}, []
    page.links = [link for link in page.links if link[0] == "external"]
    return sheet


@cache
def _fetcher(protocol: str) -> Any:
    return load_weasyprint().URLFetcher(allowed_protocols={protocol}, fail_on_errors=True)


@cache
def _fonts() -> tuple[Any, Any]:
    weasyprint = load_weasyprint()
    fonts = weasyprint.text.fonts.FontConfiguration()
    folder = theme.FONTS.as_uri()
    rules = "".join(
        f'@font-face {{font-family: "{family}"; font-weight: {weight}; src: url("{folder}/{stem}.ttf")}}'
        for family, weight, stem in theme.FACES
    )
    return fonts, weasyprint.CSS(string=rules, font_config=fonts, url_fetcher=_fetcher("file"))


@lru_cache(maxsize=4)
def _stylesheet(css: str) -> Any:
    return load_weasyprint().CSS(string=css, font_config=_fonts()[0], url_fetcher=_fetcher("data"))


@contextmanager
def _logged() -> Iterator[list[logging.LogRecord]]:
    """Holds back WeasyPrint's warnings, for the calling process to report."""
    records: list[logging.LogRecord] = []

    def hold(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            records.append(record)
        return False

    logger = logging.getLogger("weasyprint")
    logger.addFilter(hold)
    try:
        yield records
    finally:
        logger.removeFilter(hold)
