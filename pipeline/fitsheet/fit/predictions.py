"""The model at new points: requested predictions and forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fitsheet.fit.ahead import Forecasts, look_ahead, silent_periods
from fitsheet.fit.extrapolation import KINDS, NONE, UNSEEN_SEASON, Reach, impossible_values, measure_reach
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.plan_history import centred_with_history, history_of_points
from fitsheet.fit.prediction_interval import PredictionInterval
from fitsheet.model import Points
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar
from fitsheet.tables.arrays import Columns, choose, frame
from fitsheet.tables.dataset import Study
from fitsheet.tables.evidence import EvidenceLog, Risk

_CELLS_AT_ONCE = 400_000  # Bounds the memory, however many points there are.


@dataclass(frozen=True)
class Wanted:
    points: pl.DataFrame
    """A batch's `POINTS` and its horizon, with `owner` and `place` to index (G, M) arrays."""
    forecasts: Forecasts | None
    history: Points
    """The lags and stocks of a plan that follows on from the data."""


def wanted_points(
    fit: LeastSquares, calendar: Calendar | None, points: pl.DataFrame, study: Study, horizon: int, latest: float
) -> Wanted:
    """The points and so many periods ahead. `latest` is the last time of any series."""
    batch, model = fit.batch, fit.model
    silent = silent_periods(calendar, study, latest) if calendar else np.zeros(len(batch), dtype=np.int64)
    owners = pl.DataFrame({"group_id": pl.Series(batch.group_ids, dtype=pl.UInt32), "owner": np.arange(len(batch))})
    wanted = points.join(owners, on="group_id").with_columns(step=pl.lit(None, pl.Int64))
    if calendar and horizon:
        steps = np.arange(1, horizon + 1)
        given = np.zeros(len(batch), dtype=np.int64)
        np.maximum.at(given, wanted["owner"].to_numpy(), wanted["point_number"].to_numpy())
        times = calendar.ahead(silent[:, None] + steps).ravel()
        ahead = owners[np.repeat(np.arange(len(batch)), horizon)].with_columns(
            *(pl.Series(variable.column, times) for variable in model.measures if variable.is_time),
            point_number=(given[:, None] + steps).ravel(),
            point_source=pl.lit("horizon"),
            step=np.tile(steps, len(batch)),
        )
        wanted = pl.concat([wanted, ahead], how="diagonal")
    wanted = wanted.sort("owner", "point_number").with_columns(place=pl.int_range(pl.len()).over("owner"))
    history = history_of_points(fit, calendar, wanted) if calendar and model.has_memory and wanted.height else {}
    forecasts = look_ahead(fit, calendar, wanted, history, silent, study) if calendar else None
    return Wanted(wanted.drop("step"), forecasts, history)


def with_times(uncertainty: Uncertainty, at: Points, given: Floats | float = np.nan) -> Points:
    """The points with their times: the x that is the time, else as given, else the next period."""
    model, calendar = uncertainty.fit.model, uncertainty.calendar
    if not (model.time and calendar):
        return at
    if model.time_as_x:
        given = at[model.time_as_x.column]
    time = np.where(np.isnan(given), calendar.ahead(np.array([1])), given)
    time = np.broadcast_to(time, at[model.x[0].column].shape)
    return at | {variable.column: time for variable in model.measures if variable.is_time}


