"""Words new and cleared outliers, and revised rows."""

import math

import polars as pl

from fitsheet.compare.matching import ROUNDING
from fitsheet.compare.messages import Row, RowWords, told_apart

_EDITS_SHOWN = 2


def word_new_outliers(changes: pl.DataFrame, rows: RowWords) -> pl.DataFrame:
    def describe(row: Row) -> str:
        expected = "" if row["y_expected"] is None else f", expected about {rows.y(row['y_expected'])}"
        return rows.y(row["y_value"]) + expected + ("; not a new row" if row["fate"] == "kept" else "")

    def in_full(change: Row) -> str:
        lead = "New outlier" if change["count"] == 1 else rows.words.numbers.count(change["count"], "new outlier")
        return f"{lead}: {rows.listed(change, describe)}."

    return rows.worded("new_outlier", changes, in_full, pl.format("New outliers: {}. See the rows table.", "count"))


def word_cleared_outliers(changes: pl.DataFrame, rows: RowWords) -> pl.DataFrame:
    causes = {"kept": "unchanged, but now within the pattern", "revised": "revised", "removed": "removed"}

    def in_full(change: Row) -> str:
        lead = "No longer an outlier" if change["count"] == 1 else "No longer outliers"
        return f"{lead}: {rows.listed(change, lambda row: causes[row['fate']])}."

    return rows.worded("cleared_outlier", changes, in_full, pl.format("Rows that are no longer outliers: {}.", "count"))


def word_revisions(changes: pl.DataFrame, rows: RowWords) -> pl.DataFrame:
    words = rows.words

    def edit(name: str, old: float, new: float) -> str:
        was, now = told_apart(lambda value, digits: words.value(name, value, None, digits), old, new)
        return f"{words.label(name)} from {was} to {now}"

    def describe(row: Row) -> str:
        if row["fate"] == "removed":
            return ""
        edits = []
        for column, name in rows.measures().items():
            if not math.isclose(row[f"{column}_old"], row[column], rel_tol=ROUNDING):
                edits.append(edit(name, row[f"{column}_old"], row[column]))
        return ", ".join(edits[:_EDITS_SHOWN])

    def in_full(change: Row) -> str:
        what = " or ".join(fate for fate in ("revised", "removed") if change[fate])
        lead = words.numbers.count(change["count"], "earlier row was", "earlier rows were")
        return f"{lead} {what}: {rows.listed(change, describe)}."

    return rows.worded("revised_rows", changes, in_full, pl.format("Earlier rows revised or removed: {}.", "count"))
