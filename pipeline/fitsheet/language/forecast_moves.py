"""Words for how the newest period compared with its forecast, and how the forecast has moved."""

import polars as pl

from fitsheet.language.grammar import listed
from fitsheet.language.wording import Wording

_STRETCH = ("kind", "name", "time_min", "time_max", "time_step")
_WAS, _NOW = pl.col("was"), pl.col("now")
_NO_GAP = 0.0005  # It would read as 0.0%.


def newest_told(words: Wording, moves: pl.DataFrame, groups: int) -> str:
    """`moves` are the `FORECAST_MOVES` of a report on so many `groups`. Empty if there is nothing to tell."""
    own = _commonest(moves.filter(kind="newest"))
    # Where no row means zero, the groups that have one are those that did well.
    if own.is_empty() or (words.study.config.predict.absent == "zero" and own.height < groups):
        return ""
    subject = f"{words.y} for {_when(words, own)}"
    if not _has_one_figure(words, own):
        return f"Against the forecast from the previous run's data, {subject} came in {_counted(words, own)}."
    was, now = own.select(_WAS.sum(), _NOW.sum()).row(0)
    gap = _gap(words, was, now)
    side = f"{gap} {'above' if now > was else 'below'}" if gap else "level with"
    return (
        f"{subject} came to {words.y_amount(now)}{_where(words, own, groups)}, "
        f"{side} the {words.y_amount(was)} forecast from the previous run's data."
    )


def revision_told(words: Wording, moves: pl.DataFrame, groups: int) -> str:
    """As `newest_told`: of a whole year that both runs reach, or else of the periods that both forecast."""
    if (own := _commonest(moves.filter(pl.col("kind") != "newest"))).is_empty():
        return ""
    subject = f"The forecast of {words.y} for {_when(words, own)}"
    if not _has_one_figure(words, own):
        return f"{subject} is now {_counted(words, own)}."
    was, now = own.select(_WAS.sum(), _NOW.sum()).row(0)
    subject += _where(words, own, groups)
    if not (gap := _gap(words, was, now)):
        return f"{subject} is about the same as last time."
    move = f"{subject} is {gap} {'higher' if now > was else 'lower'} than last time"
    if words.study.config.report.audience == "manager":  # A brief's rounded figures could hide the move.
        return f"{move}."
    return f"{move}: {words.y_amount(now)}, against {words.y_amount(was)}."


def _commonest(moves: pl.DataFrame) -> pl.DataFrame:
    """Those of the stretch that most groups share. Of equals, the first year, and then the latest periods."""
    ranked = moves.with_columns(groups=pl.len().over(_STRETCH)).sort(
        "groups", "name", "time_max", "group_id", descending=[True, False, True, False], nulls_last=True
    )
    return ranked.filter(pl.col(name).eq_missing(pl.col(name).first()) for name in _STRETCH)


def _has_one_figure(words: Wording, own: pl.DataFrame) -> bool:
    return own.height == 1 or (words.study.config.predict.totals and words.study.groups_add_up)


def _when(words: Wording, own: pl.DataFrame) -> str:
    year, first, last, step = own.select(_STRETCH[1:]).row(0)
    return year or " to ".join(dict.fromkeys(words.moment(time, step) for time in (first, last)))


def _where(words: Wording, own: pl.DataFrame, groups: int) -> str:
    if own.height < groups:
        return f" in {words.numbers.fixed(own.height)} of {words.group_count(groups)}"
    return " in all groups" if groups > 1 else ""


def _counted(words: Wording, own: pl.DataFrame) -> str:
    gap, least = _NOW - _WAS, _NO_GAP * _WAS.abs()
    ways = {"higher": gap > least, "lower": gap < -least, "level": gap.abs() <= least}
    counts = own.select(holds.sum().alias(way) for way, holds in ways.items()).row(0, named=True)
    return listed(f"{way} in {words.group_count(count)}" for way, count in counts.items() if count)


def _gap(words: Wording, was: float, now: float) -> str:
    """Without its sign, and empty if it would not show. From zero or a loss, or in a percentage, it is in y's units."""
    gap = abs(now - was)
    if gap <= _NO_GAP * abs(was) or words.y_amount(was) == words.y_amount(now):
        return ""
    if words.is_in_points:
        return f"{words.numbers.number(gap, 2)} points"
    return words.numbers.percent(gap / was, 1) if was > 0 and now >= 0 else words.y_amount(gap)
