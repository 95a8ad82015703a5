"""The model at new points: requested predictions, forecasts, and the curves that charts draw."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Influence
from fitsheet.fit.design import in_y_units
from fitsheet.fit.extrapolation import KINDS, impossible_message, impossible_values, measure_reach, risk_message
from fitsheet.fit.intervals import Uncertainty
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Floats, combine, project
from fitsheet.tables.arrays import Columns, choose, frame
from fitsheet.tables.schemas import POINTS, x_column

_CELLS_AT_ONCE = 400_000
_CURVE_POINTS = 32


def wanted_points(uncertainty: Uncertainty, points: pl.DataFrame) -> pl.DataFrame:
    """This batch's `POINTS` and its forecast periods, with `owner` and `place` to index (G, M) arrays."""
    batch, calendar = uncertainty.fit.batch, uncertainty.calendar
    config, k = batch.study.config, batch.x.shape[1]
    owners = pl.DataFrame({"group_id": pl.Series(batch.group_ids, dtype=pl.UInt32), "owner": np.arange(len(batch))})
    wanted = points.join(owners, on="group_id")
    if calendar is not None and (horizon := config.predict.horizon):
        steps = np.arange(1, horizon + 1)
        given = np.zeros(len(batch), dtype=np.int64)
        np.maximum.at(given, wanted["owner"].to_numpy(), wanted["point_number"].to_numpy())
        times = calendar.ahead(steps).ravel()
        ahead = owners[np.repeat(np.arange(len(batch)), horizon)].with_columns(
            *(pl.Series(name, times) for name in (*map(x_column, range(k)), "time_value")),
            point_number=(given[:, None] + steps).ravel(),
            point_source=pl.lit("horizon"),
        )
        wanted = pl.concat([wanted, ahead], how="diagonal")
    return wanted.sort("owner", "point_number").with_columns(place=pl.int_range(pl.len()).over("owner"))


def _times(uncertainty: Uncertainty, x: Floats, given: Floats) -> Floats | None:
    """The time of each point: its x if that is the time, else as given, else the next period."""
    model, calendar = uncertainty.fit.design.model, uncertainty.calendar
    if calendar is None:
        return None
    if model.time in model.x:
        return x[:, model.x.index(model.time)]
    return np.where(np.isnan(given), calendar.ahead(np.array([1])), given)


def _predict(uncertainty: Uncertainty, points: pl.DataFrame, words: Vocabulary) -> pl.DataFrame:
    fit = uncertainty.fit
    batch, model, k = fit.batch, fit.design.model, fit.batch.x.shape[1]
    owner, place = points["owner"].to_numpy(), points["place"].to_numpy()
    place = place - place.min()
    x = np.repeat(batch.x[:, :, :1], place.max() + 1, axis=2)
    x[owner, :, place] = points.select(map(x_column, range(k))).to_numpy()
    given = np.full(x[:, 0].shape, np.nan)
    given[owner, place] = points["time_value"].to_numpy()
    time = _times(uncertainty, x, given)
    located = fit.locate(fit.design.centred(x, time))
    line, leverage = fit.line(located), (located**2).sum(axis=1)
    unit = (fit.sigma * uncertainty.cutoff(fit.solution.df))[:, None]
    confidence, prediction = unit * np.sqrt(leverage), unit * np.sqrt(1 + leverage)
    below, above = uncertainty.new_row(located, x, time)
    offsets = {"ci_low": -confidence, "ci_high": confidence, "pi_low": -prediction, "pi_high": prediction}
    offsets |= {"fitted": np.zeros_like(line), "reported_low": -below, "reported_high": above}
    reach = measure_reach(fit, located, x, time, ~np.isnan(given))
    known = np.where(reach.column < 0, np.nan, line)
    values = {name: in_y_units(known + offset, model)[owner, place] for name, offset in offsets.items()}
    impossible = impossible_values(fit, in_y_units(known, model))[owner, place]
    kind = reach.kind[owner, place]

    messages: list[str | None] = [None] * len(kind)
    risky = np.flatnonzero(kind)
    facts = (
        a[owner[risky], place[risky]].tolist() for a in (reach.kind, reach.column, reach.beyond, reach.low, reach.high)
    )
    said: dict[tuple[float, ...], str] = {}
    for index, fact in zip(risky.tolist(), zip(*facts, strict=True), strict=True):
        messages[index] = said.get(fact) or said.setdefault(fact, risk_message(words, *fact))
    for index in np.flatnonzero(impossible).tolist():
        messages[index] = f"{messages[index] or ''} {impossible_message(words, values['fitted'][index])}".strip()

    columns: Columns = {
        **values,
        "leverage": leverage[owner, place],
        "extrapolation": choose(KINDS, kind),
        "distance_outside": np.where(reach.column >= 0, np.abs(reach.beyond), np.nan)[owner, place],
        "impossible": impossible,
        "risk_message": pl.Series(messages, dtype=pl.String),
    }
    if time is not None and (model.trend or model.season or model.time in model.x):
        columns["time_value"] = time[owner, place]
    return points.select(POINTS.schema(k).names()).with_columns(frame(columns))


