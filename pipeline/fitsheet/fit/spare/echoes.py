"""Columns that go with the data, but that no one should hold fixed or cluster by: they only echo what is there."""

import re

import numpy as np
import polars as pl

from fitsheet.fit.spare.strata import Strata, centred, ranks_in_groups
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.distributions import f_tail, t_tail
from fitsheet.tables.spare import MANY_LEVELS

# These are judgements, tried on simulated bands, grades and counts, and on published data.
_MOST_GRADES = 12  # More levels are things, such as stores, unless their name says otherwise.
_FEWEST_VALUES_OF_AN_AMOUNT = 6
_SPARSE = 0.1  # Of the numbers in their range. Codes are given out in order, and amounts are not.
_NEAR_A_CUT, _VALLEY = 0.1, 0.5
_ROWS_BESIDE_A_CUT, _MINGLED = 20, 1 / 3
_CLEARLY = 0.01
_NEXT_TO_NOTHING = 0.03  # Of what the label tells of x by itself.
_MOSTLY = 0.5
_AS_MUCH = 0.8
_ONLY_ROUNDING = 1e-9


def is_echo(strata: Strata) -> bool:
    fit = strata.fit
    columns = [variable.column for variable in fit.study.model.measures if not variable.is_category]
    is_banding = any(_is_banding(strata, fit.rows[column].to_numpy()[fit.places]) for column in columns)
    return (
        is_banding
        or _hides_bands(strata, fit.rows["y_value"].to_numpy()[fit.places])
        or _is_grade(strata)
        or _is_amount(strata)
    )


def may_be_outcome(strata: Strata) -> bool:
    label = strata.label
    return not label.is_named_a_thing and (label.codes.max() + 1 < MANY_LEVELS or _follows_from_y(strata))


def stands_for_a_curve(strata: Strata, gain: Floats) -> Flags:
    """(G,): the label mostly tells x, and a curve in x would take as much as this `gain` from the squared errors."""
    tells_x = np.max([strata.share(ranks_in_groups(strata.fit, x)) for x in strata.fit.x.T], axis=0) > _MOSTLY
    return np.asarray(tells_x & (strata.fit.curve_gain > _AS_MUCH * gain))


def _is_banding(strata: Strata, values: Floats) -> bool:
    """Its levels are ranges of these values, cut where the rows lie thick. Kinds that lie apart are no bands."""
    rows = pl.DataFrame({"code": strata.codes, "value": values}).filter(pl.col("code") >= 0)
    ends = rows.group_by("code").agg(low=pl.min("value"), high=pl.max("value")).sort("low", "high")
    low, high = ends["low"].to_numpy(), ends["high"].to_numpy()
    is_tiled = (high[:-1] <= low[1:]).all() and (high > low).any()
    return bool(is_tiled) and not _lie_apart(strata.codes, values)


def _hides_bands(strata: Strata, values: Floats) -> bool:
    """As a code made of several bands does: its levels mingle on each side of a cut that none of them crosses."""
    rows = pl.DataFrame({"code": strata.codes, "value": values}).filter(pl.col("code") >= 0)
    rows = rows.sort("value").with_row_index("place")
    code, value, place, near = pl.col("code"), pl.col("value"), pl.col("place"), _ROWS_BESIDE_A_CUT
    is_last_below = place.max().over("code").cum_max() == place
    mingling = (code != code.shift()).cast(pl.Float64).rolling_mean(near)
    is_mingled = (mingling >= _MINGLED) & (mingling.shift(-near - 1) >= _MINGLED)
    cuts = rows.filter(is_last_below, is_mingled, value.shift(-1) > value)["value"]
    return any(not _lie_apart(np.where(strata.codes >= 0, values > cut, -1), values) for cut in cuts)


def _is_grade(strata: Strata) -> bool:
    """A cause of both x and y can happen to look just like a grade of y, so the name has a say."""
    label, response = strata.label, strata.fit.study.model.response.name
    if label.is_named_a_thing:
        return False
    is_named_so = label.is_named_a_grade or response.casefold() in re.split(r"[\W_]+", label.name.casefold())
    may_be_one = is_named_so or (label.codes.max() < _MOST_GRADES and not _is_balanced(strata))
    return bool(may_be_one) and _follows_from_y(strata)


