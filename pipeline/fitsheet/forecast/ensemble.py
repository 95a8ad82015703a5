"""The forecast: on y's own scale and on its logarithm, weighted by which has served the series better."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fitsheet.forecast.candidates import FOR_EFFECTS, candidates
from fitsheet.forecast.effects import Effects, estimate_effects
from fitsheet.forecast.outlook import Outlook
from fitsheet.forecast.past import FEWEST_PERIODS, Past, mean_where
from fitsheet.forecast.projection import Projection, project
from fitsheet.forecast.spikes import Cleaned, clean, is_short, just_before
from fitsheet.stats.algebra import Floats, Ints, any_along
from fitsheet.stats.distributions import t_cutoff

_CELLS_AT_ONCE = 3_000_000  # Of periods, candidates and series: bounds the memory.
# The two scales err differently, so their mean beats either unless the evidence for one is overwhelming.
# The share of that evidence that counts is smaller for the logarithm, whose mistakes compound.
_FOR_LOG, _AGAINST_LOG = 0.05, 0.15
_SURELY_LOG = 0.9
_LEAP_LASTS = 0.25  # The chance that a last leap, which the forecast does not follow, is a new level.


@dataclass(frozen=True)
class _Scale:
    """The projection at the points asked for, (G, M) each."""

    projection: Projection
    base: Floats
    """All but the rise."""
    rise: Floats
    below: Floats
    above: Floats
    """How far the interval reaches."""
    shared: Floats


def forecast(past: Past, steps: Ints, planned: Floats, confidence: float, horizon: int) -> Outlook:
    """At (G, M) points, so many `steps` ahead up to the `horizon`, with the regressors `planned` there (G, k, M)."""
    groups, count, periods = past.regressors.shape
    runs = max(len(candidates(len(past.cycles)).each), len(FOR_EFFECTS.each) * (count + 1))
    at_once = max(1, _CELLS_AT_ONCE // (runs * (periods + round(sum(past.cycles[:1]))) + horizon))
    chunks = (slice(start, start + at_once) for start in range(0, groups, at_once))
    with np.errstate(all="ignore"):
        return Outlook.joined([_forecast(past.take(at), steps[at], planned[at], horizon, confidence) for at in chunks])


def _forecast(past: Past, steps: Ints, planned: Floats, horizon: int, confidence: float) -> Outlook:
    cleaned = cleaned_past(past)
    values = cleaned.values
    is_positive = ~any_along(values <= 0)
    logs = np.log(np.where(is_positive[:, None] | np.isnan(values), values, 1))
    log_doubt = np.nan_to_num(np.log1p(cleaned.doubt / values[:, -1]), posinf=0, neginf=0)

    def on_scale(series: Floats, leap: Floats) -> _Scale:
        effects = _effects(series, past)
        if effects:
            series = series - effects.of(past.regressors)
        projection = project(series, past.cycles, horizon, (np.ptp(past.regressors, axis=2) > 0).sum(axis=1))
        return _at_points(projection, effects, leap, steps, planned, confidence)

    plain, logged = on_scale(values, cleaned.doubt), on_scale(logs, log_doubt)
    share = np.where(is_positive, _share_of_log(past, plain.projection, logged.projection, logs), 0)[:, None]

    def mixed(on_plain: Floats, on_logs: Floats) -> Floats:
        return np.where(share > 0, (1 - share) * on_plain + share * on_logs, on_plain)

    # Growth seldom goes on compounding, so it does only as far as the series clearly has.
    compounding = np.maximum(share - _SURELY_LOG, 0) / (1 - _SURELY_LOG)
    simple = np.where(logged.rise > 0, 1 + logged.rise, np.exp(logged.rise))
    from_logs = np.exp(logged.base) * (simple + compounding * (np.exp(logged.rise) - simple))
    from_plain = plain.base + plain.rise
    estimate = mixed(from_plain, from_logs)
    low = mixed(from_plain - plain.below, from_logs * np.exp(-logged.below))
    # exp(above) would be right for normal logs, but a wide reach comes of falls, and would give an absurd top.
    high = mixed(from_plain + plain.above, np.exp(logged.base + logged.rise) * (1 + logged.above))
    apart = np.where(share > 0, np.sqrt(share * (1 - share)) * (from_logs - from_plain), 0) * special.ndtri(
        (1 + confidence) / 2
    )
    low, high = estimate - np.hypot(estimate - low, apart), estimate + np.hypot(high - estimate, apart)
    bounded = np.clip(estimate, past.floor, past.ceiling)
    # An estimate held at a bound keeps the room that it had on the open side.
    low, high = low + np.minimum(bounded - estimate, 0), high + np.maximum(bounded - estimate, 0)
    return Outlook(
        steps=steps,
        estimate=bounded,
        low=np.clip(low, past.floor, past.ceiling),
        high=np.clip(high, past.floor, past.ceiling),
        width=high - low,
        responses=mixed(_relative(plain.projection.responses), _relative(logged.projection.responses)),
        shared=mixed(plain.shared, logged.shared),
        unfinished=cleaned.unfinished,
        usual=cleaned.usual,
        steady=mixed(plain.projection.filled, np.exp(logged.projection.filled)),
    )


def _effects(values: Floats, past: Past) -> Effects | None:
    return estimate_effects(values, past.regressors, past.cycles) if past.regressors.shape[1] else None


def cleaned_past(past: Past) -> Cleaned:
    """A series too short or too restless to show an unfinished period by itself learns of it from the others."""
    own = _without_spikes(past)
    if past.arrived is None or not (shares := (past.arrived < 1) & is_short(past.values) & ~own.unfinished).any():
        return own
    # Made up to a whole period, the value still tells whether a fall just before it has lasted.
    values, before = past.values.copy(), just_before(past.values[shares])
    values[shares, -1] = np.fmin(values[shares, -1] / past.arrived[shares], before[:, -1])
    again = _without_spikes(replace(past, values=values))
    again.usual[shares] = np.maximum(values[shares, -1], np.median(before, axis=1))
    # A line through two values would pass for a certain trend, so there a usual one stands in.
    has_enough = (~np.isnan(values[shares])).sum(axis=1) > FEWEST_PERIODS
    again.values[shares, -1] = np.where(has_enough, np.nan, np.median(before, axis=1))
    return Cleaned(again.values, np.where(shares, 0, again.doubt), own.unfinished | shares, again.usual)


def _without_spikes(past: Past) -> Cleaned:
    """A value that the regressors explain is no spike."""
    on_scale = np.log(past.values) if past.is_logged else past.values
    if (effects := _effects(on_scale, past)) is None:
        return clean(past.values, past.cycles, past.values)
    explained = effects.of(past.regressors)
    rest = past.values / np.exp(explained) if past.is_logged else past.values - explained
    return clean(past.values, past.cycles, rest, np.exp(explained) if past.is_logged else 1.0)


def _at_points(
    projection: Projection, effects: Effects | None, leap: Floats, steps: Ints, planned: Floats, confidence: float
) -> _Scale:
    def there(by_step: Floats) -> Floats:
        return np.take_along_axis(by_step, steps - 1, 1)

    base = projection.level + there(projection.season)
    common = there(projection.doubt)
    if effects:
        base += effects.of(planned)
        common += effects.variance(planned, steps)
    variance = common + there(np.cumsum(projection.responses**2, axis=1))
    cutoff = t_cutoff(np.maximum(np.rint(projection.df), 1), 1 - confidence)[:, None]
    # A leap that lasts would move the series its own way only.
    down, up = (_LEAP_LASTS * part[:, None] ** 2 for part in (np.minimum(leap, 0), np.maximum(leap, 0)))
    below, above = cutoff * np.sqrt(variance + down), cutoff * np.sqrt(variance + up)
    shared = np.nan_to_num((common + down + up) / (variance + down + up))
    return _Scale(projection, base, there(projection.rise), below, above, shared)


def _share_of_log(past: Past, plain: Projection, logged: Projection, logs: Floats) -> Floats:
    """The weight of the logarithm. An amount among the regressors acts only on the scale that the model gives it."""
    # Twice the mean logarithm is the Jacobian that makes the two likelihoods comparable.
    gain = np.log(plain.misfit) - np.log(logged.misfit) - 2 * mean_where(logs, plain.recency)
    share = special.expit(
        np.where(gain > 0, _FOR_LOG, _AGAINST_LOG) * plain.recency.sum(axis=1) / 2 * np.nan_to_num(gain)
    )
    lowest, highest = past.regressors.min(axis=2, keepdims=True), past.regressors.max(axis=2, keepdims=True)
    has_only_flags = ((past.regressors == lowest) | (past.regressors == highest)).all(axis=(1, 2))
    return np.where(has_only_flags, share, float(past.is_logged))


def _relative(responses: Floats) -> Floats:
    return np.where(responses[:, :1] > 0, responses / responses[:, :1], 1)
