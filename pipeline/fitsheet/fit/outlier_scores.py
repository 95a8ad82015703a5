"""How far each row lies from a fit to the kept rows, and how far is too far."""

import numpy as np
from scipy import special

from fitsheet.batch.fitted import Spread
from fitsheet.fit.spread import fit_spread, relative
from fitsheet.stats.algebra import Flags, Floats, Ints, SubsetFit, ascending, dot, places, quantile
from fitsheet.stats.distributions import t_cutoff
from fitsheet.tables.lessons import Tail

# benchmarks/calibration.py measures the false flags and the finds that these give.
# Up to so many far-out rows, each so many errors off, are flagged together if jointly this far past the cut-off.
_HANDFUL, _SUSPECT, _JOINT_MARGIN = 10, 3, 1.4
# The p-values from which a fan is hinted and believed, and how much wider a hint may make a row's allowance.
_FAINT_FAN, _CLEAR_FAN, _MOST_DOUBT = 0.2, 0.001, 1.35
_FAN_REACH = 0.25  # How far beyond the kept rows a fan is carried, as a share of their range.
# A row at the narrow end of a fan is not worth a flag for an error that is small everywhere else.
_NARROWEST_FOR_FLAGS = 0.6
_MOST_ALLOWANCE = 2.5
# Times the false alarms. Real tails thin out sooner than a t that fits their shoulders, and wild rows must still show.
_ALARMS_IN_HEAVY_TAILS = 2
_TIGHT_BY_CHANCE = (
    4,
    8,
)  # Per term, and besides: a core with this few spare rows may be as tight as trimming can make it.
_CHANCE_SHOULDER, _CHANCE_LEAN = 2.4, 1.6  # What chance gives, times the root of the count.
_SHOULDER_TIMES_DF = 0.62  # For Student's t, the log shoulder is close to this over the degrees of freedom.
_SLIGHT_SHOULDER, _HEAVIEST_SHOULDER = 0.02, 0.2
_LEAN_PER_SKEWNESS = 0.274  # Cornish-Fisher: skewness g moves quantile z by g (z^2 - 1) / 6.
_ONE_SIDED = 0.3  # The skewness from which only the long side gets an allowance.
_NORMAL_SHOULDER = float(special.ndtri(0.95) / special.ndtri(0.75))


def size_cutoff(n: Ints, kept: Floats, rank: Ints, false_alarms: float) -> Floats:
    """Bonferroni's limit for the group's size, raised where trimming may have left a core that is tight by chance."""
    df = np.maximum(kept - rank, 1)
    edge = special.ndtri(0.5 + np.minimum(kept + 1, n) / (2 * n + 1e-9))
    trimmed_variance = 1 - 2 * edge * np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) * n / np.minimum(kept + 1, n)
    by_chance = np.minimum(1, (_TIGHT_BY_CHANCE[0] * rank + _TIGHT_BY_CHANCE[1]) / df)
    return np.asarray(t_cutoff(df, false_alarms / n) / trimmed_variance ** (by_chance / 2))


def _widths(spread: Spread, g: Ints, kept: Floats) -> tuple[Floats, Floats]:
    """For the groups `g`: the typical error at each row as fitted, and as a flag must allow for it."""
    values, centre, used = spread.values[g], spread.centre[g], kept[g] > 0
    low = values.min(axis=1, keepdims=True, where=used, initial=np.inf)
    high = values.max(axis=1, keepdims=True, where=used, initial=-np.inf)
    margin = _FAN_REACH * (high - low)
    near = np.clip(values, low - margin, high + margin)
    # A spread carried far beyond the kept rows would excuse anything out there; a doubtful one is not carried at all.
    np.copyto(near, centre[:, None], where=(spread.p_value[g] > _CLEAR_FAN)[:, None] & (near != values))
    fitted = relative(near, centre, spread.slope[g])
    # A fan too faint to fit in full may still be there, so rows at its wide end get the benefit of the doubt.
    widened = relative(near, centre, spread.full_slope[g])
    np.clip(widened, fitted, _MOST_DOUBT * fitted, out=widened)
    return fitted, np.maximum(widened, _NARROWEST_FOR_FLAGS, out=widened)


