"""Joins stretches of pages into one PDF, and adds what spans them: charts, page numbers, links and bookmarks."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, OutlineItem, Pdf
from pikepdf.models.metadata import encode_pdf_date

from fitsheet.render import theme
from fitsheet.render.charts.drawing import Drawings
from fitsheet.render.pdf.typesetting import Sheet, Stretch
from fitsheet.render.pdf.vectors import ChartText, Letters
from fitsheet.render.text import width

_POINTS_PER_PIXEL = 0.75
_FIGURE_ANCHOR = "figure-"
_FOOTER_RISE = 30

_Form = tuple[str, Object]
"""With the name that pages call it by."""


@dataclass(frozen=True)
class Imprint:
    """What the file says of itself."""

    title: str
    subject: str
    author: str | None
    created: datetime
    footer: str | None
    """None for pages that have no numbers either."""
    paper: theme.Paper


def bind(
    stretches: Sequence[Stretch],
    drawings: Sequence[Drawings],
    descriptions: dict[int, str],
    imprint: Imprint,
    letters: Letters,
) -> bytes:
    """`descriptions` holds each figure's alternative text. `letters` gains the texts that it lacks."""
    with ExitStack() as sources, Pdf.new() as pdf:
        book = _Book(pdf, sources, imprint.paper, stretches)
        stamps = [
            [] if imprint.footer is None else book.stamp(index, imprint.footer) for index in range(len(book.pages))
        ]
        letters.add(chain(*stamps, *(batch.texts for batch in drawings)))
        form_of: dict[ChartText, _Form] = {}
        for texts, forms in letters.batches:
            form_of |= zip(texts, book.adopt(forms), strict=True)
        charts = {}
        for batch in (batch for batch in drawings if batch.pictures):
            for (number, picture), shapes in zip(batch.pictures.items(), book.adopt(batch.shapes), strict=True):
                charts[number] = _painting([(shapes, 0, 0), *((form_of[text], x, y) for text, x, y in picture.texts)])
        for index, stamp in enumerate(stamps):
            book.overlay(index, _painting([(form_of[text], x, y) for text, x, y in stamp]), charts, descriptions)
            book.link(index)
        book.outline()
        pdf.Root.PageMode = Name.UseOutlines
        return saved(pdf, imprint)


def saved(pdf: Pdf, imprint: Imprint) -> bytes:
    _describe(pdf, imprint)
    content = io.BytesIO()
    pdf.save(
        content,
        min_version="1.7",
        object_stream_mode=pikepdf.ObjectStreamMode.generate,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
        deterministic_id=True,
    )
    return content.getvalue()


@dataclass(frozen=True)
class _Painting:
    forms: dict[str, Object]
    commands: bytes


def _painting(placed: list[tuple[_Form, float, float]]) -> _Painting:
    commands = "".join(f"q 1 0 0 1 {x:.2f} {y:.2f} cm {name} Do Q\n" for (name, _), x, y in placed)
    return _Painting(dict(form for form, _, _ in placed), commands.encode())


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

    def adopt(self, pdf: bytes) -> list[_Form]:
        """Copies the forms of `to_forms` into this file."""
        page = self._open(pdf).pages[0]
        theirs, forms = page.Resources.XObject, []
        for painted in pikepdf.parse_content_stream(page, "Do"):
            form = theirs[str(painted.operands[0])]
            del form["/Group"]  # Nothing is translucent, and printers rasterise transparency groups.
            copy = self.pdf.copy_foreign(form)
            forms.append((f"/Form{copy.objgen[0]}", copy))
        return forms

    def stamp(self, index: int, footer: str) -> list[tuple[ChartText, float, float]]:
        """The footer, the page's own number, and those of the pages that it refers to."""
        left, baseline = self.paper.side_margin, self.paper.height - _FOOTER_RISE
        texts = [(_muted(footer), left, baseline), *_number(index + 1, left + theme.TEXT_WIDTH, baseline)]
        for link in self.sheets[index].links:
            if link.shows_page and link.target in self.places:
                texts += _number(self.places[link.target][0] + 1, link.box[2], link.box[3])
        return texts

    def overlay(self, index: int, stamp: _Painting, charts: dict[int, _Painting], descriptions: dict[int, str]) -> None:
        page, forms = self.pages[index], dict(stamp.forms)
        flip = f"{_POINTS_PER_PIXEL} 0 0 {-_POINTS_PER_PIXEL} 0 {self._height_of(0):.2f} cm"
        commands = [b"Q q", flip.encode()]
        for name, (left, top, _, _) in self.sheets[index].anchors.items():
            number = name.removeprefix(_FIGURE_ANCHOR)
            if name.startswith(_FIGURE_ANCHOR) and number.isdigit():
                chart, alternative = charts[int(number)], Dictionary(Alt=descriptions[int(number)]).unparse()
                forms |= chart.forms
                commands.append(
                    b"/Figure %b BDC q 1 0 0 1 %.2f %.2f cm\n%b Q EMC" % (alternative, left, top, chart.commands)
                )
        commands.append(stamp.commands)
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
                left = self.paper.side_margin if link.spans_row else left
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
                    siblings = outline.root
                    for _ in range(level - 1):
                        siblings = siblings[-1].children if siblings else siblings
                    siblings.append(OutlineItem(label, self._destination(index, top)))

    def _destination(self, index: int, top: float) -> Array:
        return Array([self.pages[index], Name.XYZ, 0, self._height_of(max(0, top - theme.TOP_MARGIN)), 0])

    def _height_of(self, top: float) -> float:
        return (self.paper.height - top) * _POINTS_PER_PIXEL

    def _open(self, content: bytes) -> Pdf:
        """Copied streams are read from their source as late as the save, so it stays open."""
        return self.sources.enter_context(Pdf.open(io.BytesIO(content)))


def _muted(text: str) -> ChartText:
    return ChartText(text, f' fill="{theme.MUTED}"')


def _number(number: int, right: float, baseline: float) -> list[tuple[ChartText, float, float]]:
    """Digit by digit, so that ten forms serve every page."""
    step, digits = width("0", theme.CHART_TEXT), enumerate(str(number), start=-len(str(number)))
    return [(_muted(digit), right + place * step, baseline) for place, digit in digits]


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
    pdf.Root.ViewerPreferences = Dictionary(DisplayDocTitle=True)
