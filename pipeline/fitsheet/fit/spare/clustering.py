"""Finds the spare label whose rows are so alike that the intervals are too narrow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.fit.spare.echoes import is_echo, stands_for_a_curve
from fitsheet.fit.spare.refits import SampleFit, refit_with
from fitsheet.fit.spare.strata import MOST_TRIED, Strata, ranks_in_groups
from fitsheet.stats.algebra import Flags
from fitsheet.tables.spare import FEWEST_UNITS, MANY_LEVELS, ClusteredSlope, SpareLabel, SpareLessons

_NOTABLY_WIDER = 1.25
_IN_ONE_GROUP = 0.05  # The p-value that suffices there, once the rows are alike in the groups as a whole.


def with_unit(lessons: SpareLessons, plain: SampleFit, labels: Sequence[SpareLabel]) -> SpareLessons:
    if plain.study.model.cluster:
        return lessons
    tried = {strata: dict(_widened(strata, are_alike)) for strata, are_alike in _likely(plain, labels)}
    if not any(tried.values()):
        return lessons

    def weight(strata: Strata) -> float:
        """A few broad kinds widen an interval too, but the errors follow the unit. It covers the units inside it."""
        likeness = max(_likeness(inner) for inner in tried if _lies_within(inner.label, strata.label))
        return likeness * sum(one.rows * math.log(one.ratio) for one in tried[strata].values())

    unit = max((strata for strata in tried if tried[strata]), key=weight)
    return replace(lessons, unit=unit.label.name, clustered=tried[unit])


def _likeness(strata: Strata) -> float:
    """The share of the errors' variance that lies between the strata, beyond what chance would put there."""
    fit = strata.fit
    by_chance = (strata.count - 1).sum() / (fit.n - 1).sum()
    return float((np.average(strata.share(fit.residual), weights=fit.n) - by_chance) / (1 - by_chance))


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
            are_alike = (np.min(each, axis=0) < _IN_ONE_GROUP / len(ranks)) & (strata.count >= FEWEST_UNITS)
            gain = plain.rss - plain.sums(strata.within(plain.residual) ** 2) * plain.n / (plain.n - strata.count + 1)
            found.append((strata, are_alike & ~stands_for_a_curve(strata, gain)))

    def widening(pair: tuple[Strata, Flags]) -> float:
        strata, are_alike = pair
        ratios = np.nan_to_num(strata.clustered_variance(plain.influence) / plain.sums(plain.influence**2))
        return float(plain.n[are_alike] @ np.log(ratios.max(axis=1).clip(1))[are_alike])

    found = sorted((pair for pair in found if pair[1].any()), key=widening, reverse=True)
    found = [pair for pair in found[: 4 * MOST_TRIED] if not is_echo(pair[0])]
    alike = [strata.label for strata, _ in found]
    return [pair for pair in found if not any(_describes(pair[0].label, unit) for unit in alike)][:MOST_TRIED]


def _describes(label: SpareLabel, unit: SpareLabel) -> bool:
    """It is a number that each of the finer units has, such as a teacher's years of service, and so no unit itself."""
    if label.numbers is None or not _lies_within(unit, label):
        return False
    return unit.numbers is None or not _lies_within(label, unit)


def _lies_within(inner: SpareLabel, outer: SpareLabel) -> bool:
    pairs = pl.DataFrame({"inner": inner.codes, "outer": outer.codes}).filter(pl.min_horizontal(pl.all()) >= 0)
    return pairs.unique()["inner"].is_unique().all()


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
