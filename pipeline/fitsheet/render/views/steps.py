"""Chooses what page one tells its reader to do."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from fitsheet.language.advice import joined
from fitsheet.language.change_told import ToldChange
from fitsheet.language.news import MOST_GROUPS_NAMED
from fitsheet.language.report import next_steps, steps_over_time
from fitsheet.language.report.forecast_story import beaten_by_guess, guess_tried, stretch_told
from fitsheet.language.report.next_steps import Step
from fitsheet.language.report.sum_notes import part_of_sum
from fitsheet.language.row_findings import fault_told
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.effect_steps import of_effects
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.listings import RISKY
from fitsheet.render.views.summary import NAME_ROOM
from fitsheet.render.views.table import shortened

_MOST_STEPS = 3
_MOST_OF_A_TOTAL, _MUCH_OF_A_TOTAL = 0.5, 0.1
_TO_LEAVE_OUT = RISKY & (pl.col("point_source") != "horizon")


def steps(context: ReportContext) -> list[tuple[Step, str]]:
    """The first few, each with the anchor of the section that has more, if the report has that section."""
    if not context.fitted_count:
        return []
    found = _of_one(context) if context.is_single else _of_many(context)
    distinct = dict.fromkeys(filter(None, found))
    return [(step, context.section(step.section)) for step in islice(distinct, _MOST_STEPS)]


def _of_one(context: ReportContext) -> Iterator[Step | None]:
    group = context.fitted.row(0, named=True)
    check = group["verdict_check"]
    if group["verdict"] == "unreliable":
        advice = context.results.findings.filter(pl.col("check").eq_missing(check))["advice"].drop_nulls()
        yield next_steps.hold_back(joined(group["reason"], *advice))
        return
    yield from _of_answer(context, is_rough=group["verdict"] == "caution")
    if check:
        yield next_steps.of_warning(fault_told(context.input.check_titles[check], group["reason"]))
    yield _of_extremes(context)


def _of_many(context: ReportContext) -> Iterator[Step | None]:
    if (context.fitted["verdict"] == "unreliable").all():  # Any further step would seem to clear some figure.
        yield from (next_steps.hold_back(None), _of_missing_data(context))
        return
    yield from _of_answer_and_verdicts(context)
    yield _of_missing_data(context)
    yield _of_beaten_forecasts(context)
    yield _of_extremes(context)
    yield _of_risky_predictions(context)


def _of_answer_and_verdicts(context: ReportContext) -> list[Step | None]:
    words, fitted = context.words, context.fitted.sort("attention_rank")
    unreliable, rough = (fitted.filter(verdict=name) for name in ("unreliable", "caution"))
    of_verdicts = next_steps.of_verdicts(words, _names(unreliable), _names(rough), fitted.height)
    unreliable_share = _share_of_total(context, unreliable["group_id"])
    if unreliable_share >= _MOST_OF_A_TOTAL:
        return [steps_over_time.hold_back_total(words, _names(unreliable)), of_verdicts]
    if 2 * unreliable.height >= fitted.height:
        return [of_verdicts, *_of_answer(context, is_rough=True)]

    doubted_share = unreliable_share + _share_of_total(context, rough["group_id"])
    are_most_doubted = 2 * (unreliable.height + rough.height) > fitted.height
    is_rough = are_most_doubted or doubted_share >= _MOST_OF_A_TOTAL or unreliable_share >= _MUCH_OF_A_TOTAL
    of_answer = list(filter(None, _of_answer(context, is_rough=is_rough)))
    room = _MOST_STEPS - 1 if unreliable.height else _MOST_STEPS  # Figures that must not be used are always named.
    return [*of_answer[:room], of_verdicts]


def _names(groups: pl.DataFrame) -> pl.Series:
    """Shortened, if they are few enough to be named."""
    labels = groups["label"]
    return pl.Series(shortened(labels.to_list(), NAME_ROOM)) if 0 < labels.len() <= MOST_GROUPS_NAMED else labels


def _share_of_total(context: ReportContext, group_ids: pl.Series) -> float:
    """What these groups make up of the total that page one gives; zero if it gives none."""
    kind = "forecast" if context.model.intervention is None else "intervention"
    return part_of_sum(context.results.totals.filter(kind=kind), pl.col("reported_estimate").abs(), group_ids)


def _of_answer(context: ReportContext, *, is_rough: bool) -> Iterator[Step | None]:
    if context.model.intervention is not None:
        yield from _of_intervention(context, is_rough=is_rough)
    elif context.periods_ahead and context.ahead.filter(~_TO_LEAVE_OUT).is_empty():
        yield _of_risky_predictions(context)
    elif context.periods_ahead:
        yield _of_forecast(context, is_rough=is_rough)
    else:
        yield from of_effects(context, is_rough=is_rough)


def _of_intervention(context: ReportContext, *, is_rough: bool) -> Iterator[Step]:
    if not (view := InterventionView.of_report(context)):
        return
    words, told = context.words, ToldChange(context.words, view.total)
    if told.is_clear and not told.is_vague:
        yield from steps_over_time.of_change(words, told, view.step, is_rough=is_rough)
    elif told.ends != (0, 0):
        is_clear = pl.col("reported_low") * pl.col("reported_high") > 0
        clear = 0 if context.is_single else view.members.filter(is_clear, pl.col("verdict") != "unreliable").height
        if clear <= context.model.rate * context.fitted_count:  # Chance alone could give so many.
            clear = 0
        early = ToldChange(words, view.early) if view.early else None
        yield steps_over_time.of_doubtful_change(words, told, early, clear)


def _of_forecast(context: ReportContext, *, is_rough: bool) -> Step:
    words, periods, totals = context.words, context.periods_ahead, context.grand_totals
    if context.is_single:
        (group,) = context.featured.values()
        totals = [total for total in group.totals if total["kind"] == "forecast"]
        if not totals:
            when = stretch_told(words, periods[0], periods[0], context.time_step)
            has_later = len(periods) > 1
            return steps_over_time.of_forecast(words, group.ahead[0], when, is_rough=is_rough, has_later=has_later)
    if not totals:
        return steps_over_time.of_own_forecasts(words)
    when = stretch_told(words, periods[0], periods[-1], context.time_step)
    return steps_over_time.of_forecast(words, totals[0], when, is_rough=is_rough)


def _of_missing_data(context: ReportContext) -> Step | None:
    if not (comparison := context.input.comparison):
        return None
    late = comparison.changes.filter(kind="missing_period")["group_id"].unique()
    if late.is_empty():
        return None
    return steps_over_time.of_missing_data(context.words, late.len(), _share_of_total(context, late))


def _of_beaten_forecasts(context: ReportContext) -> Step | None:
    if not context.periods_ahead:
        return None
    remarked = context.results.findings.filter(pl.col("level").is_in(["note", "warning"]), check="backtest")
    beaten = beaten_by_guess(context.fitted)
    if beaten.join(remarked, "group_id", "semi").is_empty():  # Chance alone would give some narrow losses.
        return None
    return steps_over_time.of_beaten(context.words, beaten["label"], guess_tried(beaten.row(0, named=True)))


def _of_risky_predictions(context: ReportContext) -> Step | None:
    predictions = context.results.predictions
    risky = predictions.filter(_TO_LEAVE_OUT)
    return next_steps.of_risky_predictions(context.words, risky, predictions.height) if risky.height else None


def _of_extremes(context: ReportContext) -> Step | None:
    count = context.settings.extremes
    return next_steps.of_extremes(context.words, count) if count and context.section("extremes") else None
