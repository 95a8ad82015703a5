"""Finds the rows that `exclude` and `acknowledge` pick."""

from collections.abc import Sequence

import polars as pl

from fitsheet.config import Config
from fitsheet.config.picks import Pick
from fitsheet.load.cells.dates import to_days, to_moments
from fitsheet.load.cells.labels import clean, identity
from fitsheet.load.remarks import some
from fitsheet.load.rows.values import Values
from fitsheet.tables.dataset import OF_NO_GROUP, Note, by_column

_TIME = "time_value"


class Picks:
    """Entries that give the same columns are matched in one join, so a long list costs little."""

    def __init__(self, config: Config, section: str, picks: Sequence[Pick], texts: Sequence[str]) -> None:
        model = config.model
        self.config, self.section = config, section
        self._columns = (
            {model.id: "row_label"} | {name: by_column(at) for at, name in enumerate(model.by)} | {model.time: _TIME}
        )
        self._entries = [(index, values) for index, pick in enumerate(picks) for values in pick.rows]
        self._texts = pl.Series([texts[index] for index, _ in self._entries], dtype=pl.String)
        self._matched: set[int] = set()
        self._shapes: dict[bool, list[tuple[str | None, pl.DataFrame]]] = {}

    def texts(self, chunk: pl.DataFrame, is_date: bool | None, values: Values) -> pl.Series:
        """For each row, the reason or note of an entry that picks it. `is_date` is None until a time has been seen."""
        found = pl.repeat(None, chunk.height, dtype=pl.UInt32, eager=True)
        for period, entries in self._shaped(is_date, values):
            keys = entries.drop("entry").columns
            rows = chunk.select(self._comparable(key) for key in keys)
            if period:
                rows = rows.with_columns(_start_of(rows[_TIME], period))
            self._matched.update(entries.join(rows, keys, "semi")["entry"])
            found = found.fill_null(
                rows.join(entries.unique(keys, keep="first"), keys, "left", maintain_order="left")["entry"]
            )
        return self._texts.gather(found)

    def _comparable(self, key: str) -> pl.Expr:
        if key == _TIME:
            return pl.col(key)
        cleaned = clean(pl.col(key))
        return (cleaned if key == "row_label" else identity(cleaned, self.config.data.labels == "merge")).alias(key)

    def _shaped(self, is_date: bool | None, values: Values) -> list[tuple[str | None, pl.DataFrame]]:
        if is_date is not None and is_date in self._shapes:
            return self._shapes[is_date]
        shapes: dict[tuple[str | None, tuple[str, ...]], list[dict[str, object]]] = {}
        for entry, (_, picked) in enumerate(self._entries):
            row = {self._columns[name]: value for name, value in picked.items()}
            if is_date is not None or _TIME not in row:
                period = values.period(row[_TIME]) if is_date and _TIME in row else None
                shapes.setdefault((period, tuple(sorted(row))), []).append({**row, "entry": entry})
        shaped = []
        for (period, keys), rows in shapes.items():
            entries = pl.DataFrame(rows).cast({"entry": pl.UInt32})
            if _TIME in keys:
                places = [
                    self.config.origin.place(self.section, self._entries[at][0], "rows") for at in entries["entry"]
                ]
                entries = entries.with_columns(
                    values.read(entries[_TIME].to_list(), bool(is_date), places).alias(_TIME)
                )
            shaped.append((period, entries.with_columns(map(self._comparable, keys))))
        if is_date is not None:
            self._shapes[is_date] = shaped
        return shaped

    def notes(self) -> list[Note]:
        unmatched = [picked for entry, (_, picked) in enumerate(self._entries) if entry not in self._matched]
        if not unmatched:
            return []
        shown = ("{" + ", ".join(f"{name}: {value}" for name, value in picked.items()) + "}" for picked in unmatched)
        data = self.config.data
        # Rows leave a rolling window in the normal course of things.
        return [
            Note(
                f"In `{self.section}`, no row matches {some(shown, len(unmatched))}.",
                not (data.window or data.as_of),
                OF_NO_GROUP,
                "a record that was to be set apart was not found",
            )
        ]


def _start_of(days: pl.Series, period: str) -> pl.Series:
    return to_days(to_moments(days).dt.truncate(period)).alias(_TIME)