def predict(uncertainty: Uncertainty, points: pl.DataFrame, words: Vocabulary) -> Iterator[pl.DataFrame]:
    """`PREDICTIONS` for `wanted_points`, in pieces of bounded size."""
    groups, terms = uncertainty.fit.estimates.shape
    width = max(1, _CELLS_AT_ONCE // (groups * terms))
    for _, piece in points.group_by(pl.col("place") // width, maintain_order=True):
        yield _predict(uncertainty, piece, words)


def _own_terms(uncertainty: Uncertainty, index: int) -> Floats:
    """(1, p, 1): one for the terms made of this predictor, and for the intercept."""
    terms = uncertainty.fit.design.terms
    return np.array([term.x_index == index or term.kind == "intercept" for term in terms], dtype=np.float64)[
        None, :, None
    ]


def _held_at_means(uncertainty: Uncertainty, x: Floats, index: int) -> Floats:
    """Points in the basis where one predictor takes these (G, M) values and every other term its mean."""
    fit = uncertainty.fit
    batch, own = fit.batch, _own_terms(uncertainty, index)
    everywhere = np.repeat(batch.x[:, :, :1], x.shape[1], axis=2)
    everywhere[:, index] = x
    time = None if batch.time is None else np.repeat(batch.time[:, :1], x.shape[1], axis=1)
    means = combine(project(fit.solution.basis, batch.weight) / batch.n[:, None], fit.centred_design)
    return fit.locate(fit.design.centred(everywhere, time) * own + means[:, :, None] * (1 - own))


def partial_responses(uncertainty: Uncertainty) -> dict[str, Floats]:
    """(G, N) per predictor: y as it would be with the other terms at their means."""
    fit = uncertainty.fit
    lines = (fit.line(_held_at_means(uncertainty, fit.batch.x[:, j], j)) for j in range(fit.batch.x.shape[1]))
    return {f"partial_{j}": in_y_units(line + fit.solution.residual, fit.design.model) for j, line in enumerate(lines)}


def curves(uncertainty: Uncertainty, influence: Influence, points: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`CURVES`, one piece per predictor, over the data and the `wanted_points`."""
    fit = uncertainty.fit
    batch, model = fit.batch, fit.design.model
    for index, name in enumerate(model.x):
        low, high = (bound[:, index].copy() for bound in batch.x_range)
        np.minimum.at(low, points["owner"].to_numpy(), points[x_column(index)].to_numpy())
        np.maximum.at(high, points["owner"].to_numpy(), points[x_column(index)].to_numpy())
        grid = (np.geomspace if name in model.log else np.linspace)(low, high, _CURVE_POINTS, axis=1)
        located = _held_at_means(uncertainty, grid, index)
        x = np.repeat((project(batch.x, batch.weight) / batch.n[:, None])[:, :, None], _CURVE_POINTS, axis=2)
        x[:, index] = grid
        line = fit.line(located)
        below, above = uncertainty.new_row(located, x, _times(uncertainty, x, np.full(grid.shape, np.nan)))
        band = np.minimum(uncertainty.band(located), np.minimum(below, above))
        offsets = {"band_low": -band, "band_high": band, "reported_low": -below, "reported_high": above}
        offsets |= {"fitted": np.zeros_like(line), "fitted_without_influential": combine(influence.change, located)}
        yield frame(
            {
                "group_id": np.repeat(batch.group_ids, _CURVE_POINTS),
                "x_index": np.full(grid.size, index),
                "x_value": grid.ravel(),
                **{column: in_y_units(line + offset, model).ravel() for column, offset in offsets.items()},
            }
        )
