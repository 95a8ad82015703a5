"""The methods in words, for the report's appendix and the manual."""

from fitsheet.across.overview import EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS
from fitsheet.checks import CHECKS, recent_past, stakes
from fitsheet.checks.steadiness import NEAR
from fitsheet.config import Config
from fitsheet.config.model import CheckSettings
from fitsheet.fit.forms.search import CLEAR, LEAST_GAIN
from fitsheet.run.term_methods import term_methods

_FIT = (
    "Each group is fitted by ordinary least squares on all its usable rows, through a QR factorisation. No flagged row "
    "is removed. The classical statistics follow R's `lm`, `lmtest` and `sandwich`."
)
_AUTO = (
    "A slope's interval is the classical one unless another is at least 5% wider. HC3 (MacKinnon and White, 1985) "
    "allows for unequal spread. In a time series, AR(1) allows for errors that carry over, with degrees of freedom "
    "that reflect the doubt about their correlation; it is also fitted to blocks of periods, which reveals a slow "
    "drift under noise. The band about a series' line shows doubt about its tilt, around the mean of the period "
    "observed. From 20 rows in all, a prediction interval follows the leave-one-out errors: their typical size at its "
    "place, and the length of each tail. A group leans on all groups, and they on Student's t, which alone serves "
    "under 8 rows. A y that is never negative then stops at 0, and a share at the whole; where the line passes such a "
    "bound, the interval reaches from the bound. For periods ahead it also covers where the last error is likely to "
    "carry the next ones."
)
_CHOSEN = {
    "classical": "Intervals are classical: they assume independent errors of equal spread.",
    "hc3": "Intervals use HC3 standard errors (MacKinnon and White, 1985), which allow for unequal spread.",
    "hac": "Intervals use the standard errors of Newey and West (1987), which are often too narrow in short series.",
}
_CLAIMS = (
    "A slope is called significant only after controlling the false discovery rate across groups (Benjamini and "
    "Hochberg, 1995), so its own interval may exclude zero while no claim is made. An effect is little or none if its "
    "interval holds zero and stays under a fifth of a typical error, between two levels or over two standard "
    "deviations of x. Cochran's Q (1954) tests whether the groups share one slope. The common slope is their "
    "random-effects mean (DerSimonian and Laird, 1986). Its interval is for that mean of these groups and, where they "
    "share periods or clusters, holds even if they err as one. A weighted F test of the slopes sets the values of each "
    "`by` column against one another, like with like in the others. The pooled slope, from one fit to all the rows, is "
    "given only where it would mislead."
)
_VERDICTS = (
    "A warning calls for caution only if it could change what the report claims: the effect of the first x, that of "
    "another x if it is clear, or a prediction that was asked for. Unless a check says otherwise, allowing for the "
    f"fault must move such a slope by {stakes.MATERIAL:.0%} and out of its interval; or the fault must make the "
    f"typical error {stakes.BLURRING:g} times as large, and so widen that interval by {stakes.MATERIAL:.0%} of the "
    "slope. A curve, a season or a step counts against any prediction, as do rows that move the line by a third of a "
    "typical error. "
    "A group is unreliable if a warning is severe enough to overturn the result, and sound if none counts. "
    f"It keeps the previous run's verdict while the finding that would change it is within a factor of {NEAR:g} of "
    "its limit. Groups rank by verdict, then by the size of the main reason. Flagged rows rank by their distance from "
    "the expected value, in y's own units."
)
_FORMS = (
    "Other forms are fitted too, the same for all groups: logs, a curve, bends and, in a series, a trend, a season, a "
    "lag or a carry-over. Each is scored by its root mean square error, in y's own units, on rows that it has not "
    "seen: a series' later periods, other clusters, or else each row in turn. A large input is sampled. One is advised "
    f"only if it gains {LEAST_GAIN:.0%} and {CLEAR:g} standard errors, and not through rows far out in x or a step "
    "in time alone. A small gain must leave as many groups sound. Rows that it explains are then not flagged. "
    "`form: auto` fits it, and keeps the last run's until another wins as clearly. Intervals do not allow for this."
)
_TIME = (
    "The frequency is the usual distance between a group's times, and times at which it is always closed are no "
    "periods. Gaps are counted and otherwise ignored, as in R. "
    "Rows that share a period may be alike in any way. A series has stopped if it misses the last two periods of the "
    f"data. Outliers in one period form an event if they hit {EVENT_FEWEST_GROUPS} groups, "
    f"{EVENT_SHARE_OF_GROUPS:.0%} of all groups, and more than chance would."
)
_FORECAST = (
    "A prediction for a later period starts from the series' line and seasons, and lets each period's error correct "
    "the level, the slope and the season: exponential smoothing (Hyndman, Koehler, Ord and Snyder, 2008). Many "
    "settings run side by side, on y and on its logarithm, and are weighted by how well they have forecast the "
    "series. The seasons come from the calendar, and are shrunk by their noise. Planned x and controls act through "
    "generalised least squares under the same errors. Lone spikes are not followed. The interval adds the errors to "
    "come, the doubt about the slope and the effects, and the disagreement between the settings. Where time is the "
    "only x, faults of the line are notes, and the verdict is about the forecast."
)
_TOTALS = (
    "A total's interval allows for errors that carry over. That of all groups comes from a forecast of their summed "
    "series, so it allows for shocks that they share; it is never narrower than if they erred independently."
)
_INTERVENTION = (
    "The model is fitted on the rows before the date, and predicts those since; under a logarithm of y, their means "
    "(Duan, 1983). Where errors carry over, this baseline starts from their latest level, which then fades. The "
    "interval of the summed difference holds the new rows' errors and the doubt about the fit. It averages over models "
    "of the errors by their restricted likelihood: from independent ones to a random walk, under any amount of noise, "
    "and with a trend that may turn. Groups are taken to err together as far as they did before the date."
)
_SCENARIOS = (
    "A scenario's difference comes from the reported fit, with the interval of its slopes. Under a logarithm of y, "
    "each row changes in proportion to its own y. A contribution is the difference from having none of an x or, if it "
    "never comes near zero, from the group's lowest. A plan's total has a prediction interval. In a total of all "
    "groups, their errors cancel only as far as they did in the same stretches of time, or in the same clusters."
)


