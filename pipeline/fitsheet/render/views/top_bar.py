"""What the HTML file links to from its top: its own parts, and the `split_by` reports beside it."""

from typing import NamedTuple
from urllib.parse import quote

from fitsheet.render.filenames import report_stem
from fitsheet.tables.report_input import ReportInput

_FORMAT_NAMES = {"pdf": "PDF", "xlsx": "Excel"}


class PartLinks(NamedTuple):
    """Of one y. An anchor is empty if the part lacks what it would lead to."""

    label: str
    start: str
    groups: str


class SplitLinks(NamedTuple):
    value: str
    address: str
    others: dict[str, str]
    """The address of each other format, by its name."""


def split_links(report: ReportInput) -> list[SplitLinks]:
    """None in a split report, which must not name the others."""
    formats = report.analysis.dataset.study.config.report.formats
    names = {suffix: name for suffix, name in _FORMAT_NAMES.items() if suffix in formats}
    taken: set[str] = set()
    stems = {value: quote(report_stem(value, taken)) for value in report.split_values}
    return [
        SplitLinks(value, f"{stem}.html", {name: f"{stem}.{suffix}" for suffix, name in names.items()})
        for value, stem in stems.items()
    ]
