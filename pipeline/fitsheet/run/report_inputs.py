"""Gathers what each report is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from fitsheet.checks import CHECKS
from fitsheet.compare import share_of
from fitsheet.render import drawn_groups
from fitsheet.run.baseline import slopes_across_runs
from fitsheet.run.details import with_details
from fitsheet.run.methods import methods
from fitsheet.run.own_share import subset
from fitsheet.run.recording import versions
from fitsheet.run.response import Response
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset, by_column
from fitsheet.tables.differences import Differences
from fitsheet.tables.report_input import Comparison, ReportInput


def edition(analysis: Analysis, comparison: Comparison | None = None, created: datetime | None = None) -> ReportInput:
    config, model = analysis.dataset.study.config, analysis.dataset.study.model
    software = ", ".join(f"{name} {number}" for name, number in versions(with_reports=False).items())
    period = {"As of": config.data.as_of, "Window": config.data.window}
    provenance = (*((name, value) for name, value in period.items() if value), ("Software", software))
    checks = {one.name: one.title for one in CHECKS if one.applies(model) and (model.time or not one.needs_time)}
    whole = ReportInput(analysis, comparison, created or datetime.now(UTC), provenance, methods(config), checks)
    return _with_charted(whole)


def editions(responses: Sequence[Response], created: datetime) -> Iterator[list[ReportInput]]:
    """The whole run's, then those of each `split_by` value, with one for each y. They are made only when asked for."""
    wholes = [_whole(response, created) for response in responses]
    groups = [_groups_by_split_value(response.analysis.dataset) for response in responses]
    values = dict.fromkeys(value for own in groups for value in own)
    yield [replace(whole, split_values=tuple(value or "" for value in values)) for whole in wholes]
    for value in values:
        yield [
            _split(whole, response.differences, value, own[value])
            for whole, response, own in zip(wholes, responses, groups, strict=True)
            if value in own
        ]


def _whole(response: Response, created: datetime) -> ReportInput:
    analysis = response.analysis
    history = slopes_across_runs(response.baseline, analysis, created)
    return edition(analysis, share_of(response.differences, analysis.dataset, history, response.warnings), created)


def _groups_by_split_value(dataset: Dataset) -> dict[str | None, list[int]]:
    split_by = dataset.study.config.report.split_by
    if not split_by:
        return {}
    column = by_column(dataset.study.by.index(split_by))
    return dict(dataset.labels.group_by(column, maintain_order=True).agg("group_id").iter_rows())


def _split(whole: ReportInput, differences: Differences, value: str | None, group_ids: list[int]) -> ReportInput:
    assert whole.comparison
    own = subset(whole.analysis, group_ids)
    comparison = share_of(differences, own.dataset, whole.comparison.slope_history, is_split=True)
    return _with_charted(replace(whole, analysis=own, comparison=comparison, split_value=value or ""))


def _with_charted(report: ReportInput) -> ReportInput:
    return replace(report, analysis=with_details(report.analysis, drawn_groups(report)))