def score_rows(
    line: SubsetFit, drivers: list[Floats], kept: Floats, far: Flags, least: Floats, rank: Ints
) -> tuple[Floats, Floats]:
    """Each row's t score against the `line` of the kept rows, as if it had been left out.

    The second score allows no more spread than the rows that are not `far` out in x show.
    """
    spread = fit_spread(drivers, line.residual, kept)
    squares = line.residual * line.residual
    factor = line.leverage()  # Becomes 1 - h for a kept row, and 1 + h for one left out.
    factor *= 1 - 2 * kept
    factor += 1
    np.maximum(factor, 1e-9, out=factor)
    allowed = factor.copy()
    if (g := np.flatnonzero(spread.p_value < _FAINT_FAN)).size:
        fitted, widened = _widths(spread, g, kept)
        squares[g] /= fitted * fitted
        allowed[g] += (widened * widened - 1) * np.minimum(factor[g], 1)
    rss, df = dot(squares, kept)[:, None], (kept.sum(axis=1) - rank)[:, None]
    # In place, as these are the largest arrays of the slowest step.
    variance = np.divide(squares, factor, out=squares)
    variance *= kept
    np.subtract(rss, variance, out=variance)
    variance /= np.maximum(df - kept, 1)
    variance *= allowed
    np.maximum(variance, np.multiply(factor, least * least, out=factor), out=variance)
    score = np.divide(line.residual, np.sqrt(variance, out=variance), out=variance)
    strict = score.copy()
    if g.size:
        strict[g] *= np.maximum(widened / (widened * kept[g] * ~far[g]).max(axis=1, keepdims=True), 1)
    return score, strict


def past_cutoff(score: Floats, strict: Floats, cutoff: Floats, far: Flags) -> Flags:
    """Rows past the cut-off, alone or as a handful of far-out rows that all miss on the same side.

    A widening spread scatters far-out rows to both sides, so it cannot excuse those: they get the `strict` score.
    """
    beyond = np.abs(score) > cutoff[:, None]
    count = far.sum(axis=1)
    if (g := np.flatnonzero((count >= 2) & (count <= _HANDFUL))).size:
        group, row = places(far[g])
        for side in (1, -1):
            scores = side * strict[g[group], row]
            missing = scores > _SUSPECT
            size, total = np.bincount(group, missing), np.bincount(group, np.where(missing, scores, 0))
            jointly = (total > _JOINT_MARGIN * cutoff[g] * np.sqrt(size)) & (2 * size >= count[g])
            beyond[g[group], row] |= missing & jointly[group]
    return beyond


def shape_allowance(score: Floats, kept: Flags, n: Ints, false_alarms: float) -> tuple[Floats, Floats]:
    """How far to raise the cut-off below and above the line, where the kept rows are skewed or heavy-tailed.

    The shape is read from quantiles, which the outliers in question cannot move, less what chance would give.
    """
    ordered, count = ascending(score, kept), kept.sum(axis=1)
    low, lower, middle, upper, high = (quantile(ordered, count, share) for share in (0.05, 0.25, 0.5, 0.75, 0.95))
    z, chance = -special.ndtri(false_alarms / n / 2), 1 / np.sqrt(count)
    shoulder = np.log((high - low) / (upper - lower) / _NORMAL_SHOULDER)
    shoulder = np.nan_to_num(shoulder - _CHANCE_SHOULDER * chance, posinf=0)
    df = np.rint(_SHOULDER_TIMES_DF / np.clip(shoulder, _SLIGHT_SHOULDER, _HEAVIEST_SHOULDER))
    tails = np.where(shoulder > _SLIGHT_SHOULDER, t_cutoff(df, false_alarms / n) / z * np.sqrt(1 - 2 / df), 1)
    lean = np.nan_to_num((high + low - 2 * middle) / (high - low))
    skewness = np.maximum(np.abs(lean) - _CHANCE_LEAN * chance, 0) / _LEAN_PER_SKEWNESS
    long_side = np.clip(np.maximum(tails, 1 + skewness * (z * z - 1) / (6 * z)), 1, _MOST_ALLOWANCE)
    short_side = np.where(skewness > _ONE_SIDED, 1, np.clip(tails, 1, _MOST_ALLOWANCE))
    return np.where(lean < 0, long_side, short_side), np.where(lean < 0, short_side, long_side)


def tail_allowance(tail: Tail, n: Ints, false_alarms: float) -> Floats:
    """How far to raise the cut-off on one side, for a tail that all the groups have."""
    reach = tail.start + tail.scale * t_cutoff(np.full(len(n), tail.df), _ALARMS_IN_HEAVY_TAILS * false_alarms / n)
    ratio = np.clip(reach / -special.ndtri(false_alarms / n / 2), 1, _MOST_ALLOWANCE)
    return np.asarray(1 + tail.trust * (ratio - 1))
