"""Joins stretches of pages into one PDF, and adds what spans them: charts, page numbers, links and bookmarks."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from html import escape

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, OutlineItem, Pdf
from pikepdf.models.metadata import encode_pdf_date

from fitsheet.render import theme
from fitsheet.render.charts.drawing import Drawings
from fitsheet.render.charts.vectors import to_pdf
from fitsheet.render.pdf.layout import Sheet, Stretch

_POINTS_PER_PIXEL = 0.75
_FIGURE_ANCHOR = "figure-"
_FOOTER_RISE = 30


@dataclass(frozen=True)
class Imprint:
    """What the file says of itself."""

    title: str
    subject: str
    author: str | None
    created: datetime
    footer: str
    paper: theme.Paper


def bind(
    stretches: Sequence[Stretch], drawings: Sequence[Drawings], descriptions: dict[int, str], imprint: Imprint
) -> bytes:
    """`descriptions` holds each figure's alternative text."""
    with ExitStack() as sources, Pdf.new() as pdf:
        book = _Book(pdf, sources, imprint.paper, stretches)
        charts = {
            number: form
            for batch in drawings
            if batch.pdf
            for number, form in zip(batch.svgs, book.forms(batch.pdf), strict=True)
        }
        stamps = book.forms(to_pdf(book.stamp(index, imprint.footer) for index in range(len(book.pages))))
        for index, stamp in enumerate(stamps):
            book.overlay(index, stamp, charts, descriptions)
            book.link(index)
        book.outline()
        _describe(pdf, imprint)
        saved = io.BytesIO()
        pdf.save(
            saved,
            min_version="1.7",
            object_stream_mode=pikepdf.ObjectStreamMode.generate,
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
            deterministic_id=True,
        )
    return saved.getvalue()


class _Book:
    def __init__(self, pdf: Pdf, sources: ExitStack, paper: theme.Paper, stretches: Sequence[Stretch]) -> None:
        self.pdf, self.sources, self.paper = pdf, sources, paper
        for stretch in stretches:
            pdf.pages.extend(self._open(stretch.pdf).pages)
        self.pages = [page.obj for page in pdf.pages]
        self.sheets: list[Sheet] = [sheet for stretch in stretches for sheet in stretch.sheets]
        # Read backwards, so that an element that runs over several pages is found on its first.
        self.places = {
            name: (index, box[1])
            for index, sheet in reversed(list(enumerate(self.sheets)))
            for name, box in sheet.anchors.items()
        }
        self._save_state = pdf.make_stream(b"q\n")

    def forms(self, drawn: bytes) -> list[Object]:
        """The forms of `vectors.to_pdf`, in order."""
        page = self._open(drawn).pages[0]
        names = [painted.operands[0] for painted in pikepdf.parse_content_stream(page, "Do")]
        forms = [self.pdf.copy_foreign(page.Resources.XObject[name]) for name in names]
        for form in forms:
            del form.Group  # Nothing is translucent, and printers rasterise transparency groups.
        return forms

    def stamp(self, index: int, footer: str) -> str:
        """SVG for the page's own number, and those of the pages that it refers to."""
        left, baseline = self.paper.side_margin, self.paper.height - _FOOTER_RISE
        texts = [
            _text(footer, left, baseline, "start", theme.CHART_TEXT),
            _text(f"Page {index + 1} of {len(self.pages)}", left + theme.TEXT_WIDTH, baseline, "end", theme.CHART_TEXT),
        ]
        texts += [
            _text(str(self.places[link.target][0] + 1), link.box[2], link.box[3], "end", theme.TABLE_TEXT)
            for link in self.sheets[index].links
            if link.shows_page and link.target in self.places
        ]
        return "".join(texts)

    def overlay(self, index: int, stamp: Object, charts: dict[int, Object], descriptions: dict[int, str]) -> None:
        page, forms = self.pages[index], {"/Stamp": stamp}
        flip = f"{_POINTS_PER_PIXEL} 0 0 {-_POINTS_PER_PIXEL} 0 {self._height_of(0):.2f} cm"
        commands = [b"Q q", flip.encode(), b"/Stamp Do"]
        for name, (left, top, _, _) in self.sheets[index].anchors.items():
            number = name.removeprefix(_FIGURE_ANCHOR)
            if name.startswith(_FIGURE_ANCHOR) and number.isdigit():
                forms[f"/Chart{number}"] = charts[int(number)]
                alternative = Dictionary(Alt=descriptions[int(number)]).unparse()
                placed = f"q 1 0 0 1 {left:.2f} {top:.2f} cm /Chart{number} Do Q"
                commands.append(b"/Figure %b BDC %b EMC" % (alternative, placed.encode()))
        # The pages of a stretch share one dictionary of resources.
        shared = dict(page.Resources.items())
        own = Dictionary({**dict(shared.get("/XObject", Dictionary()).items()), **forms})
        page.Resources = Dictionary({**shared, "/XObject": own})
        page.Contents = Array([self._save_state, page.Contents, self.pdf.make_stream(b"\n".join([*commands, b"Q"]))])

    def link(self, index: int) -> None:
        page = self.pages[index]
        annotations = list(page.get("/Annots", Array()))
        for link in self.sheets[index].links:
            if link.target in self.places:
                left, top, right, bottom = link.box
                corners = [left * _POINTS_PER_PIXEL, self._height_of(bottom), right * _POINTS_PER_PIXEL]
                annotation = Dictionary(
                    Type=Name.Annot,
                    Subtype=Name.Link,
                    Rect=[*corners, self._height_of(top)],
                    Border=[0, 0, 0],
                    Dest=self._destination(*self.places[link.target]),
                )
                annotations.append(self.pdf.make_indirect(annotation))
        if annotations:
            page.Annots = Array(annotations)

    def outline(self) -> None:
        with self.pdf.open_outline() as outline:
            for index, sheet in enumerate(self.sheets):
                for level, label, top in sheet.bookmarks:
                    siblings = outline.root[-1].children if level > 1 and outline.root else outline.root
                    siblings.append(OutlineItem(label, self._destination(index, top)))

    def _destination(self, index: int, top: float) -> Array:
        return Array([self.pages[index], Name.XYZ, 0, self._height_of(max(0, top - theme.TOP_MARGIN)), 0])

    def _height_of(self, top: float) -> float:
        return (self.paper.height - top) * _POINTS_PER_PIXEL

    def _open(self, content: bytes) -> Pdf:
        """Copied streams are read from their source as late as the save, so it stays open."""
        return self.sources.enter_context(Pdf.open(io.BytesIO(content)))


def _text(text: str, x: float, y: float, anchor: str, size: float) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-size="{size}" fill="{theme.MUTED}">{escape(text)}</text>'


def _describe(pdf: Pdf, imprint: Imprint) -> None:
    facts = {
        "/Title": imprint.title,
        "/Subject": imprint.subject,
        "/Author": imprint.author,
        "/Creator": "fitsheet",
        "/CreationDate": encode_pdf_date(imprint.created),
    }
    for key, value in facts.items():
        if value:
            pdf.docinfo[key] = value
    pdf.Root.Lang = "en"
    pdf.Root.PageMode = Name.UseOutlines
    pdf.Root.ViewerPreferences = Dictionary(DisplayDocTitle=True)