def _extrapolation(settings: CheckSettings) -> str:
    return (
        "A prediction is outside if any x is beyond its range in the group. It is hidden if each x is in range but the "
        "combination has more leverage than any row (Cook, 1975). It is in a gap if no row lies within "
        f"{settings.gap_size:g} standard deviations for each predictor, or further in a small group. Under a logarithm "
        "of y, the line estimates the median, not the mean. In a plan or beside another x, a later date counts only "
        "if it is further ahead than the data are long."
    )


def methods(config: Config | None) -> tuple[tuple[str, str], ...]:
    """A title and a paragraph for each method that this config uses; with None, for all, at their defaults."""
    settings = config.checks if config else CheckSettings()
    timed = config is None or config.model.time is not None
    looks_ahead = config is None or config.looks_ahead
    has_sums = config is None or config.predict.scenarios or (config.predict.totals and not config.predict.horizon)
    checks = [check for check in CHECKS if looks_ahead or check is not recent_past.CHECK]
    return (
        ("The fit", _FIT),
        ("Intervals", _CHOSEN.get(config.model.intervals, _AUTO) if config else _AUTO),
        *term_methods(config.model if config else None),
        ("Other forms", _FORMS),
        ("Claims across groups", _CLAIMS),
        ("Verdicts", _VERDICTS),
        *((check.title.title, check.method(settings)) for check in checks if timed or not check.needs_time),
        ("Extrapolation", _extrapolation(settings)),
        *([("Time series", _TIME)] if timed else []),
        *([("Forecasts", _FORECAST)] if looks_ahead else []),
        *([("Totals", _TOTALS)] if config is None or (config.predict.totals and config.predict.horizon) else []),
        *([("Before and after", _INTERVENTION)] if config is None or config.model.intervention else []),
        *([("Plans and scenarios", _SCENARIOS)] if has_sums else []),
    )
