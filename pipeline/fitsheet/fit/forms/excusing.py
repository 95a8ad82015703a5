"""Clears the rows that stand out only because the model has the wrong form."""

from dataclasses import dataclass, replace

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, Influence
from fitsheet.config.model import CheckSettings
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.deletion import find_influence
from fitsheet.fit.forms.reforming import reformed
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.sample import prepared
from fitsheet.fit.screening import screen
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats, any_along, dot, project
from fitsheet.tables.dataset import Study

_ON_ITS_OWN = 0.95


@dataclass(frozen=True)
class Excuses:
    """The textbook rules flag what their formulas say, whatever the form."""

    fit: LeastSquares
    better: Model | None
    settings: CheckSettings

    @classmethod
    def of(cls, fit: LeastSquares, study: Study) -> "Excuses":
        choice, better = study.lessons.form, None
        if choice and choice.is_advised:
            better = reformed(study, choice.configured, choice.best).model
        return cls(fit, better, study.config.checks)

    def outliers(self, flagged: Flags) -> Flags:
        """(G, N): those that remain."""
        if self.settings.outlier_rule != "robust":
            return flagged
        return flagged & ~self._explained(any_along(flagged), with_influence=False)

    def influence(self, found: Influence, to_slopes: Floats) -> Influence:
        """Rows move a slope together, so a group's are cleared all at once or not at all."""
        if self.better is None or self.settings.influence_rule != "slope":
            return found
        is_blamed = any_along(found.rows)
        is_blamed &= ~any_along(np.isnan(found.change))  # No form makes up for a slope that the other rows cannot give.
        is_cleared = is_blamed & ~any_along(found.rows & ~self._explained(is_blamed, with_influence=True))
        return replace(
            found,
            rows=found.rows & ~is_cleared[:, None],
            change=np.where(is_cleared[:, None], np.nan, found.change),
            errors_without=np.where(is_cleared[:, None], np.nan, found.errors_without),
            decider=np.where(is_cleared, -1, found.decider),
            misfit=np.where(is_cleared[:, None], project(to_slopes, found.change), 0),
        )

    def _explained(self, groups: Flags, *, with_influence: bool) -> Flags:
        """(G, N): the rows of these groups that the better form does not flag, where it suits the group."""
        batch = self.fit.batch
        if self.better is None or not groups.any():
            return np.zeros_like(batch.real)
        better = solve(prepared((batch.whole or batch).take(groups), self.better), self.better)
        suits = better.usable & (better.solution.judged | better.solution.exact)
        suits &= _mean_error(better) < _mean_error(self.fit)[groups]
        if not suits.any():
            return np.zeros_like(batch.real)
        if not suits.all():
            better = solve(better.batch.take(suits), self.better)
        solution = better.solution
        screening = screen(better, solution.residual, self.settings)
        # A form that bends through a row, with no other near it, has explained nothing.
        flagged = screening.outlier | (solution.leverage > _ON_ITS_OWN)
        if with_influence:
            errors = better.sigma[:, None] * np.sqrt(dot(solution.to_slopes, solution.to_slopes))
            left_out, margins = left_out_errors(solution), CLEAR_OF_NOISE * errors
            flagged = flagged | find_influence(better, screening, left_out, errors, margins, self.settings).rows
        return np.isin(batch.source, better.batch.source[better.batch.real & ~flagged])


def _mean_error(fit: LeastSquares) -> Floats:
    """(G,), in y's own units."""
    errors = np.abs(fit.batch.y - fit.model.response.in_units(fit.solution.fitted))
    return np.asarray(dot(errors, fit.solution.scale) / fit.batch.n)
