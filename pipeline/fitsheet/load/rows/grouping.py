"""Gives each combination of `by` values an id, chunk by chunk. Only new spellings are cleaned and compared."""

import numpy as np
import polars as pl

from fitsheet.config import Config
from fitsheet.load.cells.labels import BLANK, clean, folded, identity
from fitsheet.load.remarks import counted
from fitsheet.load.totals import ENDS_AS_TOTAL
from fitsheet.tables.dataset import Note, by_column

_JOINT = "\x1f"
_SPELLINGS = "a name is spelled in more than one way"
_MOST_NOTES = 10
_WHOLE_INPUT = "All data"


class Codes:
    """Numbers texts from 0 as they are first seen."""

    def __init__(self) -> None:
        # Polars forgets the codes as soon as no series has their type, so an empty one is kept.
        self._holder = pl.Series([], dtype=pl.Categorical(pl.Categories.random()))

    def of(self, texts: pl.Series) -> pl.Series:
        return texts.rechunk().cast(self._holder.dtype).to_physical()


class Groups:
    def __init__(self, config: Config) -> None:
        self.names = config.model.by
        self.by = [by_column(index) for index in range(len(self.names))]
        self.merges = config.data.labels == "merge"
        self._spelling_codes, self._group_codes = Codes(), Codes()
        self._spellings = pl.DataFrame(schema={**dict.fromkeys(self.by, pl.String), "group_id": pl.UInt32})
        self._group_of_spelling = np.zeros(0, np.uint32)
        self._rows_of_spelling = np.zeros(0, np.int64)

    def identities(self) -> list[pl.Expr]:
        """Of cleaned `by` columns: equal for the labels of one group."""
        return [identity(pl.col(column), self.merges).alias(column) for column in self.by]

    def ids(self, chunk: pl.DataFrame) -> pl.Series:
        if not self.by:
            return pl.zeros(chunk.height, pl.UInt32, eager=True).alias("group_id")
        key = (
            pl.concat_str(pl.col(self.by).fill_null(""), separator=_JOINT)
            if self.by[1:]
            else pl.col(self.by).fill_null("")
        )
        codes = self._spelling_codes.of(chunk.select(key).to_series())
        known = len(self._group_of_spelling)
        if (is_new := codes >= known).any():
            new = chunk.select(self.by).with_columns(code=codes).filter(is_new).unique("code").sort("code")
            cleaned = new.select(clean(pl.col(column)).fill_null(BLANK).alias(column) for column in self.by)
            group_ids = self._group_codes.of(
                cleaned.select(pl.concat_str(self.identities(), separator=_JOINT)).to_series()
            )
            self._spellings = pl.concat([self._spellings, cleaned.with_columns(group_id=group_ids)])
            self._group_of_spelling = np.concatenate([self._group_of_spelling, group_ids.to_numpy()])
        index = codes.to_numpy()
        counts = np.bincount(index, minlength=len(self._group_of_spelling))
        counts[:known] += self._rows_of_spelling
        self._rows_of_spelling = counts
        return pl.Series("group_id", self._group_of_spelling[index])

    def labels(self) -> tuple[pl.DataFrame, list[Note]]:
        """group_id, the `by` columns and label, in natural order; and what is odd about the labels."""
        if not self.by:
            return pl.DataFrame(
                {"group_id": [0], "label": [_WHOLE_INPUT]}, {"group_id": pl.UInt32, "label": pl.String}
            ), []
        spellings = self._spellings.with_columns(rows=self._rows_of_spelling)
        notes = []
        for column, name in zip(self.by, self.names, strict=True):
            spellings, found = self._one_spelling(spellings, column, name)
            notes += found
        labels = spellings.unique("group_id").select(
            "group_id", *self.by, label=pl.concat_str(self.by, separator=" / ")
        )
        return labels.sort(*(key for column in self.by for key in natural_order(labels[column])), "group_id"), notes

    def _one_spelling(self, spellings: pl.DataFrame, column: str, name: str) -> tuple[pl.DataFrame, list[Note]]:
        """Each name in its commonest spelling."""
        label = pl.col(column)
        values = spellings.group_by(column).agg(pl.sum("rows")).with_columns(likeness=folded(label))
        alike = values.filter(pl.col("likeness").is_duplicated()).sort("rows", column, descending=[True, False])
        alike = alike.with_columns(commonest=label.first().over(identity(label, self.merges)))

        def note(text: str, shown: list[str], gist: str) -> Note:
            concerned = spellings.filter(label.is_in(shown))["group_id"].unique().sort()
            return Note(text, True, tuple(concerned), gist)

        notes = []
        for _, same in list(alike.head(100 * _MOST_NOTES).group_by("likeness", maintain_order=True))[:_MOST_NOTES]:
            spelled = ", ".join(
                f"{text!r} ({counted(rows, 'row')})" for text, rows in same.select(column, "rows").rows()
            )
            is_merged = same["commonest"].n_unique() == 1
            outcome = (
                "were taken as one. Set `data.labels: exact` to keep them apart"
                if is_merged
                else "were kept apart. If they are one, make them alike in `data.query`"
            )
            text = f"In {name}, {spelled} differ only in case or spacing, and {outcome}."
            notes.append(note(text, same[column].to_list(), "" if is_merged else _SPELLINGS))
        if (more := alike["likeness"].n_unique() - _MOST_NOTES) > 0:
            text = f"In {name}, {counted(more, 'more label')} have several spellings."
            notes.append(Note(text, True, gist=_SPELLINGS))
        for (rows,) in values.filter(label == BLANK).select("rows").rows():
            text = f"{name} is empty in {counted(rows, 'row')}, which form the group {BLANK}."
            notes.append(note(text, [BLANK], "some records belong to no group"))
        totals = values.filter(label.str.contains(ENDS_AS_TOTAL)).sort(column).head(_MOST_NOTES)[column]
        for total in totals:
            text = f"{name} {total!r} looks like a total. It is fitted as a group of its own."
            notes.append(note(text, [total], "a line of totals seems to be counted as a group"))
        if not alike.is_empty():
            spellings = spellings.with_columns(label.replace(alike[column], alike["commonest"]))
        return spellings, notes


def natural_order(labels: pl.Series) -> list[pl.Expr]:
    """Sort keys that put Store 2 before Store 10, numbers in their order and blanks last."""
    label = pl.col(labels.name)
    stem = label.str.slice(0, label.str.find("[0-9]")).str.to_lowercase().str.normalize("NFKD")
    first_number = label.str.extract("[0-9]+", 0).cast(pl.Float64)
    number = label.cast(pl.Float64, strict=False).fill_null(float("inf"))
    return [
        label == BLANK,
        number,
        stem,
        first_number,
        label.str.len_bytes() * first_number.is_not_null() * number.is_infinite(),
        label,
    ]
