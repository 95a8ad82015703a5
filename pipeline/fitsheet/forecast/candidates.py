"""The settings of the smoother that compete to forecast each series. `benchmarks/forecast_trials.py` scores them."""

from functools import cache

from fitsheet.forecast.smoothing import Setting, Settings

_HALF_DRIFT = 0.6  # The theta method's is 0.5 (Hyndman and Billah, 2003).
_DAMPING = 0.9  # Gardner and McKenzie's (1985) usual value.
_STEADY_BY_THE_DAY = 0.3  # How much less likely a steady slope is there.
_SEASON_GAINS = (0.02, 0.17, 0.4)
_LEFT_FOR_SEASON = 0.7  # The more of an error the level takes, the less the season can.


def _passing(lasting: float, passing: float, fading: float) -> Setting:
    """Of each error one share lasts, and another fades away."""
    return Setting(lasting + passing, -passing * (1 - fading), fading, drift=_HALF_DRIFT)


# Each family has a prior weight, which its members share.
_FAMILIES = (
    # The level wanders, and a part of the history's slope goes on. A gain over 1 is momentum.
    (1.0, [Setting(gain, drift=_HALF_DRIFT) for gain in (0.03, 0.12, 0.25, 0.45, 0.7, 0.95, 1.2)]),
    # All of the slope goes on. With no gain, this is the regression line itself.
    (0.3, [Setting(gain, drift=1) for gain in (0, 0.15, 0.45, 0.9)]),
    # The slope follows the recent errors, and fades.
    (
        0.8,
        [
            Setting(gain, gain * share, _DAMPING, opening_slope=0.5)
            for gain in (0.12, 0.3, 0.6, 1.0)
            for share in (0.08, 0.3)
        ],
    ),
    # The series strays and comes back, as days and hours do with the weather.
    (0.3, [_passing(0.02, 0.35, 0.6), _passing(0.03, 0.75, 0.75), _passing(0.3, 0.5, 0.5), _passing(0.03, 1.0, 0.93)]),
)

FOR_EFFECTS = Settings(
    (
        *(Setting(gain, drift=1) for gain in (0, 0.1, 0.25, 0.5, 0.75, 1.0)),
        _passing(0.03, 0.6, 0.7)._replace(drift=1),
    )
)
"""Enough to tell how the errors carry over, which is all that the effects of regressors depend on."""


@cache
def candidates(cycles: int) -> Settings:
    """Series with two cycles are daily or finer. Their slope is mostly a slower season, and goes on only if steady."""
    each = []
    for season_gain in _SEASON_GAINS if cycles else (0,):
        for prior, family in _FAMILIES:
            for setting in family:
                left = 1 - _LEFT_FOR_SEASON * setting.level_gain
                drift, share = setting.drift, prior / len(family)
                if cycles > 1 and drift < 1:
                    drift = 0
                elif cycles > 1:
                    share *= _STEADY_BY_THE_DAY
                each.append(setting._replace(season_gain=season_gain * left, drift=drift, prior=share))
    return Settings(tuple(each))
