"""Would the model have predicted the latest periods?"""

import numpy as np
from scipy import special

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import NOTE, SKIPPED, WARNING, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary

_MOST_MISSED = 0.5
_CLEARLY_WORSE = 1.1


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if fitted.series is None:
        return findings.skip_untimed()
    test = fitted.series.backtest
    missed = 1 - test.coverage
    findings.measure(missed, _MOST_MISSED, weight=0.35 * missed)
    misses = np.rint(missed * test.periods)
    by_chance = special.betainc(misses, test.periods - misses + 1, 1 - model.confidence)

    def outside(g: int) -> str:
        count = "all" if misses[g] == test.periods[g] else f"{misses[g]:.0f}"
        return f"Fitted without the last {test.periods[g]:.0f} periods, the model's interval missed {count} of them."

    def beaten(g: int) -> str:
        naive = "the value a cycle earlier" if test.seasonal[g] else "the last known value"
        ours, theirs = words.amount(model.y, test.error[g]), words.amount(model.y, test.naive_error[g])
        return (
            f"Over the last {test.periods[g]:.0f} periods the model was off by {ours} on average, {naive} by {theirs}."
        )

    findings.say(SKIPPED, np.isnan(missed), "Too few periods to hold some back.")
    advice = "Treat predictions with care. A shorter `data.window` follows recent behaviour better."
    findings.say(WARNING, (missed >= _MOST_MISSED) & (by_chance < settings.significance), outside, advice)
    worse = (test.error > _CLEARLY_WORSE * test.naive_error) & ~fitted.solution.exact
    findings.say(NOTE, worse, beaten, "For a short-term forecast, the simpler guess would have done better.")
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Refits without the latest quarter of the periods, at least 3 and at most 12, and predicts them from their "
        f"actual x. It warns if the reported interval misses {_MOST_MISSED:.0%} of them (the measure) and "
        f"p < {settings.significance:g}. It leaves a note if the mean absolute error is {_CLEARLY_WORSE:g} times that "
        "of the better naive forecast: the last known value, or the value a seasonal cycle earlier."
    )


CHECK = Check("backtest", "Backtest", "Would it have predicted the latest periods?", _method, run, True)
