"""The difference that changed inputs would make to the sum or mean of y, over the plan or else over the rows used."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.sample import history
from fitsheet.fit.totals.plan import Plan
from fitsheet.fit.totals.traces import borrowed_shocks, tables_of_sum
from fitsheet.model import Points, Variable
from fitsheet.model.scenario import Change, counts_from_zero
from fitsheet.stats.algebra import Flags, Floats, combine, dot, project
from fitsheet.tables.arrays import Columns
from fitsheet.tables.dataset import Study


def scenario_tables(uncertainty: Uncertainty, plan: Plan | None, study: Study) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each scenario; each of its changes alone, if it has several; and what each of several x contributes."""
    if not (study.scenarios or study.contributors):
        return
    base, fit = _base(uncertainty, plan, study.is_averaged), uncertainty.fit
    inputs = {variable.name: variable for variable in fit.model.inputs}

    def changed(*changes: Change) -> dict[Variable, Floats]:
        return {inputs[one.name]: one.applied(base.values[inputs[one.name].column]) for one in changes}

    for scenario in study.scenarios:
        yield from base.tables("scenario", scenario.name, changed(*scenario.changes))
        for change in scenario.changes if len(scenario.changes) > 1 else ():
            yield from base.tables("scenario_part", scenario.part_name(change), changed(change))
    for x in study.contributors:
        least = 0.0 if counts_from_zero(x) else fit.batch.range_of(x)[0][:, None]
        yield from base.tables(
            "contribution", x.name, {x: np.broadcast_to(least, base.values[x.column].shape)}, sign=-1
        )


@dataclass(frozen=True)
class _Base:
    uncertainty: Uncertainty
    plan: Plan | None
    values: Points
    """What a change applies to. Beside the rows used, it has those that only give them their lags."""
    centred: Floats
    y: Floats
    """(G, M): actual, or expected for a plan; zero for padding."""
    real: Flags
    extent: Columns
    is_averaged: bool

    def tables(
        self, kind: str, name: str, changed: dict[Variable, Floats], sign: int = 1
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        """A `sign` of -1 gives what the base has over the changed rows."""
        uncertainty, fit = self.uncertainty, self.uncertainty.fit
        values = self.values | {variable.column: new for variable, new in changed.items()}
        centred = self.plan.centred(values) if self.plan else _rows_used(uncertainty, values)
        moves = np.where(self.real[:, None], centred - self.centred, 0)
        located, total = fit.locate(moves), self.y.sum(axis=1)
        effects = combine(fit.solution.coordinates + uncertainty.change, located)
        if fit.model.response.is_logged:
            # The interval is for the log of the ratio of the sums, which for one elasticity gives back its own.
            new = self.y * np.exp(effects)
            ratio = new.sum(axis=1) / total
            vector = project(located, new) / new.sum(axis=1, keepdims=True)
            if self.plan:  # Its y is an estimate too.
                vector += project(fit.locate(self.centred), new - self.y) / new.sum(axis=1, keepdims=True)
            reach = self._reach(vector)
            sums = total * (ratio * np.exp([np.zeros_like(reach), -reach, reach]) - 1)
        else:
            vector = located.sum(axis=2)
            reach = self._reach(vector)
            sums = effects.sum(axis=1) + np.array([np.zeros_like(reach), -reach, reach])
        parts = self.real.sum(axis=1) if self.is_averaged else 1
        estimate, *ends = sign * np.where(self._is_unknown(moves), np.nan, sums / parts) + 0.0
        totals = self.extent | {
            "reported_estimate": estimate,
            "reported_low": np.min(ends, axis=0),
            "reported_high": np.max(ends, axis=0),
            "base": total / parts,
            "rows_outside": self._rows_outside(changed),
        }
        (x, to), *others = changed.items()
        if not (others or x.is_category):
            totals["input_sum"] = sign * dot(self._used(to - self.values[x.column]), self.real.astype(np.float64))
        shared = borrowed_shocks(uncertainty, vector, reach)
        yield from tables_of_sum(fit, kind, name, self.real[:, 0], totals, self._errors(vector), shared)

    def _reach(self, vector: Floats) -> Floats:
        return np.where(vector.any(axis=1), self.uncertainty.margin(vector[:, :, None]).half_width[:, 0], 0)

    def _is_unknown(self, moves: Floats) -> Flags:
        """(G,): it moves a column whose effect the group's rows could not tell."""
        fit = self.uncertainty.fit
        is_untold = ~fit.active[:, : moves.shape[1]]
        is_untold[:, fit.model.places_of_kind("parameter")] = False
        return np.asarray((is_untold & moves.any(axis=2)).any(axis=1))

    def _used(self, values: Floats) -> Floats:
        places = self.uncertainty.fit.batch.places
        return values if self.plan or places is None else np.take_along_axis(values, places, 1)

    def _rows_outside(self, changed: dict[Variable, Floats]) -> Floats:
        is_outside = np.zeros_like(self.real)
        for variable, values in changed.items():
            if not variable.is_category:
                low, high = self.uncertainty.fit.batch.range_of(variable)
                is_outside |= (self._used(values) < low[:, None]) | (self._used(values) > high[:, None])
        return dot(is_outside.astype(np.float64), self.real.astype(np.float64))

    def _errors(self, vector: Floats) -> Floats:
        """(G, N): each fitted row's part in the error of this function of the coordinates."""
        solution, refit = self.uncertainty.fit.solution, self.uncertainty.refit
        if refit:
            solution, vector = refit.whitened.fit.solution, project(refit.whitened.to_plain.mT, vector)
        return combine(vector, solution.basis) * solution.residual


def _base(uncertainty: Uncertainty, plan: Plan | None, is_averaged: bool) -> _Base:
    if plan:
        expected = plan.running_sum(plan.real).expected
        return _Base(uncertainty, plan, plan.at, plan.centred(plan.at), expected, plan.real, plan.extent(), is_averaged)
    batch, calendar = uncertainty.fit.batch, uncertainty.calendar
    extent: Columns = {"rows": batch.n}
    if calendar:
        extent |= {"time_min": calendar.time[:, 0], "time_max": calendar.time[:, -1], "periods": calendar.periods}
    values = (batch.whole or batch).values
    centred = _rows_used(uncertainty, values)
    return _Base(uncertainty, None, values, centred, batch.y * batch.mask, batch.real, extent, is_averaged)


def _rows_used(uncertainty: Uncertainty, values: Points) -> Floats:
    """(G, p, N): their design, were the values of all rows these."""
    fit, batch = uncertainty.fit, uncertainty.fit.batch
    if batch.whole and batch.places is not None:
        values = values | history(fit.model, values, batch.whole.mask)
        values = {name: np.take_along_axis(array, batch.places, 1) for name, array in values.items()}
    return fit.design.centred(values)
