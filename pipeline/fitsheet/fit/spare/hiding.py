"""Finds the spare label whose own differences hide a slope, as those between people do in a paired trial."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fitsheet.fit.spare.echoes import is_echo
from fitsheet.fit.spare.holding import advising, gains_no_more_than_a_curve, held_and_before
from fitsheet.fit.spare.refits import SampleFit
from fitsheet.fit.spare.strata import MOST_TRIED, Strata, ranks_in_groups
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.spare import FEWEST_UNITS, MUCH_NARROWER, HiddenSlope, SpareLabel, SpareLessons

# Of its margin. A slope that only just clears zero would do so by chance in one group of twenty.
_WELL_CLEAR = 1.3
_AMONG_UNITS = 0.05  # The p-value that the slope needs where each unit counts once.
_LEAST_SHARE = 0.4  # Of the errors' variation. A label that takes less cannot narrow an interval enough.


def with_hidden_slopes(lessons: SpareLessons, plain: SampleFit, labels: Sequence[SpareLabel]) -> SpareLessons:
    """A label that moves the slope comes first, as the answer is then wrong and not only vague."""
    study = plain.study
    if lessons.categories or not study.model.has_intercept or study.config.model.pool:
        return lessons
    likely = taking_scatter(plain, labels, _is_open(plain, *plain.reported))
    tried = {strata.label: dict(_hidden_slopes(strata)) for strata in likely}
    if not any(tried.values()):
        return lessons
    label = max(tried, key=lambda label: sum(np.log(one.narrowing) for one in tried[label].values()))
    return replace(advising(lessons, plain, [label]), hidden=tried[label])


def taking_scatter(plain: SampleFit, labels: Sequence[SpareLabel], is_open: Flags) -> list[Strata]:
    """Those that take much of the scatter from a group whose answer `is_open`, and by more than chance."""
    shares = {strata: strata.share(plain.residual) for strata in (Strata(plain, label) for label in labels)}
    if not any((share >= _LEAST_SHARE).any() for share in shares.values()):
        return []
    limit, ranks = plain.study.config.checks.significance / len(labels), ranks_in_groups(plain, plain.residual)
    found = [one for one in shares if (shares[one][is_open] >= _LEAST_SHARE).any() and one.p_values(ranks)[1] < limit]
    found.sort(key=lambda strata: -float(shares[strata][is_open].sum()))
    return [strata for strata in found[: 2 * MOST_TRIED] if not is_echo(strata)][:MOST_TRIED]


def of_first_x(fit: SampleFit) -> Flags:
    model = fit.study.model
    return np.array([slope.variable == model.x[0] for slope in model.slopes])


def _is_open(fit: SampleFit, slopes: Floats, margins: Floats) -> Flags:
    """(G,): nothing is claimed of the first x, which is the question."""
    return np.asarray((np.abs(slopes) <= margins)[:, of_first_x(fit)].all(axis=1))


def _hidden_slopes(strata: Strata) -> Iterator[tuple[int, HiddenSlope]]:
    if (fits := held_and_before(strata.fit, [], [strata.label])) is None:
        return
    held, before = fits
    was, margin = (held.like(before, values) for values in before.reported)
    now, new_margin = held.reported
    is_curve = held.like(before, gains_no_more_than_a_curve(Strata(before, strata.label), held).astype(np.float64)) == 1
    narrowing, strength = margin / new_margin, np.abs(now) / new_margin / _WELL_CLEAR
    is_hidden = (narrowing >= MUCH_NARROWER) & (strength >= 1) & of_first_x(held)
    is_hidden &= _holds_among_units(Strata(held, strata.label))
    is_hidden &= (_is_open(held, was, margin) & ~is_curve)[:, None]
    for g in np.flatnonzero(is_hidden.any(axis=1)).tolist():
        j = int(np.where(is_hidden[g], strength[g], 0).argmax())
        yield int(held.group_ids[g]), HiddenSlope(j, now[g, j], narrowing[g, j], strength[g, j])


def among_units(strata: Strata) -> Floats:
    """(G, k): the slopes' standard errors where each level counts once."""
    held, count = strata.fit, strata.count[:, None]
    return np.asarray(np.sqrt(strata.clustered_variance(held.pull * held.residual[:, None]) * count / (count - 1)))


def _holds_among_units(strata: Strata) -> Flags:
    """(G, k). The levels may be units with slopes of their own, whose mean is less sure than the rows suggest."""
    count = strata.count[:, None]
    p_value = t_tail(np.abs(strata.fit.plain_slopes) / among_units(strata), count - 1)
    return np.asarray((count < FEWEST_UNITS) | (p_value < _AMONG_UNITS))
