"""Words for what is seen of a forecast."""

from fitsheet.language.advice import Said
from fitsheet.language.wording import Wording
from fitsheet.tables.evidence import AbsentPeriods, LastLeap, Replayed, SharedPeriods

NO_BEARING = "The forecast does not depend on this."


def naive_guess(step: str | None, is_seasonal: bool) -> str:
    """The yardstick of a backtest, for a series with this `time_step`."""
    if not is_seasonal:
        return "the last known value"
    unit = (step or "").removesuffix("s")
    if unit.endswith("day"):
        return "last week’s value"
    return "the previous day’s value" if unit.endswith(("hour", "minute", "second")) else "last year’s value"


def replayed(seen: Replayed, words: Wording) -> Said:
    tried = f"Tried on {words.numbers.count(seen.periods, 'earlier period')}, the forecast"
    if seen.misses:
        count = "all" if seen.misses == seen.periods else seen.misses
        return Said(f"{tried}’s interval missed {count} of them.", "Allow for more than the interval shows.")
    ours, theirs = words.y_gap(seen.error), words.y_gap(seen.naive_error)
    return Said(
        f"{tried} was off by {ours} on average, {naive_guess(seen.step, seen.is_seasonal)} by {theirs}.",
        "The simpler guess did better lately, so look at it too.",
    )


def last_leap(seen: LastLeap, words: Wording) -> Said:
    period, latest, usual = words.moment(seen.time, seen.step), words.y_amount(seen.latest), words.y_amount(seen.usual)
    if seen.is_unfinished:
        return Said(
            f"The latest period, {period}, looks unfinished: {latest} where about {usual} was due. "
            "The forecast leaves it out.",
            "If it is whole and the fall lasts, the forecast is too high. `data.as_of` keeps it out of the line too.",
        )
    side, upshot = ("above", "low") if seen.latest > seen.usual else ("below", "high")
    return Said(
        f"The latest value, {latest} for {period}, lies far {side} the {usual} that was expected. "
        "The forecast does not take it for the new level.",
        f"If that is the new level, the forecast is too {upshot}.",
    )


def absent_periods(seen: AbsentPeriods, words: Wording) -> Said:
    return Said(
        f"{words.numbers.percent(seen.share)} of the periods have no usable row, and {words.y} is never zero in the "
        "others. "
        "If zeros were left out, the forecast is too high.",
        "To count those periods as zero, add `absent: zero` under `predict`.",
    )


def shared_periods(_: SharedPeriods, words: Wording) -> Said:
    return Said(
        "Several rows share each period, so the forecast is for one such row, and has no totals.",
        f"Add the column that tells them apart to `by`, or sum {words.y} for each period in `data.query`.",
    )
