"""What the report holds and how it looks."""

from typing import Literal

from babel import Locale, UnknownLocaleError
from pydantic import Field, NonNegativeInt, field_validator

from fitsheet.config.section import ConfigPath, OneOrMore, Section

SECTIONS = (
    "summary",
    "changes",
    "extremes",
    "forecasts",
    "totals",
    "slopes",
    "fits",
    "ranking",
    "series",
    "outliers",
    "predictions",
    "groups",
    "data",
    "calculation",
    "provenance",
    "methods",
    "glossary",
)
_MOST_EXTREMES, _MOST_SHOWN = 500, 6


class Report(Section):
    audience: Literal["analyst", "manager"] = "analyst"
    """`analyst` gets the full report, and `manager` a brief in everyday words."""
    headline: str | None = Field(default=None, max_length=500)
    """Your own conclusion, first on page one. Split reports leave it out."""
    formats: OneOrMore[Literal["html", "pdf", "xlsx"]] = ("html", "pdf")
    """The files to write. `[]` writes the tables only."""
    group_pages: NonNegativeInt | Literal["all"] = 100
    """The most groups that get a page."""
    extremes: int = Field(default=0, ge=0, le=_MOST_EXTREMES)
    """List this many rows most above what was expected, and as many most below. At most 500."""
    show: OneOrMore[str] = Field(default=(), max_length=_MOST_SHOWN)
    """Up to 6 more columns for the rows that are listed. They join the `rows` table too, as text."""
    split_by: str | None = None
    """One of the `by` columns. Each of its values gets one more report."""
    locale: str = "en_US"
    """How numbers and dates are written, such as `de_DE`."""
    paper: Literal["A4", "Letter"] = "A4"
    """The PDF's page size."""
    author: str | None = Field(default=None, max_length=200)
    """Shown under the title and in the PDF's metadata."""
    notes: OneOrMore[str] = ()
    """Paragraphs of your own for the summary."""
    logo: ConfigPath | None = None
    """A PNG, JPEG or SVG file for the top of page one."""
    accent: str = "#1f5c8b"
    """The colour of lines and links, in quotes. One too pale to read is darkened."""
    sections: OneOrMore[str] = Field(default=SECTIONS, min_length=1)
    """The sections, in order. A section with nothing to say is left out."""
    templates: ConfigPath | None = None
    """A folder whose files replace or add to the bundled templates."""

    @field_validator("paper", mode="before")
    @classmethod
    def _any_case(cls, paper: object) -> object:
        return paper.capitalize() if isinstance(paper, str) else paper

    @field_validator("locale")
    @classmethod
    def _known_locale(cls, name: str) -> str:
        try:
            return str(Locale.parse(name.replace("-", "_")))
        except (UnknownLocaleError, ValueError):
            raise ValueError(f"{name!r} is not a locale; write one such as en_US, en_GB or de_DE") from None

    @field_validator("accent")
    @classmethod
    def _hex_colour(cls, colour: str) -> str:
        digits = colour.lower().removeprefix("#")
        if len(digits) not in (3, 6) or digits.strip("0123456789abcdef"):
            raise ValueError(f'{colour!r} is not a colour; write one such as "#1f5c8b", with the quotes')
        return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))

    @field_validator("sections")
    @classmethod
    def _each_once(cls, sections: tuple[str, ...]) -> tuple[str, ...]:
        if repeated := sorted({name for name in sections if sections.count(name) > 1}):
            raise ValueError(f"{', '.join(repeated)} is listed twice; keep one")
        return sections
