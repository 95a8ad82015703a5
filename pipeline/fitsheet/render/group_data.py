"""Gathers what is known of each group that is drawn, cut down to what a page can show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtri

from fitsheet.language.report.phrases import Record
from fitsheet.language.report.shown_terms import shown_terms
from fitsheet.model import Level, Model
from fitsheet.stats.algebra import Floats
from fitsheet.tables.analysis import Analysis, among
from fitsheet.tables.schemas import IS_OF_FORECAST

Arrays = dict[str, NDArray[Any]]

SAMPLE_ROWS = 1500
MOST_FLAGS_DRAWN = 500
_MOST_FLAGS_NAMED = 100
_PAST_PER_PERIOD_AHEAD, _FEWEST_PAST = 3, 36
_BATCH_GROUPS, _BATCH_ROWS = 100, 1_000_000


@dataclass(frozen=True)
class Group:
    facts: Record
    """Its row of `GROUPS`, with its `label`."""
    coefficients: list[Record]
    """As `shown_terms`."""
    findings: list[Record]
    predictions: list[Record]
    ahead: list[Record]
    """The predictions for later periods, in order, where the report's job is a forecast."""
    totals: list[Record]
    recent: Arrays
    """The latest rows of a series, unsampled unless very many share their periods."""
    flags: list[Record]
    """The flagged rows that matter most, first."""
    singled_out: list[Record]
    """Rows that are named though no outliers: one that `tips_result`, and any that were `off_forecast`."""
    rows: Arrays
    """All the rows or a sample, with each one's `normal_quantile` among all."""
    curves: dict[int, Arrays]
    flag_count: int
    distinct: dict[str, Floats]
    """By column: each category's levels in this group, and each other control's lowest and highest value."""
    raw_levels: dict[float, tuple[int, float]]
    """Where the first x is a category: each level's rows, and their mean y on the model's scale."""

    @property
    def is_sampled(self) -> bool:
        return bool(self.rows["row"].size < self.facts["n"])

    def raw_gap(self, model: Model) -> tuple[Level, tuple[int, int], float] | None:
        """Where two levels are compared with controls held fixed: the level, the rows of each, and the plain gap."""
        raw = self.raw_levels
        if len(model.x) > 1 or not model.controls or len(raw) != 2 or model.x[0].levels.baseline not in raw:
            return None
        level = next(slope for slope in model.slopes if isinstance(slope, Level) and slope.code in raw)
        (own, mean), (others, base) = raw[level.code], raw[level.variable.levels.baseline]
        return level, (own, others), mean - base


def by_group(frame: pl.DataFrame, ids: Sequence[int], most: int | None = None) -> defaultdict[int, list[Record]]:
    """The first `most` records of each of these groups, in the frame's order."""
    wanted = frame.filter(pl.col("group_id").is_in(ids))
    if most is not None:
        wanted = wanted.filter(pl.int_range(pl.len()).over("group_id") < most)
    records = defaultdict(list)
    for record in wanted.iter_rows(named=True):
        records[record["group_id"]].append(record)
    return records


def gather(
    analysis: Analysis, facts: Sequence[Record], sample_rows: int = SAMPLE_ROWS, missed: Sequence[int] = ()
) -> Iterator[Group]:
    """These fitted groups, in this order, read in batches that bound the memory. `missed` rows are `off_forecast`."""
    batch: list[Record] = []
    rows = 0
    for group in facts:
        if batch and (len(batch) == _BATCH_GROUPS or rows + group["n"] > _BATCH_ROWS):
            yield from _batch(analysis, batch, sample_rows, missed)
            batch, rows = [], 0
        batch.append(group)
        rows += group["n"]
    if batch:
        yield from _batch(analysis, batch, sample_rows, missed)


def _batch(analysis: Analysis, facts: list[Record], sample_rows: int, missed: Sequence[int]) -> list[Group]:
    ids, results = [group["group_id"] for group in facts], analysis.results
    detail = analysis.detail(ids)
    marked = detail.rows.with_columns(off_forecast=pl.col("row").is_in(missed))
    rows = _split(marked.drop("row_label", "shown").with_columns(pl.col("acknowledged").is_not_null()), "group_id")
    singled_out = by_group(marked.filter(pl.col("tips_result") | pl.col("off_forecast"), ~pl.col("outlier")), ids)
    curves = _split(detail.curves, "group_id", "x_index")
    coefficients, findings = by_group(results.coefficients, ids), by_group(results.findings, ids)
    predictions = by_group(analysis.dataset.with_plan_labels(results.predictions.filter(among(ids))), ids)
    totals = by_group(results.totals.filter(IS_OF_FORECAST), ids)
    ahead = by_group(forecasts_of(analysis, ids), ids)
    flags = results.flags.filter(pl.col("group_id").is_in(ids))
    located = by_group(analysis.dataset.ledger.locate(flags), ids, _MOST_FLAGS_NAMED)
    model = analysis.dataset.study.model
    predictors = range(len(model.x))
    return [
        Group(
            facts=group,
            coefficients=shown_terms(model, coefficients[key], group["typical_error"], rows[key,]),
            findings=findings[key],
            predictions=predictions[key],
            ahead=ahead[key],
            totals=totals[key],
            recent=_recent(rows[key,], len(ahead[key])) if analysis.dataset.study.model.time else {},
            flags=located[key],
            singled_out=singled_out[key],
            rows=_sample(_weighted(rows[key,], model), located[key] + singled_out[key], sample_rows),
            curves={index: curves[key, index] for index in predictors},
            distinct=_distinct(rows[key,], model),
            raw_levels=_raw_levels(rows[key,], model),
            flag_count=int((rows[key,]["outlier"] | rows[key,]["influential"]).sum()),
        )
        for key, group in zip(ids, facts, strict=True)
    ]


