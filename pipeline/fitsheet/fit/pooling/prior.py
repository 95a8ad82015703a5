"""Learns what the groups' lines have in common, and says when they cannot be pooled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.errors import DataError
from fitsheet.fit import part_of
from fitsheet.fit.design import Design
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling.common_shocks import shared_in_time
from fitsheet.model import Level, Model
from fitsheet.model.configured import MOST_LEVELS_LISTED
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.factoring import invert_upper
from fitsheet.stats.shrinkage import Regressions, learn_population, with_common_error
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import Study, by_column
from fitsheet.tables.line_prior import CommonUnits, LinePrior, column_keys

FEWEST_LENDERS = 3  # Two lines cannot show how far lines differ.
FEWEST_OTHER_REPORTS = 3  # The usual threshold rule for publishing an average.
MOST_COLUMNS = 40  # The work grows with their fourth power.
_WILD = 1e6  # Times the usual spread. A group with such a value would leave the sums no digits for the others.


def is_finite(fit: LeastSquares) -> Flags:
    """(G,): it can borrow a line. Only values too large to compute with prevent that."""
    return np.asarray(np.isfinite(fit.centred_design).all(axis=(1, 2)) & np.isfinite(fit.solution.tss))


def model_obstacle(model: Model) -> str | None:
    if model.absorbed:
        name = model.absorbed[0].name
        return f"cannot hold {name!r} fixed, as it has over {MOST_LEVELS_LISTED} levels; remove one of the two"
    if (columns := len(model.coefficients)) > MOST_COLUMNS:
        return f"takes up to {MOST_COLUMNS} coefficients, and this model has {columns}; use fewer terms or levels"
    return None


def obstacle(attempts: Sequence[LeastSquares], study: Study, labels: pl.DataFrame) -> str | None:
    """Why these data cannot be pooled, and the fix. The config's own conflicts are found before."""
    if found := model_obstacle(study.model):
        return found
    lenders, tried = _lenders(attempts), sum(len(fit.batch) for fit in attempts)
    sample = f" in a sample of {tried} groups" if tried < (labels["n"] > 0).sum() else ""
    if len(lenders) < FEWEST_LENDERS:
        return (
            f"needs {FEWEST_LENDERS} groups that each have a line of their own and some scatter about it, and found "
            f"{len(lenders)}{sample}; remove `pool`, or choose `by` columns that give more such groups"
        )
    if split_by := study.config.report.split_by:
        reports = labels.filter(among(lenders))[by_column(study.by.index(split_by))].n_unique()
        if reports <= FEWEST_OTHER_REPORTS:
            return (
                f"would let the reader of one split report work out another's slopes: it needs fitted groups under "
                f"{FEWEST_OTHER_REPORTS + 1} values of {split_by!r}, and found {reports}{sample}; remove `pool` "
                "or `report.split_by`"
            )
    return None


def required_prior(attempts: Sequence[LeastSquares], study: Study, labels: pl.DataFrame) -> LinePrior | None:
    """None unless the config pools. Raises `DataError` if the data do not allow it."""
    if not study.config.model.pool:
        return None
    if found := obstacle(attempts, study, labels):
        raise DataError(f"`model.pool` {found}.")
    if prior := learn_prior(attempts, study):
        return prior
    raise DataError("`model.pool` found the groups' values too far apart to compare; remove `pool`, or set `log`.")


