"""What a brief says of one y, as it is put together."""

from collections.abc import Iterable
from dataclasses import dataclass

from fitsheet.language.grammar import capitalised
from fitsheet.language.report.answers import KeyFigure


@dataclass(frozen=True)
class Passage:
    paragraphs: tuple[tuple[str, ...], ...] = ()
    """Of sentences. The first of all is the answer."""
    figures: tuple[KeyFigure, ...] = ()

    def __add__(self, other: "Passage") -> "Passage":
        return Passage(self.paragraphs + other.paragraphs, self.figures + other.figures)


def paragraph(sentences: Iterable[str], figures: Iterable[KeyFigure] = ()) -> Passage:
    said = tuple(map(capitalised, sentences))
    return Passage((said,) if said else (), tuple(figures))