def predict(uncertainty: Uncertainty, wanted: Wanted, gap_size: float, log: EvidenceLog) -> Iterator[pl.DataFrame]:
    """`PREDICTIONS` for `wanted_points`, with `evidence` in place of the message, in pieces of bounded size."""
    groups, terms = uncertainty.fit.estimates.shape
    width = max(1, _CELLS_AT_ONCE // (groups * terms))
    for _, piece in wanted.points.group_by(pl.col("place") // width, maintain_order=True):
        yield _predict(uncertainty, replace(wanted, points=piece), gap_size, log)


def _predict(uncertainty: Uncertainty, wanted: Wanted, gap_size: float, log: EvidenceLog) -> pl.DataFrame:
    fit, points = uncertainty.fit, wanted.points
    batch, model, in_units = fit.batch, fit.model, fit.model.response.in_units
    place = points["place"].to_numpy()
    cells = points["owner"].to_numpy(), place - place.min()

    # A group with fewer points than the others is padded with its first row.
    first_rows = batch.at(np.zeros((len(batch), cells[1].max() + 1), dtype=np.int64))
    at = {x.column: first_rows[x.column] for x in model.inputs}
    for x in model.inputs:
        at[x.column][cells] = points[x.column].to_numpy()
    given = np.full(first_rows[model.response.column].shape, np.nan)
    given[cells] = points["time_value"].to_numpy()
    at = with_times(uncertainty, at, given)

    history = {name: values[:, place.min() : place.max() + 1] for name, values in wanted.history.items()}
    located = fit.locate(centred_with_history(fit, at, history))
    is_planned = np.zeros(given.shape, dtype=np.bool_)
    is_planned[cells] = (points["point_source"] == "path").to_numpy()
    reach = measure_reach(fit, at, ~np.isnan(given), gap_size, is_planned)
    line, reported = (np.where(reach.is_unseen, np.nan, one.line(located, at)) for one in (fit, uncertainty))
    leverage = (located**2).sum(axis=1)
    own = fit.own_variance(at)
    absorbed = fit.design.absorption.variance_at(at) if fit.design.absorption else 0
    unit = (fit.sigma * uncertainty.cutoff(fit.solution.df))[:, None]
    confidence, prediction = unit * np.sqrt(leverage + absorbed), unit * np.sqrt(leverage + own)
    span = PredictionInterval(uncertainty, located, at).span(reported, line)
    is_forecast = np.zeros(line.shape, dtype=np.bool_)
    if forecasts := wanted.forecasts:
        piece, outlook = slice(place.min(), place.max() + 1), forecasts.outlook
        is_forecast[forecasts.groups] = forecasts.is_forecast[:, piece] & ~reach.is_unseen[forecasts.groups]
        made = np.stack([outlook.estimate[:, piece], outlook.low[:, piece], outlook.high[:, piece]])
        span[:, is_forecast] = made[:, is_forecast[forecasts.groups]]
    # A series that has never touched zero and heads through it may really cross, so its floor is pointed out.
    bounds = uncertainty.lessons.bounds
    heads_through = (span[0] == bounds.floor) & (batch.range_of(model.response)[0][:, None] > bounds.floor)
    unbounded = np.where(is_forecast & ~heads_through, span[0], in_units(reported))
    impossible = impossible_values(fit, unbounded, bounds.ceiling)
    wide = {
        "fitted": in_units(line),
        "ci_low": in_units(line - confidence),
        "ci_high": in_units(line + confidence),
        "pi_low": in_units(line - prediction),
        "pi_high": in_units(line + prediction),
        "reported_estimate": span[0],
        "reported_low": span[1],
        "reported_high": span[2],
        "leverage": leverage,
        "distance_outside": np.where(reach.is_unseen, np.nan, np.abs(reach.beyond)),
        "impossible": impossible,
        "is_forecast": is_forecast,
    }
    if model.time and (model.follows_time or model.season):
        wide["time_value"] = at[model.time.column]
    columns: Columns = {name: values[cells] for name, values in wide.items()}
    columns["extrapolation"] = choose(KINDS, reach.kind[cells])
    columns["evidence"] = _log_risks(reach, cells, impossible[cells], unbounded[cells] < 0, log)
    return points.drop("owner", "place").with_columns(frame(columns))


def _log_risks(reach: Reach, cells: tuple[Ints, Ints], impossible: Flags, is_negative: Flags, log: EvidenceLog) -> Ints:
    facts = [values[cells] for values in (reach.kind, reach.furthest, reach.beyond, reach.low, reach.high)]
    kind, furthest, beyond, low, high = facts

    def risk(point: int) -> Risk:
        variable = None if furthest[point] == UNSEEN_SEASON else reach.variables[furthest[point]]
        found = Risk(KINDS[kind[point]], variable, beyond[point], low[point], high[point], None)
        return found._replace(impossibly="low" if is_negative[point] else "high") if impossible[point] else found

    places = np.zeros(len(kind), dtype=np.int64)
    risky = np.flatnonzero((kind != NONE) | impossible)
    places[risky] = log.add_each(risky, risk, alike=[*facts, impossible, is_negative])
    return places
