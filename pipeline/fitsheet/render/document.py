"""One report's markup. The HTML file and the PDF are made from the same, but for lists that paper cuts short."""

import base64
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from jinja2 import Environment, Template
from markupsafe import Markup, escape

from fitsheet.render import theme
from fitsheet.render.charts.plot import Plot
from fitsheet.render.templating import NEW_PAGE, explained
from fitsheet.render.text import Verbatim, printable
from fitsheet.render.views.report_view import ReportView
from fitsheet.render.views.top_bar import PartLinks

# A stretch's styles and fonts cost as much as two pages, but a long one keeps the other workers waiting.
_FEWEST_STRETCHES, _PAGES_PER_STRETCH = 10, (14, 40)
_ANCHOR = re.compile(r' (?:id="|href="#|data-href="#|aria-labelledby=")(?!figure-\d|end-of-summary)')
_END_OF_SUMMARY = '<div id="end-of-summary"></div>'  # It is for paper, and each response has one.
_ONLY_ON = {medium: re.compile(f"<!--{medium}-->.*?<!--/{medium}-->", re.DOTALL) for medium in ("paper", "screen")}
_CHART_PLACE = re.compile(r"<!--chart (\d+)-->")


@dataclass(frozen=True)
class Heading:
    anchor: str
    title: str


class Document:
    def __init__(self, report: ReportView, templates: Environment, part: str = "") -> None:
        """`part` sets its anchors apart from those of the other responses in the same file."""
        self.report, self.templates, self.part = report, templates, part
        self._contents: list[Heading] = []
        self._sections: list[tuple[Heading, Template]] = []
        with explained(report.settings):
            self._names = {
                "report": report,
                "contents": self._contents,
                "colours": theme.palette(report.settings.accent),
                "paper": report.paper,
                "show": templates.get_template("macros.html.j2").module,
            }
            for name in report.sections:
                template = templates.get_template(f"sections/{name}.html.j2")
                if title := self._title(template, name):
                    self._contents.append(Heading(name, title))
                    self._sections.append((self._contents[-1], template))

    @property
    def first_anchor(self) -> str:
        """Empty if it has no section."""
        return self._own(self._contents[0].anchor) if self._contents else ""

    def _own(self, anchor: str) -> str:
        return Verbatim(f"{self.part}:{anchor}") if self.part else anchor

    def _with_own_anchors(self, markup: str) -> str:
        """Users' text is escaped by now, so it cannot pass for an attribute."""
        return _ANCHOR.sub(rf"\g<0>{self.part}:", markup) if self.part else markup

    def stretches(self) -> Iterator[str]:
        """The body, cut where a page starts anyway: before a section, and after every so many pages within one."""
        pieces: list[str] = []
        fewest, most = _PAGES_PER_STRETCH
        length = min(max(math.ceil(self.report.page_count / _FEWEST_STRETCHES), fewest), most)
        with explained(self.report.settings):
            for heading, template in self._sections:
                pages = 0
                for piece in template.generate(self._names, section=heading):
                    before, *rest = piece.split(NEW_PAGE)
                    pieces.append(before)
                    for after in rest:
                        if pages % length:
                            pieces.append('<div class="new-page"></div>')
                        elif (stretch := "".join(pieces)).strip():
                            yield self._with_own_anchors(stretch)
                            pieces = []
                        pages += 1
                        pieces.append(after)
        yield self._with_own_anchors("".join(pieces))

    def for_print(self, stretch: str, *, is_first: bool) -> str:
        return self._render("print.html.j2", body=Markup(_ONLY_ON["screen"].sub("", stretch)), is_first=is_first)

    @cached_property
    def print_css(self) -> str:
        return self._render("styles/print.css.j2")

    @property
    def links(self) -> PartLinks:
        has_table = any(heading.anchor == "ranking" for heading in self._contents)
        return PartLinks(self.report.response, self.first_anchor, self._own("ranking") if has_table else "")

    def views(self) -> Iterator[tuple[str, str, Plot | None]]:
        """The anchor, markup and chart of each group that has no page."""
        for view in self.report.views():
            markup = self._render("group_view.html.j2", view=view, part=self.part)
            markup = self._with_own_anchors(_ONLY_ON["paper"].sub("", markup))
            yield self._own(view.anchor), markup, view.plot

    def for_screen(
        self,
        stretches: Sequence[str],
        svgs: dict[int, str],
        parts: Sequence[PartLinks] = (),
        views: Mapping[str, object] | None = None,
    ) -> str:
        """The self-contained HTML file. Users' text is escaped by now, so it cannot pass for a chart's place."""

        def chart(place: re.Match[str]) -> str:
            number = int(place[1])
            caption = self.report.gallery.captions[number]
            frame = f'viewBox="0 0 {caption.width} {caption.height}"'
            return f'<svg {frame} role="img" aria-label="{escape(printable(caption.description))}">{svgs[number]}</svg>'

        body = _ONLY_ON["paper"].sub("", "".join(stretches)).replace(_END_OF_SUMMARY, "")
        body = Markup(_CHART_PLACE.sub(chart, body))
        return self._render("screen.html.j2", body=body, faces=embedded_faces(), parts=parts, views=views)

    def _title(self, template: Template, name: str) -> str:
        """A section whose `title` block comes out empty has nothing to say."""
        if "title" not in template.blocks:
            return name.capitalize()
        return Markup("".join(template.blocks["title"](template.new_context(self._names)))).striptags()

    def _render(self, name: str, **names: object) -> str:
        with explained(self.report.settings):
            return self.templates.get_template(name).render(self._names, **names)


@cache
def embedded_faces() -> list[tuple[str, int, Markup]]:
    return [
        (family, weight, Markup(base64.b64encode((theme.FONTS / f"{stem}.woff2").read_bytes()).decode()))
        for family, weight, stem in theme.FACES
    ]
