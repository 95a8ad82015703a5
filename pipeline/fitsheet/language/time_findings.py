"""Words for what is seen of a time series."""

from fitsheet.config.form import KEYS
from fitsheet.language.advice import Said, allowed_for, joined, remedy, with_remedy
from fitsheet.language.wording import Wording
from fitsheet.stats.calendar import CYCLES
from fitsheet.tables.evidence import (
    BaselineAtBound,
    BeatenByNaive,
    LevelShift,
    MissedHoldout,
    RefitDiffers,
    SeasonLeft,
    SerialErrors,
    SharedTrend,
    VagueBaseline,
)

_SET_ASIDE = {
    "trend": "With a trend allowed for",
    "trend_and_season": "With trend and season allowed for",
    "levels": "From one period to the next",
}


def serial_errors(seen: SerialErrors, words: Wording) -> Said:
    correlation = f"(correlation {words.numbers.fixed(seen.correlation, 2)})"
    if seen.correlation < 0:
        return Said(f"Each error tends to reverse the last {correlation}, so the intervals may be wider than need be.")
    if seen.standing == "refit":
        text = f"Each error tends to follow the last {correlation}, which would blur a plain fit."
        return Said(text, "The reported slopes come from a refit that allows for this.")
    advice = allowed_for(words.model)
    if seen.standing != "harmless":
        advice = joined(advice, remedy(words, "trend", "lags", "carryover"))
    if seen.standing == "wandering":
        text = f"Errors stay on one side for long stretches {correlation}, so the fit is less sure than it looks."
        return Said(text, advice)
    have = words.numbers.count(seen.periods, "period")
    worth = words.numbers.count(round(seen.effective_periods), "independent one")
    return Said(f"Each error tends to follow the last {correlation}, so {have} tell about as much as {worth}.", advice)


def refit_differs(seen: RefitDiffers, words: Wording) -> Said:
    x = seen.slope.variable
    plain = words.other_slope(seen.slope, seen.plain, seen.refitted)
    text = f"The result is for changes from one period to the next. Over longer stretches, {plain}."
    cause = f"{x.label} may act over several periods, or drift along with something else."
    return Said(text, joined(cause, remedy(words, "trend", "lags", "carryover")))


def season_left(seen: SeasonLeft, words: Wording) -> Said:
    cycle, modelled = CYCLES[seen.season], words.model.season
    text = f"A pattern that repeats each {cycle} explains {words.numbers.percent(seen.share)} of the remaining scatter."
    if modelled and CYCLES[modelled] != cycle:
        return Said(f"{text} The model takes one season, and has another.")
    return with_remedy(text, words, "seasonal term", "season")


def level_shift(seen: LevelShift, words: Wording) -> Said:
    gap = words.error(seen.size, rough=True).removeprefix("−")
    side = "above" if seen.size > 0 else "below"
    text = (
        f"From {words.moment(seen.time, seen.step)}, the level of {words.y} is about {gap} {side} the earlier pattern."
    )
    if seen.overturned:
        text += f" Allowing for that, {words.other_slope(seen.overturned, seen.after_allowing, seen.estimate)}."
    if words.model.intervention is None:
        return Said(text, "Find out what changed then.")
    return Said(text, "To see whether the answer depends on that, keep only the later rows with `data.where`.")


def shared_trend(seen: SharedTrend, words: Wording) -> Said:
    doubt = f"The link with {seen.slope.variable.label} may only be that both move with time."
    remaining = words.other_slope(seen.slope, seen.remaining, seen.estimate)
    advice = joined("Do not act on this slope.", remedy(words, "trend", "season"))
    return Said(f"{doubt} {_SET_ASIDE[seen.set_aside]}, {remaining}.", advice)


def missed_holdout(seen: MissedHoldout, words: Wording) -> Said:
    count = "all" if seen.misses == seen.periods else seen.misses
    return Said(
        f"Fitted without the last {seen.periods} periods, the model's interval missed {count} of them.",
        joined("Treat predictions with care.", remedy(words, *KEYS)),
    )


def vague_baseline(seen: VagueBaseline, words: Wording) -> Said:
    return Said(
        f"The earlier rows say so little of what {words.y} would have been that the interval of the difference is too "
        "wide to mean anything.",
        "Compare fewer periods with `data.as_of`, give more history, or add an x that the change did not affect.",
    )


def baseline_at_bound(seen: BaselineAtBound, words: Wording) -> Said:
    passed = "fall below zero" if seen.is_floor else f"rise above {words.y_amount(words.study.lessons.bounds.ceiling)}"
    return Said(
        f"Carried on, the earlier pattern would {passed}, so it could not have lasted. The baseline stops there.",
        "Compare fewer periods with `data.as_of`, or add an x that the change did not affect.",
    )


def beaten_by_naive(seen: BeatenByNaive, words: Wording) -> Said:
    naive = "the value a cycle earlier" if seen.is_seasonal else "the last known value"
    ours, theirs = words.y_gap(seen.error), words.y_gap(seen.naive_error)
    return Said(
        f"Over the last {seen.periods} periods the model was off by {ours} on average, {naive} by {theirs}.",
        "For a short-term forecast, the simpler guess would have done better.",
    )
