"""Sends the usable rows to the sink, and counts every other row under one reason."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from fitsheet.config.model import ColumnSettings
from fitsheet.errors import DataError
from fitsheet.execution.spool import Spool
from fitsheet.load.cells.dates import is_open_ended
from fitsheet.load.cells.doubts import proven_styles
from fitsheet.load.cells.labels import clean
from fitsheet.load.intake import IS_WANTED, Intake
from fitsheet.load.remarks import MOST_EXAMPLES
from fitsheet.load.request import model_columns, shown_columns
from fitsheet.load.rows.categories import LevelCoder
from fitsheet.load.rows.grouping import Groups
from fitsheet.load.rows.numbered_things import NumberedThings
from fitsheet.load.rows.period import as_of_bounds, window_start
from fitsheet.load.rows.picking import Picks
from fitsheet.load.rows.repeats import Repeats
from fitsheet.load.rows.slips import Slips
from fitsheet.load.rows.spare_sample import SpareSampler
from fitsheet.load.rows.values import Values
from fitsheet.load.sources.source_table import LINE
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import FIGURES, Note, RowSink, no_logarithm, no_value
from fitsheet.tables.schemas import COUNT, FLAG, FLOAT, ID, SHOWN, TEXT

_DROPPED = pl.Schema(
    {
        "group_id": ID,
        "reason": TEXT,
        "rows": COUNT,
        "first_rows": pl.List(COUNT),
        "deliberate": FLAG,
        "last_time": FLOAT,
    }
)
SMALLEST_BATCH = 100_000
_TALLIES_HELD = 16
_TIME = pl.col("time_value")


class Observations:
    """One pass over the rows."""

    def __init__(self, intake: Intake, sink: RowSink, work: Workplace) -> None:
        self.intake, self.sink, self.work = intake, sink, work
        self.config = config = work.config
        self.groups = Groups(config)
        self.spare = SpareSampler(config)
        self.things = NumberedThings(config)
        self.usable_counts = np.zeros(0, np.int64)
        self.window_start: float | None = None
        self.ranges: dict[str, tuple[float, float]] = {}
        self.measures = {want.output: want.name for want in model_columns(config) if want.role != "label"}
        self.categories = {
            want.output: LevelCoder(want.name, config)
            for want in model_columns(config)[1 : 1 + len(config.model.inputs)]
            if want.role == "label"
        }
        self._weights = [output for output, name in self.measures.items() if name == config.model.weights]
        self.switches = dict(self.measures)
        """Those that have held nothing but 0 and 1."""
        self.small_percents = {
            output: name
            for output, name in self.measures.items()
            if config.columns.get(name, ColumnSettings()).unit == "%"
        }
        """The columns in % that have shown no value above 1."""
        self._excluded = Picks(config, "exclude", config.exclude, [f"excluded: {p.reason}" for p in config.exclude])
        self._acknowledged = Picks(config, "acknowledge", config.acknowledge, [p.note for p in config.acknowledge])
        self._repeats = Repeats(work)
        self._tallies = [_DROPPED.to_frame()]
        self._unusable_figures = [FIGURES.to_frame()]
        self._slips = Slips(self.measures, intake, config)
        self._before_window = Slips({"time_value": config.model.time or ""}, intake, config, only_late=True)

    @property
    def values(self) -> Values:
        data = self.config.data
        shown = proven_styles(self.intake.readings)
        return Values(shown | {style for style in (data.decimal, data.date_format) if style})

    @property
    def _time_is_date(self) -> bool | None:
        known = (
            reading.is_date for reading in self.intake.reader.readings("time_value") if reading.is_date is not None
        )
        return next(known, None if self.config.model.time else False)

    def check(self) -> None:
        """Refuse values that are not data. A late one would have dragged the window along."""
        self._before_window.check()
        self._slips.check()

    def take(self, chunks: Iterable[pl.DataFrame]) -> "Observations":
        chunks = map(self._wanted, _batches(chunks))
        for chunk in self._windowed(chunks) if self.config.data.window else chunks:
            if not chunk.is_empty():
                self._add(chunk)
        return self

    def _wanted(self, chunk: pl.DataFrame) -> pl.DataFrame:
        data = self.config.data
        if data.where:
            chunk = self._without(chunk, pl.col(IS_WANTED) == 0, "filtered out by `where`").drop(IS_WANTED)
        if data.as_of and (is_date := self._time_is_date) is not None:
            chunk = self._without(
                chunk, as_of_bounds(self.config, is_date, self.values)[1] < _TIME, f"after {data.as_of}"
            )
        return chunk.drop(LINE).with_columns(one.codes(chunk[output]) for output, one in self.categories.items())

    def _windowed(self, chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The window ends at the latest usable row, so all rows wait on disk until that is known."""
        waiting, latest = Spool(self.work.scratch), []
        for chunk in chunks:
            waiting.append(chunk)
            usable = chunk.filter(self._is_usable)
            if self.config.exclude:
                usable = usable.filter(self._excluded.texts(usable, self._time_is_date, self.values).is_null())
            latest += usable["time_value"].top_k(1).to_list()
            self._before_window.add(usable)
        start = window_start(self.config, max(latest), bool(self._time_is_date)) if latest else -np.inf
        self.window_start = start
        for chunk in waiting.drain():
            yield self._without(chunk, start >= _TIME, f"before the window ({self.config.data.window})")

    def _without(self, chunk: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
        """Rows that are out of scope make no group."""
        is_out = chunk.select(condition.fill_null(False)).to_series()
        self._tally(
            chunk.filter(is_out).select("row", group_id=None, reason=pl.lit(reason), time=None), deliberate=True
        )
        return chunk.filter(~is_out)

    def _faults(self) -> list[tuple[pl.Expr, str]]:
        faults = []
        for column, name in self.measures.items():
            value = pl.col(column)
            faults += [
                (value.is_null() | value.is_nan(), no_value(name)),
                (value.is_infinite(), f"{name} is not finite"),
            ]
            if self.intake.reader.kind(column) != "number":
                faults.append((is_open_ended(value), f"{name} is open-ended, as 9999-12-31 is"))
            if name in self.config.model.log:
                faults.append((value <= 0, no_logarithm(name)))
        faults += [(pl.col(column).is_null(), no_value(one.name)) for column, one in self.categories.items()]
        faults += [(pl.col(column) == 0, f"the weight {self.config.model.weights} is 0") for column in self._weights]
        return faults

    @property
    def _is_usable(self) -> pl.Expr:
        return ~pl.any_horizontal(is_faulty for is_faulty, _ in self._faults())

    @property
    def _known_time(self) -> pl.Expr:
        if not self.config.model.time:
            return pl.lit(None, FLOAT)
        is_known = _TIME.is_finite() & ~is_open_ended(_TIME) if self._time_is_date else _TIME.is_finite()
        return pl.when(is_known).then(_TIME)

    def _add(self, chunk: pl.DataFrame) -> None:
        chunk = chunk.with_columns(self.groups.ids(chunk))
        if self.config.acknowledge:
            chunk = chunk.with_columns(acknowledged=self._acknowledged.texts(chunk, self._time_is_date, self.values))
        if self.config.exclude:
            reasons = self._excluded.texts(chunk, self._time_is_date, self.values)
            excluded = chunk.select("row", "group_id", reason=reasons, time=self._known_time).drop_nulls("reason")
            self._tally(excluded, deliberate=True)
            chunk = chunk.filter(reasons.is_null())
        is_usable = chunk.select(self._is_usable).to_series()
        rows = chunk.drop(self.groups.by)
        if not is_usable.all():
            reason = pl.coalesce(pl.when(is_faulty).then(pl.lit(text)) for is_faulty, text in self._faults())
            unusable = rows.filter(~is_usable).select(
                "row", "group_id", "y_value", reason=reason, time=self._known_time
            )
            self._tally(unusable, deliberate=False)
            if self.config.report.audience == "manager":
                figures = unusable.select("group_id", pl.col("time").alias("time_value"), "y_value").drop_nulls()
                self._unusable_figures.append(figures.cast(FIGURES))
            rows = rows.filter(is_usable)
        if rows.is_empty():
            return
        self._check_weights(rows)
        for output, category in self.categories.items():
            category.count(rows[output])
        self.switches = {c: name for c, name in self.switches.items() if rows[c].is_in([0.0, 1.0]).all()}
        self.small_percents = {c: name for c, name in self.small_percents.items() if (rows[c].abs() <= 1).all()}
        if self.config.model.id:
            rows = rows.with_columns(row_label=clean(pl.col("row_label")))
            self._repeats.add(rows)
        for output, name in self.measures.items():
            values = rows[output].to_numpy()
            ends = (float(values.min()), float(values.max()), *self.ranges.get(name, ()))
            self.ranges[name] = (min(ends), max(ends))
        counts = np.bincount(rows["group_id"].to_numpy(), minlength=len(self.usable_counts))
        counts[: len(self.usable_counts)] += self.usable_counts
        self.usable_counts = counts
        self._slips.add(rows)
        self.things.add(rows)
        if shown := list(dict(shown_columns(self.config))):
            rows = rows.with_columns(pl.concat_list(clean(pl.col(one)) for one in shown).alias(SHOWN)).drop(shown)
        self.sink.append(self.spare.add(rows))

    def _check_weights(self, rows: pl.DataFrame) -> None:
        for column in self._weights:
            for row in rows.filter(pl.col(column) < 0)["row"].head(1):
                raise DataError(
                    f"{self.intake.numbering.place(row)}: the weight {self.config.model.weights} is negative. "
                    "Correct it, or filter the row out with data.where."
                )

    def _tally(self, rows: pl.DataFrame, deliberate: bool) -> None:
        if not rows.is_empty():
            tally = rows.group_by("group_id", "reason").agg(
                rows=pl.len(),
                first_rows=pl.col("row").head(MOST_EXAMPLES),
                deliberate=deliberate,
                last_time=pl.col("time").cast(FLOAT).max(),
            )
            self._tallies.append(tally.cast(_DROPPED))
        if len(self._tallies) > _TALLIES_HELD:
            self._tallies = [self.dropped()]

    def dropped(self) -> pl.DataFrame:
        first_rows = pl.col("first_rows").list.explode(empty_as_null=False).head(MOST_EXAMPLES)
        tallies = pl.concat(self._tallies).group_by("group_id", "reason")
        totals = tallies.agg(pl.sum("rows"), first_rows, pl.first("deliberate"), pl.max("last_time"))
        return totals.sort("group_id", "reason")

    def unusable_figures(self) -> pl.DataFrame:
        """Without any y that is negative and below all the usable ones, which may be a code for "missing"."""
        y, least = pl.col("y_value"), min(0, self.ranges[self.measures["y_value"]][0])
        return pl.concat(self._unusable_figures).filter(y.is_finite(), y >= least)

    def notes(self) -> list[Note]:
        return [*self._repeats.notes(self.intake.numbering.place), *self._excluded.notes(), *self._acknowledged.notes()]


def observe(intake: Intake, sink: RowSink, work: Workplace) -> Observations:
    """The last pass over the rows, which is the one whose reading stands."""

    def one_pass(chunks: Iterator[pl.DataFrame]) -> Observations:
        sink.clear()
        return Observations(intake, sink, work).take(chunks)

    return intake.reader.read(one_pass)


def _batches(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Joins the chunks of small files."""
    held: list[pl.DataFrame] = []
    rows = 0
    for chunk in chunks:
        held.append(chunk)
        rows += chunk.height
        if rows >= SMALLEST_BATCH:
            yield pl.concat(held)
            held, rows = [], 0
    if held:
        yield pl.concat(held)
