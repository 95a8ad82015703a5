"""How far to trust an answer, in one sentence, and what it rests on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from fitsheet.language.brief.everyday import percent
from fitsheet.language.change_told import ToldChange
from fitsheet.language.grammar import listed, plural
from fitsheet.language.news import MOST_GROUPS_NAMED, named_or_counted
from fitsheet.language.report.forecast_story import guess_tried
from fitsheet.language.report.intervention_story import rests_on_unfinished
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.sum_notes import part_of_sum, periods_told
from fitsheet.stats.algebra import Floats

_REASONS = {
    "sample_size": "the records are too few, or too alike, to be sure",
    "influence": "a few unusual records sway the result",
    "outliers": "some records lie far from the rest",
    "linearity": "the real pattern bends in a way that this does not capture",
    "equal_variance": "the figures scatter much more in some cases than in others",
    "normality": "the figures now and then take unusually large swings",
    "collinearity": "the factors move together, so their effects are hard to tell apart",
    "independence": "the figures drift for long stretches",
    "seasonality": "it does not allow for the seasons",
    "level_shift": "the figures that it rests on stepped to a new level partway through",
    "spurious_trend": "both may simply have moved with time",
    "backtest": "it did poorly when tried on past periods",
    "baseline": "the earlier figures are a poor guide to what would have happened",
    "recent_past": "the latest figures look unusual or incomplete",
    "left_out": "some factors could not be measured here",
    "omitted_category": "it does not compare like with like, and the result changes if it does",
    "repeated_units": "many records are repeats of the same cases",
    "forced_origin": "it assumes a start from zero, which the figures do not bear out",
    "lost_zeros": "it leaves out the records at zero",
    "limits": "many figures sit at a floor or a ceiling",
}
_OTHER_REASON = "the figures do not follow the pattern well"
_ROOT_CAUSE = "omitted_category"  # It makes records look unusual and a line look bent, so it is the reason to give.
_WIDE_MISS = 0.1  # Of y. A forecast that usually misses by more needs a margin, however sound its method.

NOTHING_NEW = "There are no new usable figures since the last report."


class Trust(NamedTuple):
    verdict: str
    text: str
    is_unqualified: bool = False
    """It says only that the checks found nothing."""


def trust_in_one(
    words: Phrases, facts: Record, findings: Sequence[Record], recent: Floats | None, *, was_surprised: bool
) -> Trust:
    """`recent` are the latest y, if the answer is a forecast."""
    verdict, check = facts["verdict"], facts["verdict_check"]
    if any(finding["check"] == _ROOT_CAUSE and finding["bearing"] == "counts" for finding in findings):
        check = _ROOT_CAUSE
    reason = _REASONS.get(check, _OTHER_REASON)
    if check == "sample_size" and (facts["residual_df"] or 0) > 1 and _is_exact(facts):
        reason = "the figures never vary, or are simply calculated from one another"
    if verdict == "unreliable":
        return Trust(verdict, f"Do not act on {_doubted(words)} yet: {reason}.")
    if verdict == "caution":
        return Trust(verdict, f"Take {_doubted(words)} as a rough guide: {reason}.")
    if recent is None or (error := facts["backtest_error"]) is None:
        return _without_doubt(words)
    if facts["unfinished_time"] is not None:
        recent, was_surprised = recent[:-1], False
    usual = float(np.abs(recent).mean())
    is_relative = recent.min() > 0 and not words.is_in_points
    size = percent(words, error / usual) if is_relative else words.y_gap(error, 2)
    periods = periods_told(words, 2, facts["time_step"]).partition(" ")[2]
    record = f"tried on past {periods}, forecasts were off by about {size}"
    if was_surprised:
        return Trust("caution", "Plan with a wide margin: the latest figure fell outside its likely range.")
    if error > _WIDE_MISS * usual:
        return Trust("caution", f"Plan with a wide margin: {record}.")
    is_remarked_on = any(one["check"] == "backtest" and one["level"] != "pass" for one in findings)
    if is_remarked_on and error > facts["backtest_naive_error"]:
        guess = guess_tried(facts)
        return Trust(verdict, f"Look at {guess} too, as repeating it did better: {record}.")
    return Trust(verdict, f"You can plan on this: {record}.")


def _is_exact(facts: Record) -> bool:
    return facts["r_squared"] is None or math.isclose(facts["r_squared"], 1)


def _doubted(words: Phrases) -> str:
    """The actual figures are not in doubt."""
    return "the outlook" if words.model.is_all_time and words.model.intervention is None else "this"


def _without_doubt(words: Phrases) -> Trust:
    return Trust("sound", f"The checks found no reason to doubt this{_cause(words)}.", is_unqualified=True)


def _cause(words: Phrases) -> str:
    if words.model.is_all_time or words.model.intervention is not None:
        return ""
    if words.model.x[0].is_category:
        return ", though a gap alone does not show its cause"
    return ", though a link is no proof of cause"


def trust_in_change(told: ToldChange, of_fit: Trust) -> Trust:
    """A sound fit does not make an answer of "cannot tell"."""
    if told.is_vague:
        if of_fit.verdict == "unreliable":
            return of_fit
        return Trust("unreliable", f"Do not act on this yet: {_REASONS['baseline']}.")
    if told.is_clear and rests_on_unfinished(told.total) and of_fit.verdict == "sound":
        return Trust("caution", f"Take this as a rough guide: {_REASONS['recent_past']}.")
    if told.is_clear or told.ends == (0, 0):
        return of_fit
    warning = "Do not read this as “no effect”: a real change within that range could go unseen."
    if of_fit.is_unqualified:
        return Trust("caution", warning)
    return Trust("caution" if of_fit.verdict == "sound" else of_fit.verdict, f"{of_fit.text} {warning}")


def trust_in_all(words: Phrases, groups: pl.DataFrame, findings: pl.DataFrame, totals: pl.DataFrame) -> Trust:
    """`groups` are `GROUPS` with their `label`. The verdict is that of most, but never sound if one is unreliable."""
    fitted = groups.filter(status="fitted").sort("attention_rank")
    unreliable, rough = (fitted.filter(verdict=name)["label"] for name in ("unreliable", "caution"))
    sound = fitted.height - unreliable.len() - rough.len()
    if sound == fitted.height:
        return _without_doubt(words)
    clauses = []
    if sound:
        clauses.append(f"holds up in {words.numbers.fixed(sound)} of {words.group_count(fitted.height)}")
    if rough.len():
        clauses.append(f"is a rough guide in {named_or_counted(words, rough)}")
    part = _unreliable_part(words, fitted, totals)
    if unreliable.len():
        whole = "the total" if words.model.intervention is None else f"all {words.y}"  # Not of the difference.
        weight = f", which {plural(unreliable.len(), 'makes', 'make')} up {percent(words, part)} of {whole}"
        if _make_most_of_range(fitted, totals) and 2 * part < 1:
            weight += " but most of its range"
        clauses.append(
            f"should not be acted on in {named_or_counted(words, unreliable)}{weight if 0 < part < 1 else ''}"
        )
    verdict = "sound" if 2 * sound > fitted.height and unreliable.is_empty() else "caution"
    if 2 * unreliable.len() >= fitted.height or 2 * part >= 1:
        verdict = "unreliable"
    reason = "" if verdict == "sound" else _usual_reason(fitted.filter(pl.col("verdict") != "sound"), findings)
    return Trust(verdict, f"{_doubted(words).capitalize()} {'; it '.join(clauses)}{reason}.")


def _unreliable_part(words: Phrases, fitted: pl.DataFrame, totals: pl.DataFrame) -> float:
    """Of the sum of all groups that the brief gives, or zero if it gives none."""
    kind, size = ("forecast", "reported_estimate") if words.model.intervention is None else ("intervention", "actual")
    unreliable = fitted.filter(verdict="unreliable")["group_id"]
    return 0 if words.study.is_averaged else part_of_sum(totals.filter(kind=kind), pl.col(size), unreliable)


def _make_most_of_range(fitted: pl.DataFrame, totals: pl.DataFrame) -> bool:
    """The unreliable groups do, in a summed forecast."""
    own = totals.filter(kind="forecast").join(fitted.select("group_id", "verdict"), on="group_id")
    width = pl.col("reported_high") - pl.col("reported_low")
    return bool(own.select(2 * width.filter(pl.col("verdict") == "unreliable").sum() > width.sum()).item())


def _usual_reason(doubted: pl.DataFrame, findings: pl.DataFrame) -> str:
    """That of over half of these groups or, failing that, of the first, which needs the most attention."""
    mixed = findings.filter(check=_ROOT_CAUSE, bearing="counts").height
    for check, count in [(_ROOT_CAUSE, mixed), *doubted["verdict_check"].value_counts().rows()]:
        if 2 * count > doubted.height:
            opening = "The usual reason is that" if doubted.height > 1 else "There,"
            return f". {opening} {_REASONS.get(check, _OTHER_REASON)}"
    label, check = doubted.select("label", "verdict_check").row(0)
    return f". In {label}, {_REASONS.get(check, _OTHER_REASON)}"


def no_answer(words: Phrases, groups: Sequence[Record]) -> str:
    """Where every one of these was skipped."""
    rows = sum(group["n"] for group in groups)
    if words.model.intervention is not None:
        return f"There is no answer for {words.y}: the records from before the change are too few to compare with."
    if not rows:
        return f"There are no usable figures for {words.y}, so there is no answer yet."
    records = words.numbers.count(rows, "record")
    return f"There is no answer for {words.y} yet: the figures ({records}) are too few or too alike to show a pattern."


def left_out(words: Phrases, labels: pl.Series) -> list[str]:
    return [f"Left out, for lack of suitable figures: {listed(labels, MOST_GROUPS_NAMED)}."] if labels.len() else []


def basis(words: Phrases, used: int, unusable: int) -> str:
    text = words.numbers.count(used, "record")
    return f"{text} ({words.numbers.fixed(unusable)} more could not be used)" if unusable else text


def doubts_of_data(gists: Sequence[str]) -> list[str]:
    distinct = [gist for gist in dict.fromkeys(gists) if gist]
    return [f"Ask whoever prepares this report to check its data: {'; '.join(distinct)}."] if distinct else []


def small_print(words: Phrases, bases: dict[str, str], *, has_ranges: bool) -> str:
    """`bases` holds each y's `basis`, by its label."""
    distinct = set(bases.values())
    size = distinct.pop() if len(distinct) == 1 else listed(f"{size} for {y}" for y, size in bases.items())
    likely = f" A “likely” range should hold {words.level} of the time." if has_ranges else ""
    return f"Based on {size}.{likely}"
