"""Finds the spare label whose rows are so alike that the intervals are too narrow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fitsheet.fit.spare.echoes import is_echo, stands_for_a_curve
from fitsheet.fit.spare.refits import SampleFit, refit_with
from fitsheet.fit.spare.strata import MOST_TRIED, Strata, ranks_in_groups
from fitsheet.stats.algebra import Flags
from fitsheet.tables.spare import MANY_LEVELS, ClusteredSlope, SpareLabel, SpareLessons

_FEWEST_UNITS = 5  # In a group. With fewer, the interval widens only because so few tell so little.
_NOTABLY_WIDER = 1.25
_IN_ONE_GROUP = 0.05  # The p-value that suffices there, once the rows are alike in the groups as a whole.


def with_unit(lessons: SpareLessons, plain: SampleFit, labels: Sequence[SpareLabel]) -> SpareLessons:
    if plain.study.model.cluster:
        return lessons
    tried = {strata.label.name: dict(_widened(strata, are_alike)) for strata, are_alike in _likely(plain, labels)}
    weights = {name: sum(one.rows * np.log(one.ratio) for one in found.values()) for name, found in tried.items()}
    if not any(tried.values()):
        return lessons
    unit = max(weights, key=weights.__getitem__)
    return replace(lessons, unit=unit, clustered=tried[unit])


def _likely(plain: SampleFit, labels: Sequence[SpareLabel]) -> list[tuple[Strata, Flags]]:
    """With the groups in which a unit's rows share their errors, or their tilt. Those that would widen most lead."""
    units = [label for label in labels if label.codes.max() + 1 >= MANY_LEVELS]
    if not units:
        return []
    ranks = [ranks_in_groups(plain, values) for values in (plain.residual, *plain.influence.T)]
    limit = plain.study.config.checks.significance / (len(units) * len(ranks))
    found = []
    for strata in (Strata(plain, label) for label in units):
        each, anywhere = zip(*map(strata.p_values, ranks), strict=True)
        if min(anywhere) < limit:
            are_alike = (np.min(each, axis=0) < _IN_ONE_GROUP / len(ranks)) & (strata.count >= _FEWEST_UNITS)
            gain = plain.rss - plain.sums(strata.within(plain.residual) ** 2) * plain.n / (plain.n - strata.count + 1)
            found.append((strata, are_alike & ~stands_for_a_curve(strata, gain)))

    def widening(pair: tuple[Strata, Flags]) -> float:
        strata, are_alike = pair
        ratios = np.nan_to_num(strata.clustered_variance(plain.influence) / plain.sums(plain.influence**2))
        return float(plain.n[are_alike] @ np.log(ratios.max(axis=1).clip(1))[are_alike])

    found = sorted((pair for pair in found if pair[1].any()), key=widening, reverse=True)
    return [pair for pair in found[: 2 * MOST_TRIED] if not is_echo(pair[0])][:MOST_TRIED]


def _widened(strata: Strata, are_alike: Flags) -> Iterator[tuple[int, ClusteredSlope]]:
    plain = strata.fit
    if (clustered := refit_with(plain.rows, plain.study, cluster=strata.label)) is None:
        return
    slopes, margins = plain.reported
    wider = plain.like(clustered, clustered.reported[1])
    is_claimed = np.abs(slopes) > margins
    # The report's subject is its claims or, without any, the first x.
    is_at_stake = is_claimed | (~is_claimed.any(axis=1, keepdims=True) & (np.arange(slopes.shape[1]) == 0))
    ratios = np.where(is_at_stake, np.nan_to_num(wider / margins, posinf=0), 0)
    is_lost = is_claimed & (np.abs(slopes) < wider) & (ratios >= _NOTABLY_WIDER)
    units = np.bincount(strata.owners[np.unique(strata.of_rows[strata.codes >= 0])], minlength=len(plain.n))
    for g in np.flatnonzero(are_alike & (ratios.max(axis=1) >= _NOTABLY_WIDER)).tolist():
        j = int(np.lexsort([ratios[g], is_lost[g]])[-1])
        yield int(plain.group_ids[g]), ClusteredSlope(j, ratios[g, j], int(plain.n[g]), int(units[g]), is_lost[g, j])
