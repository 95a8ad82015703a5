"""The sample, fitted just as it would be if the config named some spare labels. Its groups lie end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fitsheet.fit import calendar_of
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.spread import driver_values, fit_spread
from fitsheet.fit.trial import Trial
from fitsheet.model import Levels
from fitsheet.stats.algebra import Flags, Floats, Ints, dot, remainder
from fitsheet.tables.dataset import Study
from fitsheet.tables.schemas import x_column
from fitsheet.tables.spare import SpareLabel

_PLACE = "place_in_sample"
_ONLY_ROUNDING = 1e-12  # Of a column's squared length.


@dataclass(frozen=True, eq=False)
class SampleFit:
    """G counts the groups whose residuals can be judged, and N their rows."""

    rows: pl.DataFrame
    study: Study
    """Both as given, without the labels."""
    trial: Trial

    @cached_property
    def group_ids(self) -> Ints:
        return self._of_groups([fit.batch.group_ids for fit in self.trial.fits])

    @cached_property
    def n(self) -> Ints:
        return self._of_groups([fit.batch.n for fit in self.trial.fits])

    @cached_property
    def df(self) -> Ints:
        return self._of_groups([fit.solution.df for fit in self.trial.fits])

    @cached_property
    def rss(self) -> Floats:
        return self._of_groups([fit.solution.rss for fit in self.trial.fits])

    @cached_property
    def plain_slopes(self) -> Floats:
        """(G, k), by least squares."""
        return self._of_groups([fit.solution.slopes for fit in self.trial.fits])

    @cached_property
    def reported(self) -> tuple[Floats, Floats]:
        """(G, k) each: the slopes that a report would lead with, and half the width of their intervals."""
        slopes, margins = zip(*map(self._reported, self.trial.fits), strict=True)
        return self._of_groups(slopes), self._of_groups(margins)

    @cached_property
    def curve_gain(self) -> Floats:
        """How much of the `rss` a square and a logarithm of each x would take away."""
        return self._of_groups([_curve_gain(fit) for fit in self.trial.fits])

    @cached_property
    def group(self) -> Ints:
        """(N,): each row's place among the groups."""
        return np.repeat(np.arange(len(self.n)), self.n)

    @cached_property
    def places(self) -> Ints:
        """(N,): each row's place in the sample."""
        return self._of_rows([fit.batch.rows[_PLACE].to_numpy()[fit.batch.source] for fit in self.trial.fits])

    @cached_property
    def residual(self) -> Floats:
        return self._of_rows([fit.solution.residual for fit in self.trial.fits])

    @cached_property
    def response(self) -> Floats:
        return self._of_rows([fit.solution.response for fit in self.trial.fits])

    @cached_property
    def x(self) -> Floats:
        """(N, k): what each slope multiplies."""
        return self._of_rows([fit.x.mT for fit in self.trial.fits])

    @cached_property
    def pull(self) -> Floats:
        """(N, k): each row's weight in each slope. It is x with the other terms taken out."""
        return self._of_rows([(fit.solution.to_slopes @ fit.solution.basis).mT for fit in self.trial.fits])

    @cached_property
    def influence(self) -> Floats:
        """(N, k): each row's share of each slope's error."""
        return np.asarray(self.pull * (self.residual * np.sqrt(self.n / self.df)[self.group])[:, None])

    def sums(self, values: Floats) -> Floats:
        """From (N, ...) to (G, ...)."""
        return np.add.reduceat(values, np.cumsum(self.n) - self.n)

    def like(self, other: "SampleFit", values: Floats) -> Floats:
        """The other's (G, ...) values for these groups. NaN where it lacks one."""
        return _looked_up(self.group_ids, other.group_ids, values)

    def rows_like(self, other: "SampleFit", values: Floats) -> Floats:
        """The other's (N, ...) values for these rows. Zero where it lacks one."""
        return np.nan_to_num(_looked_up(self.places, other.places, values))

    def _reported(self, fit: LeastSquares) -> tuple[Floats, Floats]:
        """No outliers are sought, as they have no say in the slopes and next to none in their intervals."""
        solution = fit.solution
        drivers = driver_values(fit.model, fit.batch.values, solution.fitted)
        spread = fit_spread(drivers, solution.residual, fit.batch.mask)
        uncertainty = Uncertainty(fit, left_out_errors(solution), spread, calendar_of(fit, self.trial.study))
        lead = uncertainty.refit.uncertainty if uncertainty.refit else uncertainty
        return lead.fit.solution.slopes, uncertainty.margin(solution.to_slopes.mT).half_width

    def _of_groups(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([each[fit.solution.judged] for each, fit in zip(arrays, self.trial.fits, strict=True)])

    def _of_rows(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        judged = (fit.batch.real & fit.solution.judged[:, None] for fit in self.trial.fits)
        return np.concatenate([each[rows] for each, rows in zip(arrays, judged, strict=True)])


def refit_with(
    rows: pl.DataFrame,
    study: Study,
    controls: Sequence[SpareLabel] = (),
    cluster: SpareLabel | None = None,
    known: Sequence[SpareLabel] = (),
) -> SampleFit | None:
    """On the rows that have these labels and the `known` ones. None if no group can be judged."""
    labels, was = [*controls, *filter(None, [cluster])], study.config.model
    changes: dict[str, object] = {"controls": (*was.controls, *(label.name for label in controls))}
    if cluster:
        changes |= {"cluster": cluster.name, "intervals": "auto"}
    settings = was.model_copy(update=changes)
    changed = replace(
        study,
        config=study.config.model_copy(update={"model": settings}),
        levels=study.levels | {label.name: _levels(label) for label in labels},
    )
    inputs = {name: rows[x_column(index)] for index, name in enumerate(was.inputs)}
    inputs |= {label.name: pl.Series(label.codes, dtype=pl.Float64) for label in labels}
    columns = [inputs[name].alias(x_column(index)) for index, name in enumerate(settings.inputs)]
    is_known: Flags = np.ones(rows.height, np.bool_)
    for label in (*labels, *known):
        is_known &= label.codes >= 0
    trial = Trial(rows.with_columns(columns).with_row_index(_PLACE).filter(is_known), changed)
    return SampleFit(rows, study, trial) if any(fit.solution.judged.any() for fit in trial.fits) else None


def _levels(label: SpareLabel) -> Levels:
    counts = np.bincount(label.codes[label.codes >= 0])
    return Levels(tuple(map(str, range(len(counts)))), tuple(np.flatnonzero(counts).tolist()), int(counts.argmax()))


def _curve_gain(fit: LeastSquares) -> Floats:
    basis, gain = fit.solution.basis, np.zeros(len(fit.batch))
    for x in (fit.batch.values[variable.column] for variable in fit.model.x if not variable.is_category):
        shapes = np.stack([(x - x[:, :1]) ** 2, np.log(np.where(x.min(axis=1, keepdims=True) > 0, x, 1))], axis=1)
        for column in np.moveaxis(fit.solution.trial_columns(shapes), 1, 0):
            new = remainder(basis, column)[0]
            is_new = dot(new, new) > _ONLY_ROUNDING * dot(column, column)
            new = np.where(is_new[:, None], new / np.sqrt(dot(new, new))[:, None], 0)
            basis = np.concatenate([basis, new[:, None]], axis=1)
            gain += dot(new, fit.solution.residual) ** 2
    return gain


def _looked_up(wanted: Ints, keys: Ints, values: Floats) -> Floats:
    table = np.full((max(wanted.max(), keys.max()) + 1, *values.shape[1:]), np.nan)
    table[keys] = values
    return table[wanted]