def learn_prior(attempts: Sequence[LeastSquares], study: Study) -> LinePrior | None:
    """From all their groups, down to those of one row. None if too few of them can lend a line."""
    if len(_lenders(attempts)) < FEWEST_LENDERS:
        return None
    fits = [fit for attempt in attempts if (fit := part_of(attempt, is_finite(attempt)))]
    model, units = fits[0].model, _common_units(fits)
    linked = _linked_columns(model)
    parts = [in_common_units(fit, units, linked) for fit in fits]
    stacked = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("design", "observed", "rank", "rss", "df")
    }
    sizes = np.column_stack([np.abs(stacked["design"]).max(axis=(1, 2)), np.abs(stacked["observed"]).max(axis=1)])
    is_tame = sizes.max(axis=1) < _WILD
    regressions = Regressions(**{name: values[is_tame] for name, values in stacked.items()}, linked=linked)
    if np.count_nonzero(regressions.rss) < FEWEST_LENDERS:
        return None
    population, shared = learn_population(regressions), np.zeros(len(model.coefficients))
    if model.time:
        shared, widening = shared_in_time(attempts, study)
        population = with_common_error(population, regressions, shared * widening, has_level=model.has_intercept)
    return LinePrior(column_keys(model), linked, units, population, shared)


def in_common_units(fit: LeastSquares, units: CommonUnits, linked: Ints) -> Regressions:
    solution, root_weight = fit.solution, np.sqrt(fit.design.mean_weight / units.weight)
    observed = solution.coordinates + (fit.level - units.y_centre)[:, None] * fit.centred_design[:, :, 0]
    rank = fit.active[:, : observed.shape[1]].sum(axis=1)
    return Regressions(
        design=root_weight[:, None, None] * fit.centred_design @ to_own_units(fit.design, units),
        observed=root_weight[:, None] * observed / units.y_scale,
        rank=rank,
        rss=solution.rss * (root_weight / units.y_scale) ** 2,
        df=fit.batch.n - rank,
        linked=linked,
    )


def to_own_units(design: Design, units: CommonUnits) -> Floats:
    """(G, p, p): turns coefficients of the common columns into those of each group's centred ones."""
    unscaled = np.diag(1 / units.scales)
    unscaled[0] -= units.centres / units.scales
    return _from_origins(design, units.origins) @ unscaled


def _from_origins(design: Design, origins: Sequence[float]) -> Floats:
    """The same, for columns measured from these origins. With an intercept, row 0 holds each group's means of them."""
    shifted = [own - common for own, common in zip(design.origins, origins, strict=True)]
    return invert_upper(replace(design, origins=shifted).to_raw)


def _lenders(attempts: Sequence[LeastSquares]) -> list[int]:
    return [key for fit in attempts for key in fit.batch.group_ids[fit.usable & ~fit.solution.exact].tolist()]


def _linked_columns(model: Model) -> Ints:
    if not model.has_intercept:
        return np.arange(0)
    return np.arange(1, model.places[len(model.questions) - 1].stop)


def _common_units(fits: Sequence[LeastSquares]) -> CommonUnits:
    """Medians over the groups, so that one wild value does not set them."""
    model = fits[0].model
    of_terms = zip(*(fit.design.origins for fit in fits), strict=True)
    origins = tuple(float(np.median(np.concatenate(own))) for own in of_terms)
    is_amount = np.array([one.kind != "intercept" and not isinstance(one, Level) for one in model.coefficients])
    means = np.concatenate([_from_origins(fit.design, origins)[:, 0] for fit in fits])
    centres = np.where(is_amount & model.has_intercept, np.median(means, axis=0), 0)
    spreads = np.concatenate([fit.design.lengths / np.sqrt(fit.batch.n)[:, None] for fit in fits])
    pairs = zip(spreads.T, (means - centres).T, strict=True)
    scales = [_usual_size(within) or _usual_size(between) or 1 for within, between in pairs]

    levels = np.concatenate([fit.level for fit in fits])
    y_centre = float(np.median(levels))
    y_spreads = np.concatenate([np.sqrt(fit.solution.tss / fit.batch.n) for fit in fits])
    y_scale = max(_usual_size(y_spreads), _usual_size(levels - y_centre))
    weight = _usual_size(np.concatenate([fit.design.mean_weight for fit in fits]))
    return CommonUnits(origins, centres, np.where(is_amount, scales, 1.0), y_centre, y_scale, weight)


def _usual_size(values: Floats) -> float:
    """Of those that are not zero; zero if all are."""
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 0.0