def _is_balanced(strata: Strata) -> bool:
    """Every level has the same mean of the first x. Pairs and blocks are laid out so, and results do not fall so."""
    return bool((strata.share(strata.fit.x[:, 0]) < _ONLY_ROUNDING).all())


def _follows_from_y(strata: Strata) -> bool:
    """As a grade or an award does: once y is known, it says nothing more of x. A cause of both mostly would."""
    fit = strata.fit
    y = centred(fit, ranks_in_groups(fit, fit.response))
    if strata.p_values(y)[1] > _CLEARLY or _lie_apart(strata.codes, centred(fit, fit.response)):
        return False
    y_within = strata.within(y)
    spent, left = int((strata.count - 1).sum()), np.maximum((fit.n - strata.count - 1).sum(keepdims=True), 1)
    for x in (ranks_in_groups(fit, column) for column in fit.x.T):
        x_centred = centred(fit, x)
        size = fit.sums(x_centred**2)
        by_y = np.nansum(_unexplained(strata, x_centred, y) / size)
        by_both = np.nansum(_unexplained(strata, strata.within(x), y_within) / size)
        noise = by_both / left
        p_value = f_tail(np.maximum(by_y - by_both, 0) / spent / noise, spent, left)
        still_told = (by_y - by_both - spent * noise) / np.sum(strata.share(x))
        if p_value * fit.x.shape[1] < _CLEARLY and still_told > _NEXT_TO_NOTHING:
            return False
    return True


def _unexplained(strata: Strata, x: Floats, y: Floats) -> Floats:
    sums = strata.fit.sums
    return np.asarray(sums(x * x) - np.nan_to_num(sums(x * y) ** 2 / sums(y * y), posinf=0))


def _is_amount(strata: Strata) -> bool:
    """Whole numbers are no codes if they are far apart, or if rows of neighbouring numbers are alike."""
    fit = strata.fit
    if strata.label.numbers is None:
        return False
    numbers = strata.label.numbers[fit.places]
    is_known = np.isfinite(numbers)
    values, level, sizes = np.unique(numbers[is_known], return_inverse=True, return_counts=True)
    if len(values) < _FEWEST_VALUES_OF_AN_AMOUNT:
        return False
    stand_together = np.count_nonzero(np.diff(numbers[is_known])) < 2 * len(strata.sizes)
    if np.median(np.diff(values)) > 1 / _SPARSE and not stand_together:
        return True
    # Codes may drift with the data by the order that they were given in. Years that do so at all are a trend.
    least = 0 if "year" in strata.label.name.casefold() else _MOSTLY
    for column in (fit.residual, fit.response, *fit.x.T):
        means = np.bincount(level, centred(fit, ranks_in_groups(fit, column))[is_known]) / sizes
        covariance = np.cov(np.arange(len(values)), means, aweights=sizes)
        explained = covariance[0, 1] ** 2 / (covariance[0, 0] * covariance[1, 1])
        df = np.array([len(values) - 2])
        if explained > least and t_tail(np.sqrt(df * explained / max(1 - explained, 1e-12)), df) < _CLEARLY:
            return True
    return False


def _lie_apart(codes: Ints, values: Floats) -> bool:
    """Whether, between two neighbouring levels, the rows thin out to well below the middle of either."""
    rows = pl.DataFrame({"code": codes, "value": values}).filter(pl.col("code") >= 0)
    value = pl.col("value")
    levels = rows.group_by("code").agg(
        pl.len(), middle=value.median(), width=value.quantile(0.75) - value.quantile(0.25)
    )
    levels = levels.sort("middle", "code")
    sizes, ordered = levels["len"].cast(pl.Int64).to_numpy(), rows["value"].sort().to_numpy()
    density = sizes / 2 / levels["width"].to_numpy()
    cuts = np.cumsum(sizes)[:-1]
    reach = np.maximum(_NEAR_A_CUT * np.minimum(sizes[:-1], sizes[1:]), 5).astype(np.int64)
    first, last = np.maximum(cuts - reach, 0), np.minimum(cuts + reach, len(ordered)) - 1
    at_cuts = (last - first) / (ordered[last] - ordered[first])
    beside = np.minimum(density[:-1], density[1:])
    return bool(np.mean(np.isfinite(beside) & (at_cuts < _VALLEY * beside)) >= _MOSTLY)
