"""Gathers what the ledger says of the input, in a few sentences however many files there are."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from fitsheet.load.sources.paging import Page
from fitsheet.tables.dataset import Note

MOST_EXAMPLES = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(examples: Iterable[str], count: int) -> str:
    """The first few examples, and how many more of `count` there are."""
    shown = [example for example, _ in zip(examples, range(MOST_EXAMPLES), strict=False)]
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")


@dataclass
class _Lines:
    needs_attention: bool
    count: int = 0
    first: list[tuple[str, int]] = field(default_factory=list)


class Remarks:
    def __init__(self) -> None:
        self._forms: dict[str, list[str]] = {}
        self._lines: dict[str, _Lines] = {}
        self.units: dict[str, dict[str, str]] = {}
        """For each table with a row of units, what stands there below each column's name."""
        self.pages: list[Page] = []
        """The files that are pages of a reply."""
        self.passed_over: set[tuple[str, ...]] = set()
        """For each folder or glob, its files that are not data."""

    def read_as(self, table: str, form: str) -> None:
        self._forms.setdefault(form, []).append(table)

    def about(self, table: str, lines: pl.Series, sentence: str, needs_attention: bool = False) -> None:
        """Say `sentence` of these lines. Its `{}` becomes their number and places."""
        if len(lines):
            seen = self._lines.setdefault(sentence, _Lines(needs_attention))
            seen.count += len(lines)
            seen.first += [(table, line) for line in lines.head(MOST_EXAMPLES - len(seen.first))]

    def notes(self) -> list[Note]:
        notes = [Note(f"Read {some(tables, len(tables))} as {form}.") for form, tables in self._forms.items()]
        if others := sorted({name for names in self.passed_over for name in names}):
            notes.append(Note(f"Passed over as not data: {some(others, len(others))}."))
        for sentence, seen in self._lines.items():
            tables = ["", *(table for table, _ in seen.first)]
            places = (
                str(line) if table == before else f"{table}, line {line}"
                for before, (table, line) in zip(tables, seen.first, strict=False)
            )
            where = f"{counted(seen.count, 'line')} ({some(places, seen.count)})"
            notes.append(Note(sentence.replace("{}", where), seen.needs_attention))
        return notes
