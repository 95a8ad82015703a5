"""Finds the spare label whose own differences hide that the groups' slopes differ, as in a trial of growth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitsheet.fit.spare.hiding import among_units, of_first_x, taking_scatter
from fitsheet.fit.spare.holding import advising, gains_no_more_than_a_curve, held_and_before
from fitsheet.fit.spare.refits import SampleFit
from fitsheet.fit.spare.strata import Strata
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.stats.distributions import t_cutoff
from fitsheet.stats.heterogeneity import differ_p
from fitsheet.tables.spare import FEWEST_UNITS, MUCH_NARROWER, SpareLabel, SpareLessons


def with_parted_slopes(lessons: SpareLessons, plain: SampleFit, labels: Sequence[SpareLabel]) -> SpareLessons:
    """It is sought last, as a label that is already advised may settle this too."""
    study = plain.study
    if lessons.categories or len(plain.n) < 2 or not study.model.has_intercept or study.config.model.pool:
        return lessons
    seem_alike = of_first_x(plain) & ~_reported_differ(plain)
    if not seem_alike.any():
        return lessons
    for strata in taking_scatter(plain, labels, np.ones(len(plain.n), np.bool_)):
        if places := np.flatnonzero(seem_alike & _differ_if_held(strata)).tolist():
            return replace(advising(lessons, plain, [strata.label]), parted=frozenset(places))
    return lessons


def _differ_if_held(strata: Strata) -> Flags:
    """(k,). The levels may be units with slopes of their own, so the gap must also show where each counts once."""
    if (fits := held_and_before(strata.fit, [], [strata.label])) is None:
        return np.zeros(strata.fit.plain_slopes.shape[1], np.bool_)
    held, before = fits
    is_curve = gains_no_more_than_a_curve(Strata(before, strata.label), held).any()
    logs = np.log(held.like(before, before.reported[1]) / held.reported[1])
    narrowing = np.exp(np.nansum(logs, axis=0) / np.isfinite(logs).sum(axis=0))
    differ = _reported_differ(held) & (narrowing >= MUCH_NARROWER) & ~is_curve
    units = Strata(held, strata.label)
    if units.count.max() >= FEWEST_UNITS:
        differ &= _differ(held, held.plain_slopes, among_units(units), (units.count - 1).astype(np.float64))
    return np.asarray(differ)


def _reported_differ(fit: SampleFit) -> Flags:
    slopes, margins = fit.reported
    return _differ(fit, slopes, margins / t_cutoff(fit.df, fit.study.model.rate)[:, None], fit.df.astype(np.float64))


def _differ(fit: SampleFit, slopes: Floats, errors: Floats, df: Floats) -> Flags:
    """From (G, k) to (k,)."""
    p_values = (differ_p(slope, error, df) for slope, error in zip(slopes.T, errors.T, strict=True))
    return np.array([p is not None and p < fit.study.model.rate for p in p_values])
