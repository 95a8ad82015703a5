"""Finds the spare labels that change a slope when they are held fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitsheet.fit.spare.echoes import is_echo, may_be_outcome, stands_for_a_curve
from fitsheet.fit.spare.refits import SampleFit, refit_with
from fitsheet.fit.spare.strata import MOST_TRIED, Strata, ranks_in_groups
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.spare import LARGE_CHANGE, MANY_LEVELS, HeldSlope, SpareLabel, SpareLessons

_MOST_ADVISED = 4
_NOTABLE_CHANGE = 0.2  # Of the larger slope.
_IN_ONE_GROUP = 0.05  # The p-value that suffices there, once the change is beyond chance in the groups as a whole.
_FEWEST_KEPT = 0.8  # Of the rows. The others lack the label, or their groups could no longer be fitted.


@dataclass(frozen=True)
class _Change:
    fit: SampleFit
    """With the labels held fixed."""
    size: Floats
    """(G, k) of the plain fit: the change over the larger of the two slopes; zero unless it is beyond chance."""
    weight: float
    """Greater for a larger change in more rows."""


def with_categories(lessons: SpareLessons, plain: SampleFit, labels: Sequence[SpareLabel]) -> SpareLessons:
    """Labels are added until no other would be warned of, so that one edit of the config is enough."""
    if not plain.study.model.has_intercept:  # No category can be used without one.
        return lessons
    chosen: list[SpareLabel] = []
    steps: list[_Change] = []
    while len(chosen) < _MOST_ADVISED:
        current = steps[-1].fit if steps else plain
        tried = [(label, _change(current, chosen, [label], len(labels))) for label in _likely(current, labels, chosen)]
        least = LARGE_CHANGE if chosen else _NOTABLE_CHANGE
        found = [(label, change) for label, change in tried if change and change.size.max() >= least]
        if not found:
            break
        label, change = max(found, key=lambda pair: pair[1].weight)
        chosen.append(label)
        steps.append(change)
    whole = _change(plain, [], chosen, 1) if steps[1:] else next(iter(steps), None)
    if whole is None:
        return lessons
    return replace(advising(lessons, plain, chosen), held=dict(_held_slopes(plain, whole, steps[0])))


def advising(lessons: SpareLessons, plain: SampleFit, chosen: Sequence[SpareLabel]) -> SpareLessons:
    return replace(
        lessons,
        categories=tuple(label.name for label in chosen),
        to_list=tuple(label.name for label in chosen if label.needs_listing()),
        possible_outcomes=tuple(label.name for label in chosen if may_be_outcome(Strata(plain, label))),
    )


def held_and_before(
    current: SampleFit, chosen: Sequence[SpareLabel], added: Sequence[SpareLabel]
) -> tuple[SampleFit, SampleFit] | None:
    """With and without the `added` labels. Both use the same rows, so that dropping some cannot pass for an effect."""
    held = refit_with(current.rows, current.study, [*chosen, *added])
    if held is None or held.n.sum() < _FEWEST_KEPT * current.n.sum():
        return None
    has_gaps = any((label.codes < 0).any() for label in added)
    before = refit_with(current.rows, current.study, chosen, known=added) if has_gaps else current
    return None if before is None else (held, before)


def gains_no_more_than_a_curve(strata: Strata, held: SampleFit) -> Flags:
    """(G,) of the fit that the `strata` divide: holding their label fixed only stands in for a curve in x."""
    before = strata.fit
    gain = before.rss - before.like(held, held.rss / held.df) * before.df
    return stands_for_a_curve(strata, gain)


def _likely(fit: SampleFit, labels: Sequence[SpareLabel], chosen: Sequence[SpareLabel]) -> list[SpareLabel]:
    """A label can move a slope only if it goes with x. Those whose strata tilt most come first."""
    limit = fit.study.config.checks.significance / (len(labels) * fit.pull.shape[1])
    ranks = [ranks_in_groups(fit, pull) for pull in fit.pull.T]
    divisions = (Strata(fit, label) for label in labels if label not in chosen)
    related = [strata for strata in divisions if min(strata.p_values(one)[1] for one in ranks) < limit]
    related.sort(key=_tilt, reverse=True)
    return [strata.label for strata in related[: 2 * MOST_TRIED] if not is_echo(strata)][:MOST_TRIED]


def _tilt(strata: Strata) -> float:
    fit = strata.fit
    pulls = map(strata.within, fit.pull.T)
    return max(float(np.nansum(fit.sums(one * fit.residual) ** 2 / fit.sums(one * one) / fit.rss)) for one in pulls)


def _change(
    current: SampleFit, chosen: Sequence[SpareLabel], added: Sequence[SpareLabel], rivals: int
) -> _Change | None:
    if (fits := held_and_before(current, chosen, added)) is None:
        return None
    held, before = fits
    strata = Strata(before, added[0])
    is_real = _is_beyond_chance(strata, held, current.study.config.checks.significance / rivals)
    if not is_real.any():
        return None
    is_real &= ~gains_no_more_than_a_curve(strata, held)[:, None]

    was, margin = before.reported
    now, new_margin = (before.like(held, values) for values in held.reported)
    is_real &= (np.abs(was) > margin) | (np.abs(now) > new_margin)
    is_real &= np.abs(now - was) > np.minimum(margin, new_margin)
    size = np.where(is_real, np.abs(now - was) / np.maximum(np.abs(now), np.abs(was)), 0)
    size = np.nan_to_num(current.like(before, size))
    return _Change(held, size, float(current.n @ size.max(axis=1)))


def _is_beyond_chance(strata: Strata, held: SampleFit, limit: float) -> Flags:
    """(G, k), by Hausman's test (1978) with the larger of its classical and robust variances."""
    before = strata.fit
    df = before.like(held, held.df.astype(np.float64))[:, None]
    held_pull = before.rows_like(held, held.pull)
    influence = before.rows_like(held, held.influence) - before.influence
    classical = before.sums((held_pull - before.pull) ** 2) * before.like(held, held.rss)[:, None] / df
    change = before.like(held, held.plain_slopes) - before.plain_slopes
    change[before.sums(held_pull**2) == 0] = np.nan  # The labels leave nothing of this x.
    t = np.nan_to_num(change / np.sqrt(np.maximum(before.sums(influence**2), classical)), posinf=0, neginf=0)
    p_value = t_tail(np.abs(t), np.broadcast_to(np.nan_to_num(df, nan=1), t.shape))
    together = t.sum(axis=0) / np.sqrt(np.maximum((t * t).clip(1).sum(axis=0), 1))
    p_together = t_tail(np.abs(together), np.full(t.shape[1], held.df.sum()))
    # A change that the groups share is sought in each. Any other must stand out among them all.
    is_real = (p_value < limit / t.size) | ((p_together < limit / t.shape[1]) & (p_value < _IN_ONE_GROUP))
    # Many levels may be units drawn by lot, whose own luck tilts the plain line. That is for `cluster` to allow for.
    by_strata = t_tail(np.abs(change) / np.sqrt(strata.clustered_variance(influence)), strata.count[:, None] - 1)
    return np.asarray(is_real & ((strata.count < MANY_LEVELS)[:, None] | (by_strata < _IN_ONE_GROUP)))


def _held_slopes(plain: SampleFit, whole: _Change, first: _Change) -> Iterator[tuple[int, HeldSlope]]:
    was, margin = plain.reported
    now, new_margin = (plain.like(whole.fit, values) for values in whole.fit.reported)
    by_first = plain.like(first.fit, first.fit.reported[0])
    for g in np.flatnonzero(whole.size.max(axis=1) >= _NOTABLE_CHANGE).tolist():
        j = int(whole.size[g].argmax())
        is_reversed = was[g, j] * now[g, j] < 0
        is_overturned = abs(was[g, j]) > margin[g, j] and (is_reversed or abs(now[g, j]) < new_margin[g, j])
        alone = by_first[g, j] if first is not whole and first.size[g, j] >= _NOTABLE_CHANGE else None
        yield int(plain.group_ids[g]), HeldSlope(j, was[g, j], now[g, j], alone, whole.size[g, j], bool(is_overturned))
