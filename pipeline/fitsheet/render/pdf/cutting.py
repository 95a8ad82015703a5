"""Sets many short documents as one, and cuts it into a file for each. Nothing here imports the data stack."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pikepdf import Pdf

from fitsheet.render.charts.drawing import DrawTask
from fitsheet.render.collector import collector_paused
from fitsheet.render.pdf.binding import Imprint, bind, saved
from fitsheet.render.pdf.typesetting import LayoutTask, Stretch
from fitsheet.render.pdf.vectors import Letters

_START = "start-of-"


@dataclass(frozen=True)
class Bundle:
    pdfs: list[bytes]
    svgs: dict[int, str]
    missing_characters: frozenset[str] = frozenset()
    complaints: tuple[str, ...] = ()


@dataclass(frozen=True)
class BundleTask:
    layout: LayoutTask | None
    """The anchors `start-of-0`, `start-of-1`, ... mark the documents. Pages after them all are thrown away."""
    drawing: DrawTask
    imprints: list[Imprint]

    def run(self) -> Bundle:
        with collector_paused():
            drawings = self.drawing.run()
            if self.layout is None:
                return Bundle([], drawings.svgs)
            stretch = self.layout.run()
            descriptions = {number: plot.description for number, plot in self.drawing.plots.items()}
            whole = bind([stretch], [drawings], descriptions, self.imprints[0], Letters())
            pdfs = list(_cut(whole, stretch, self.imprints))
        return Bundle(pdfs, drawings.svgs, stretch.missing_characters, stretch.complaints)


def _cut(whole: bytes, stretch: Stretch, imprints: Sequence[Imprint]) -> Iterator[bytes]:
    """Each file is built anew from its own pages, so it has none of the whole's bookmarks or metadata."""
    starts = [
        page for page, sheet in enumerate(stretch.sheets) if any(name.startswith(_START) for name in sheet.anchors)
    ]
    with Pdf.open(io.BytesIO(whole)) as source:
        pages = list(source.pages)
        for imprint, (first, end) in zip(imprints, pairwise([*starts, len(pages)]), strict=False):
            with Pdf.new() as pdf:
                pdf.pages.extend(pages[first:end])
                yield saved(pdf, imprint)
