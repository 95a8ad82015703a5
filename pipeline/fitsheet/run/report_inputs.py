"""Gathers what each report is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from fitsheet.checks import CHECKS
from fitsheet.compare import news_alone, share_of
from fitsheet.language import Wording
from fitsheet.render import drawn_groups
from fitsheet.run.baseline import slopes_across_runs
from fitsheet.run.before_and_after import before_and_after
from fitsheet.run.details import with_details
from fitsheet.run.latest_figures import latest_figures
from fitsheet.run.own_share import subset
from fitsheet.run.plain_methods import plain_methods
from fitsheet.run.recording import versions
from fitsheet.run.response import Response
from fitsheet.tables.analysis import Analysis, among
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import Differences, latest_period
from fitsheet.tables.report_input import Comparison, Period, ReportInput


def edition(
    analysis: Analysis,
    comparison: Comparison | None = None,
    created: datetime | None = None,
    sections: tuple[str, ...] | None = None,
) -> ReportInput:
    """`sections` are those that it will be asked for, if not the config's."""
    config, model = analysis.dataset.study.config, analysis.dataset.study.model
    software = ", ".join(f"{name} {number}" for name, number in versions(with_reports=False).items())
    period = {"As of": config.data.as_of, "Window": config.data.window}
    provenance = (*((name, value) for name, value in period.items() if value), ("Software", software))
    spare = analysis.dataset.study.lessons.spare
    bearing = (one for one in CHECKS if spare.has_labels or spare.is_unreadable or not one.needs_labels)
    checks = {one.name: one.title for one in bearing if one.applies(model) and (model.time or not one.needs_time)}
    methods = plain_methods(analysis.dataset.study)
    whole = ReportInput(analysis, comparison, created or datetime.now(UTC), provenance, methods, checks)
    return _with_charted(replace(whole, period=_period(analysis)), sections)


def _period(analysis: Analysis) -> Period | None:
    """Of the commonest frequency. One group that reports early does not move it."""
    series, times = analysis.results.groups.drop_nulls("time_step"), analysis.dataset.time_range
    if times is None or series.is_empty():
        return None
    step = str(series["time_step"].mode().min())
    if analysis.dataset.study.model.intervention is not None:  # The groups' own times end with their baselines.
        return Period(times[1], step)
    return Period(series.filter(time_step=step).select(latest_period(pl.col("time_max"))).item(), step)


def editions(responses: Sequence[Response], created: datetime) -> Iterator[list[ReportInput]]:
    """The whole run's, then those of each `split_by` value, with one for each y. They are made only when asked for."""
    wholes = [_whole(response, created) for response in responses]
    groups = [_groups_by_split_value(response.analysis.dataset) for response in responses]
    values = dict.fromkeys(value for own in groups for value in own)
    yield [replace(whole, split_values=tuple(value or "" for value in values)) for whole in wholes]
    blanks = [_blank(whole) if values else None for whole in wholes]
    for value in values:
        yield [
            _split(whole, blank, response.differences, value, own[value])
            for whole, blank, response, own in zip(wholes, blanks, responses, groups, strict=True)
            if value in own
        ]


def _whole(response: Response, created: datetime) -> ReportInput:
    analysis = response.analysis
    history = slopes_across_runs(response.baseline, analysis, created)
    whole = edition(analysis, share_of(response.differences, analysis.dataset, history, response.warnings), created)
    if analysis.dataset.study.config.report.audience == "manager":
        return replace(whole, latest=latest_figures(analysis, response.differences))
    return whole


def _groups_by_split_value(dataset: Dataset) -> dict[str | None, list[int]]:
    if not dataset.study.config.report.split_by:
        return {}
    return dict(dataset.labels.group_by(dataset.study.split_column, maintain_order=True).agg("group_id").iter_rows())


def _split(
    whole: ReportInput, blank: ReportInput | None, differences: Differences, value: str | None, group_ids: list[int]
) -> ReportInput:
    assert whole.comparison
    if blank and len(group_ids) == 1:
        is_own = pl.col(whole.analysis.dataset.study.split_column).eq_missing(value)
        news = news_alone(whole.comparison, differences, is_own, group_ids[0], Wording(blank.analysis.dataset.study))
        return replace(blank, comparison=news, split_value=value or "", group_id=group_ids[0])
    own = subset(whole.analysis, group_ids)
    comparison = share_of(differences, own.dataset, whole.comparison.slope_history, is_split=True)
    latest = None if whole.latest is None else whole.latest.filter(among(group_ids))
    return _with_charted(replace(whole, analysis=own, comparison=comparison, latest=latest, split_value=value or ""))


def _blank(whole: ReportInput) -> ReportInput | None:
    """What the briefs on one group start from, if they need no table of their own.

    A category's levels may be other groups', so only `subset` makes them safe to name.
    """
    study = whole.analysis.dataset.study
    report, model = study.config.report, study.model
    needs_tables = "xlsx" in report.formats or bool(report.extremes) or model.intervention is not None
    if report.audience != "manager" or needs_tables or any(one.is_category for one in model.inputs):
        return None
    return replace(whole, analysis=subset(whole.analysis, []), latest=None, whole_run=whole)


def _with_charted(report: ReportInput, sections: tuple[str, ...] | None = None) -> ReportInput:
    settings = report.analysis.dataset.study.config.report
    if settings.audience == "analyst" and "summary" in (sections or settings.sections):
        report = replace(report, before_and_after=before_and_after(report.analysis))
    return replace(report, analysis=with_details(report.analysis, drawn_groups(report, sections)))
