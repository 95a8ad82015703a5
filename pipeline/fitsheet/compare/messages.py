"""Turns changes into sentences, at a cost that stays bounded however many groups changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from fitsheet.config.schedule import ChangeKind
from fitsheet.language import Vocabulary
from fitsheet.tables.schemas import CHANGES, x_column

Row = dict[str, Any]

_EXAMPLES = 2
_WORDED_IN_FULL = 2_000
_MOST_DIGITS = 12


def with_examples(rows: pl.DataFrame, weight: pl.Expr) -> pl.DataFrame:
    """group_id, `count` of its rows, their greatest `weight`, and the weightiest as `examples`."""
    ties = [name for name in ("time_value", "y_value", "y_value_old") if name in rows.columns]
    ranked = rows.with_columns(weight=weight.cast(pl.Float64).fill_nan(0).fill_null(0))
    ranked = ranked.sort("weight", *ties, descending=True, nulls_last=True)
    example = pl.struct(pl.exclude("group_id", "weight"))
    return ranked.group_by("group_id").agg(count=pl.len(), weight=pl.first("weight"), examples=example.head(_EXAMPLES))


def worded(kind: ChangeKind, changes: pl.DataFrame, in_full: Callable[[Row], str], in_brief: pl.Expr) -> pl.DataFrame:
    """`CHANGES` by falling `weight`. Far more than anyone reads are worded in full, and the rest in brief."""
    ranked = changes.sort("weight", "group_id", descending=[True, False], maintain_order=True)
    full = pl.Series([in_full(row) for row in ranked.head(_WORDED_IN_FULL).iter_rows(named=True)], dtype=pl.String)
    brief = ranked.slice(_WORDED_IN_FULL).with_columns(brief=in_brief)["brief"]
    return CHANGES.conform(ranked.select("group_id").with_columns(kind=pl.lit(kind), message=full.append(brief)))


def told_apart(word: Callable[[float, int], str], first: float, second: float) -> tuple[str, str]:
    """Two values with just enough digits to differ."""
    pairs = ((word(first, digits), word(second, digits)) for digits in range(3, _MOST_DIGITS))
    return next((pair for pair in pairs if pair[0] != pair[1]), (word(first, _MOST_DIGITS), word(second, _MOST_DIGITS)))


@dataclass(frozen=True)
class RowWords:
    """Names rows and their values."""

    words: Vocabulary
    has_old_ids: bool
    steps: pl.DataFrame
    """group_id, time_step."""

    def worded(
        self, kind: ChangeKind, changes: pl.DataFrame, in_full: Callable[[Row], str], in_brief: pl.Expr
    ) -> pl.DataFrame:
        """`changes` are `with_examples`, so that `in_full` can have them `listed`."""
        return worded(kind, changes.join(self.steps, on="group_id"), in_full, in_brief)

    def name(self, row: Row, step: str | None) -> str:
        model, is_gone = self.words.settings, row["row"] is None
        suffix = "_old" if is_gone else ""
        label = row[f"row_label{suffix}"] if self.has_old_ids or not is_gone else None
        if model.id and label is not None:
            return f"{self.words.label(model.id)} {label}"
        if model.time:
            return self.words.moment(row[f"time_value{suffix}"], step)
        return f"{'former row' if is_gone else 'row'} {row[f'row{suffix}']}"

    def y(self, value: float | None) -> str:
        return self.words.value(self.words.settings.y, value)

    def measures(self) -> dict[str, str]:
        """The config's name for each value that a row can have revised."""
        model = self.words.settings
        named = {"y_value": model.y} | {x_column(index): name for index, name in enumerate(model.x)}
        return named | ({"time_value": model.time} if model.time and model.time not in model.x else {})

    def listed(self, change: Row, describe: Callable[[Row], str]) -> str:
        """Such as: Mar 2012 (412, expected about 290), Apr 2012 (398, expected about 301) and 3 more."""
        described = ((self.name(row, change["time_step"]), describe(row)) for row in change["examples"])
        shown = [f"{name} ({detail})" if detail else name for name, detail in described]
        if more := change["count"] - len(shown):
            return f"{', '.join(shown)} and {self.words.numbers.fixed(more)} more"
        return " and ".join(shown)
