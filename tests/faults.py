"""Data with one fault of a chosen size, for each check. A negative size turns the fault upside down."""

import numpy as np
from scipy import special
from scipy.signal import lfilter

from fitting import months

ROWS = 240
STEPS = np.arange(ROWS)
_DRAW = np.random.default_rng(5)
_SHARES = (STEPS + 0.5) / ROWS
X = 1 + 9 * _DRAW.permutation(_SHARES)
# Shuffled quantiles: exactly bell-shaped, with a standard deviation of 1 and no wild value.
NOISE, OTHER = (special.ndtri(_DRAW.permutation(_SHARES)) for _ in range(2))
LINE = 100 + X


def _series(y, x=X):
    return {"t": months(ROWS, "2000-01"), "x": x, "y": y}


def few_rows(count):
    return {"x": np.arange(count), "y": 3.0 * np.arange(count) + NOISE[:count]}


def many_terms(rows):
    """Seven terms, of which only the first x matters."""
    return {f"x{place}": np.roll(OTHER, 40 * place)[:rows] for place in range(6)} | {"y": (NOISE + 50 * OTHER)[:rows]}


def bend(size, slope=1):
    return {"x": X, "y": 100 + slope * X + size * (X - 5.5) ** 2 + NOISE}


def far_row(x):
    """Row 10 keeps its y but moves out to `x`, and so flattens the line."""
    return {"x": np.where(STEPS == 9, x, X), "y": LINE + NOISE}


def faint_slope(slope):
    """Thirty rows, whose slope is on the edge of being clear."""
    return {"x": X[:30], "y": slope * X[:30] + NOISE[:30]}


def lone_lever(y, slope=1):
    """Row 10 lies far out in x, at this height above the others."""
    return {"x": np.where(STEPS == 9, 100, X), "y": slope * X + NOISE + y * (STEPS == 9)}


def wild_rows(size, count=1):
    """The rows nearest the middle of x, where they cannot tilt the line."""
    return {"x": X, "y": LINE + NOISE + size * np.isin(STEPS, np.abs(X - 5.5).argsort()[:count])}


def fan(first, last):
    """The errors' standard deviation runs from `first` to `last` along x."""
    return {"x": X, "y": LINE + NOISE * np.interp(X, [1, 10], [first, last])}


def lopsided(size):
    """Lognormal errors."""
    return {"x": X, "y": LINE + np.expm1(size * NOISE) / size}


def twin(vif, noise=1):
    """Both predictors have a slope of 1."""
    x2 = X + OTHER * X.std() / np.sqrt(vif - 1)
    return {"x": X, "x2": x2, "y": LINE + x2 + noise * NOISE}


def carried(correlation):
    return _series(LINE + lfilter([1], [1, -correlation], NOISE))


def yearly_wave(size):
    return _series(LINE + NOISE + size * np.sin(STEPS * np.pi / 6))


def step(size, step_in_x=0):
    """From January 2010."""
    later = STEPS >= ROWS / 2
    return _series(LINE + NOISE + size * later, X + step_in_x * later)


def shared_trend(wobble):
    """y and x have only time in common. The errors wander more as `wobble` grows."""
    return _series(STEPS / 10 + NOISE + wobble * OTHER.cumsum(), STEPS / 10 + X)


def partly_shared_trend(slope):
    """x has this slope of its own, beside the trend that it shares with y."""
    return _series(STEPS / 10 + slope * X + 0.3 * NOISE + 3 * OTHER, STEPS / 10 + X)


def late_drift(size):
    """The last twelve periods, which the backtest holds out, lie off the line."""
    return _series(LINE + NOISE + size * (STEPS >= ROWS - 12))