def forecasts_of(analysis: Analysis, ids: Sequence[int] | None = None) -> pl.DataFrame:
    """The `PREDICTIONS` for later periods, in order of time; none unless the report's job is a forecast."""
    results = analysis.results
    if not analysis.dataset.study.model.is_forecast:
        return results.predictions.clear()
    points = results.predictions if ids is None else results.predictions.filter(pl.col("group_id").is_in(ids))
    points = points.join(results.groups.select("group_id", "time_max"), "group_id", maintain_order="left")
    is_wanted = (pl.col("point_source") == "horizon") | (not analysis.dataset.study.config.predict.horizon)
    later = points.filter(
        is_wanted, pl.col("time_value") > pl.col("time_max"), pl.col("reported_estimate").is_not_null()
    )
    return later.drop("time_max").sort("time_value", maintain_order=True)


def periods_shown(ahead: int) -> int:
    """Of the past, beside a forecast of so many."""
    return max(_PAST_PER_PERIOD_AHEAD * ahead, _FEWEST_PAST)


def _distinct(rows: Arrays, model: Model) -> dict[str, Floats]:
    found = {}
    for variable in (*model.x, *model.controls):
        values = rows[variable.column]
        found[variable.column] = np.unique(values if variable.is_category else [values.min(), values.max()])
    return found


def _raw_levels(rows: Arrays, model: Model) -> dict[float, tuple[int, float]]:
    if not model.x[0].is_category:
        return {}
    codes, places, counts = np.unique(rows[model.x[0].column], return_inverse=True, return_counts=True)
    weights = rows[model.weights.column] if model.weights else np.ones(places.size)
    means = np.bincount(places, weights * model.response.on_scale(rows["y_value"])) / np.bincount(places, weights)
    return {code: (int(count), float(mean)) for code, count, mean in zip(codes, counts, means, strict=True)}


def _recent(rows: Arrays, ahead: int) -> Arrays:
    time = rows["time_value"]
    first = np.searchsorted(time, np.unique(time)[-periods_shown(ahead) :][0])
    stride = max(1, (time.size - first) // (2 * SAMPLE_ROWS))
    return {name: rows[name][first:][::-stride][::-1] for name in ("time_value", "y_value", "row")}


def _split(frame: pl.DataFrame, *keys: str) -> dict[tuple[int, ...], Arrays]:
    """NumPy columns for each key, in the frame's order. A null number is NaN."""
    frame = frame.sort(keys, maintain_order=True).with_columns(pl.col(pl.Boolean).fill_null(False))
    columns = {column.name: column.to_numpy() for column in frame}
    parts, start = {}, 0
    for *key, count in frame.group_by(keys, maintain_order=True).len().iter_rows():
        parts[tuple(key)] = {name: values[start : start + count] for name, values in columns.items()}
        start += count
    return parts


def _weighted(rows: Arrays, model: Model) -> Arrays:
    """Each residual is scaled to a row of mean weight, as R's diagnostic plots do, and its `weight` is given."""
    if not model.weights:
        return rows
    weight = rows[model.weights.column] / rows[model.weights.column].mean()
    return rows | {"weight": weight, "residual": rows["residual"] * np.sqrt(weight)}


def _sample(rows: Arrays, named: list[Record], most: int) -> Arrays:
    """A random sample, plus the flagged rows and the ends of each range. The same rows give the same sample."""
    count = rows["row"].size
    flagged = rows["outlier"] | rows["influential"]
    ranks = np.empty(count)
    ranks[np.argsort(rows["residual"])] = np.arange(count)
    if count > most:
        chance = np.random.default_rng(0)
        kept = np.isin(rows["row"], [flag["row"] for flag in named])
        kept[chance.choice(count, most, replace=False)] = True
        kept[chance.permutation(np.flatnonzero(flagged))[:MOST_FLAGS_DRAWN]] = True
        for values in rows.values():
            kept[[values.argmin(), values.argmax()]] = True
        rows, ranks = {name: values[kept] for name, values in rows.items()}, ranks[kept]
    return {**rows, "normal_quantile": ndtri((ranks + 0.5) / count)}
