"""The forecast on one scale: the candidates' paths, weighted by how well each has forecast the series so far."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitsheet.forecast.candidates import candidates
from fitsheet.forecast.cycles import seasons, slots
from fitsheet.forecast.past import has_many_zeros, latest_seen, standardised
from fitsheet.forecast.smoothing import Settings, Singles, Smoothed, smooth
from fitsheet.stats.algebra import Floats, Ints

# No candidate is the truth, so the likelihood counts for half, which keeps several in play (Grünwald, 2012).
_TEMPERING = 0.5
_HALF_LIFE, _CYCLES_IN_HALF_LIFE = 40, 3  # Periods after which an error counts half towards a candidate's weight.
_RESTLESSNESS = 2  # The size of the errors is forgotten this much faster.
_ROUNDING = 1e-13  # Of a squared error, in single precision.


@dataclass(frozen=True)
class Projection:
    """(G, H) unless a field says otherwise."""

    level: Floats
    """(G, 1): where the series stands, without its season."""
    rise: Floats
    season: Floats
    responses: Floats
    """What an error of the usual size still adds 0, 1, ... periods later."""
    doubt: Floats
    """The variance that comes of not knowing the drift or the right candidate. All periods ahead share it."""
    df: Floats
    """(G,)."""
    misfit: Floats
    """(G,): the recent mean squared error."""
    recency: Floats
    """(G, T): each value's weight in that."""
    filled: Floats
    """(G, T): the values, with a gap filled by the value before it and the season."""


def project(values: Floats, cycles: tuple[float, ...], horizon: int, regressors: Ints) -> Projection:
    """`values` are free of spikes and of the effects of so many regressors."""
    seen, periods = ~np.isnan(values), values.shape[1]
    cycle, settings = cycles[0] if cycles else 1, candidates(len(cycles))
    is_sparse = has_many_zeros(values)
    values, centre, spread = standardised(values, seen)
    season, free = seasons(values, seen, cycles, periods + horizon)
    values -= season[:, :periods]
    smoothed = smooth(values, seen, cycle, settings)

    half_life = max(_HALF_LIFE, _CYCLES_IN_HALF_LIFE * cycle)
    recency = 0.5 ** (np.arange(periods)[::-1] / np.array([[half_life], [half_life / _RESTLESSNESS]]))
    counts = np.maximum(recency @ seen.T, _ROUNDING)
    sizes = np.abs(smoothed.errors, out=smoothed.errors)
    typical = _weighted_sums(recency[0], sizes) / counts[0]
    squares = np.square(sizes, out=sizes)
    misfit, latest_misfit = (_weighted_sums(recency[row], squares) / counts[row] for row in (0, 1))
    # The likelihood is Laplace's, so that a few holidays do not choose among the candidates. Among many zeros
    # that would favour forecasting zero, so there it is the normal one.
    evidence = -counts[0] / 2 * (np.log(np.where(is_sparse, misfit, typical**2) + _ROUNDING) + smoothed.gap_penalty)
    weights = special.softmax(_TEMPERING * evidence + np.log(settings.column("prior")), axis=0)

    # What was fitted to the whole history has made its errors look smaller than the next ones will be.
    n, free = seen.sum(axis=1), free + regressors
    df = np.maximum(n - free - 2, 1)
    variance = (weights * latest_misfit).sum(axis=0) * (n + free) / df
    level, rise, disagreement = _paths(smoothed, settings, weights, horizon)
    ahead = np.arange(1, horizon + 1)
    departure = np.einsum("sg,ksg->gk", weights, smoothed.season)
    # How long errors last is no matter for hedging: a few lively candidates would widen every interval.
    likeliest = special.softmax(evidence + np.log(settings.column("prior")), axis=0)
    responses = likeliest.T @ settings.responses(horizon, round(cycle)) ** 2
    # The variance of a slope: that of a random walk's drift, and that of a line through noise.
    slope_doubt = variance * (weights.T @ settings.column("level_gain")[:, 0] ** 2 / n + 12 / n.astype(np.float64) ** 3)

    source = np.maximum(latest_seen(seen), seen.argmax(axis=1)[:, None])
    # Periods unseen since the last value have brought errors of their own.
    unseen = (periods - 1 - source[:, -1])[:, None] * variance[:, None] * responses[:, -1:]
    return Projection(
        level=centre + spread * level[:, None],
        rise=spread * rise,
        season=spread * (season[:, periods:] + departure[:, slots(cycle, ahead)]),
        responses=spread * np.sqrt(variance[:, None] * responses),
        doubt=spread**2 * (disagreement + slope_doubt[:, None] * ahead**2 + unseen),
        df=np.minimum(df, 2 * counts[1]),
        misfit=spread[:, 0] ** 2 * ((weights * misfit).sum(axis=0) + _ROUNDING),
        recency=recency[0] * seen,
        filled=centre + spread * (np.take_along_axis(values, source, 1) + season[:, :periods]),
    )


def _weighted_sums(weights: Floats, errors: Singles) -> Floats:
    """(S, G). Unlike a matrix product this adds in order, so no series' result depends on its batch."""
    return np.asarray(np.einsum("t,tsg->sg", weights.astype(np.float32), errors), dtype=np.float64)


def _paths(smoothed: Smoothed, settings: Settings, weights: Floats, horizon: int) -> tuple[Floats, Floats, Floats]:
    """The weighted mean level, the mean rise from it, and the variance between the candidates' paths.

    A path is level + drift * ahead + slope * reach, so its moments need no array over candidates, series and periods.
    """
    ahead, reach = np.arange(1.0, horizon + 1), settings.slope_reach(horizon)
    level = (weights * smoothed.level).sum(axis=0)
    parts: list[tuple[Floats, Floats]] = [
        (smoothed.level - level, np.ones_like(reach)),
        (smoothed.drift.astype(np.float64), np.broadcast_to(ahead, reach.shape)),
        (smoothed.slope.astype(np.float64), reach),
    ]
    rise, square = np.zeros((2, len(level), horizon))
    for state, course in parts:
        weighted = weights * state
        rise += weighted.T @ course
        for other_state, other_course in parts:
            square += (weighted * other_state).T @ (course * other_course)
    return level, rise, np.maximum(square - rise**2, 0)
