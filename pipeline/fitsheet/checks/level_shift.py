"""Did the series step to a new level and stay there?"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_PERIODS_FOR_SHIFT, SHORTEST_STRETCH, Fitted
from fitsheet.checks.finding import SKIPPED, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import any_along

_PLAIN_STEP, _DECISIVE = 3, 0.5


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if fitted.series is None:
        return findings.skip_untimed()
    findings.skip_unjudged()
    shift, calendar, slopes = fitted.series.shift, fitted.series.calendar, fitted.solution.slopes
    size = np.where(shift.found, shift.in_errors, np.nan)
    findings.measure(size, settings.shift_size, weight=size / (size + 3))
    moved = np.abs(shift.slopes_after - slopes)
    claimed = np.abs(slopes) > fitted.slope_margin
    decisive = (
        claimed
        & (size >= _PLAIN_STEP)[:, None]
        & (moved >= _DECISIVE * np.maximum(np.abs(slopes), np.abs(shift.slopes_after)))
    )

    def seen(g: int) -> str:
        when = words.moment(calendar.time[g, shift.first_row[g]], calendar.names[g])
        gap = words.error(shift.size[g], rough=True).removeprefix("−")
        side = "above" if shift.size[g] > 0 else "below"
        text = f"From {when}, the level of {words.label(model.y)} is about {gap} {side} the earlier pattern."
        if not decisive[g].any():
            return text
        j = decisive[g].argmax()
        return f"{text} Allowing for that, {words.other_slope(model.x[j], shift.slopes_after[g, j], slopes[g, j])}."

    findings.say(SKIPPED, ~shift.tested, "Too few periods to judge.")
    advice = "Find out what changed then. To fit the later stretch alone, set `data.window` or `data.where`."
    findings.warn(shift.found, any_along(decisive), seen, advice)
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        f"With {FEWEST_PERIODS_FOR_SHIFT} periods or more, finds the date, at least {SHORTEST_STRETCH} periods from "
        "either end, at which a step most improves the fit (Bai, 1997). It warns if the step fits better than a "
        f"smooth drift, has p < {settings.significance:g} after allowing for autocorrelation and for the number of "
        f"dates tried, and its size in typical errors (the measure) is {settings.shift_size:g} or more. Rows are then "
        f"judged as outliers against their own stretch. The group is unreliable if a step of {_PLAIN_STEP} typical "
        f"errors changes a claimed slope by {_DECISIVE:.0%}."
    )


CHECK = Check("level_shift", "Level shift", "Does one level hold for the whole period?", _method, run, True)
