"""Fits again with each error's carry-over from the last period taken out (Prais and Winsten, 1954).

Where errors wander, least squares spends its effort on their slow swings, and an honest interval around it says little.
The refit looks at what is new in each period.
"""

from dataclasses import dataclass, replace

import numpy as np

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.persistence import Autocorrelation
from fitsheet.model import Model
from fitsheet.model.terms.bend import Bend
from fitsheet.stats.algebra import Flags, Floats, dot, project, remainder
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.factoring import invert_upper, orthonormalise

STRONG_CARRYOVER = 0.6  # From here the refit has under half the variance of the plain slope on an unrelated x.
_EVIDENCE = 0.01


@dataclass(frozen=True)
class Whitened:
    applies: Flags
    """(G,). The other groups are fitted as they were."""
    fit: LeastSquares
    """Its `solution` is of the whitened rows. The rest is still the plain fit's."""
    to_plain: Floats
    """(G, p, p): turns its coordinates into those of the plain basis."""
    change: Floats
    """(G, p): what it adds to the plain coordinates. The line still passes through the means."""
    rho: Floats

    def in_plain_basis(self, change: Floats) -> Floats:
        """A (G, p) change in its coordinates. Changes tell little of the level, so a refitted line keeps its own."""
        plain = project(self.to_plain, change)
        if self.fit.model.has_intercept:
            plain[self.applies, 0] *= 0  # An unknown change stays NaN.
        return plain

    def row_weights(self, plain: Floats, calendar: Calendar) -> Floats:
        """(G, p, N): what each row's error adds to the reported coordinates, as the `plain` basis does to its own."""
        kept, factor = _transform(self.rho, calendar, self.fit.batch.mask)
        scaled = self.to_plain @ self.fit.solution.basis * factor[:, None]
        weights = scaled - np.roll(scaled * kept[:, None], -1, axis=2)
        if self.fit.model.has_intercept:
            weights[:, 0] = plain[:, 0]
        return np.where(self.applies[:, None, None], weights, plain)


def may_refit(model: Model) -> bool:
    """A trend alone gains nothing by it. A bend or a curve spans all of x's range, which small changes do not show."""
    is_bent = model.degree > 1 or any(isinstance(term, Bend) for term in model.questions)
    is_excluded = model.is_all_time or model.cluster or model.absorbed or is_bent
    return bool(model.time) and model.intervals == "auto" and not is_excluded


def whiten(columns: Floats, rho: Floats, calendar: Calendar, mask: Floats) -> Floats:
    """What is new in each period of these (G, p, N) columns, if errors have this (G,) correlation."""
    kept, factor = _transform(rho, calendar, mask)
    return np.asarray((columns - kept[:, None] * np.roll(columns, 1, axis=2)) * factor[:, None])


def _transform(rho: Floats, calendar: Calendar, mask: Floats) -> tuple[Floats, Floats]:
    """(G, N) each: the share of the row before that is taken off each row, and the factor for what is left."""
    steps = np.where(calendar.regular[:, None], np.maximum(np.diff(calendar.position, axis=1, prepend=0), 1), 1)
    kept = rho[:, None] ** steps
    kept[:, 0] = 0
    return kept, np.sqrt((1 - rho[:, None] ** 2) / (1 - kept**2)) * mask


def calls_for_refit(carryover: Autocorrelation, calendar: Calendar) -> Flags:
    """Repeated periods have no order."""
    persistence = carryover.summary
    is_strong: Flags = (persistence.rho >= STRONG_CARRYOVER) & (persistence.p_value < _EVIDENCE)
    return np.asarray(is_strong & (calendar.repeats == 0))


def whitened(fit: LeastSquares, calendar: Calendar, carryover: Autocorrelation) -> Whitened | None:
    """None if no group calls for it."""
    model, solution, applies = fit.model, fit.solution, calls_for_refit(carryover, calendar)
    if not (may_refit(model) and applies.any()):
        return None
    # The higher case, as too little whitening lets a shared drift pass for an effect.
    rho = np.where(applies, carryover.cases[1].rho, 0)
    columns = np.concatenate([solution.basis, solution.residual[:, None]], axis=1)
    columns = whiten(columns, rho, calendar, fit.batch.mask)

    basis, is_estimated = columns[:, :-1], fit.active[:, : solution.basis.shape[1]]
    upper, _ = orthonormalise(basis, is_estimated, np.zeros(is_estimated.shape))
    to_plain = invert_upper(upper) * is_estimated[:, None]
    residual, gained = remainder(basis, columns[:, -1])
    gained[:, model.places_of_kind("parameter")] = 0
    change = project(to_plain, gained) * applies[:, None]
    if model.has_intercept:
        change[:, 0] = 0
    refit = replace(
        solution,
        basis=basis,
        has_constant=False,
        residual=residual,
        leverage=np.minimum(np.einsum("gpn,gpn->gn", basis, basis), 1),
        rss=dot(residual, residual),
        to_slopes=solution.to_slopes @ to_plain,
        slopes=solution.slopes + project(solution.to_slopes, change),
    )
    return Whitened(applies, replace(fit, solution=refit), to_plain, change, rho)
