"""Gathers what each report is made from."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from fitsheet.checks import CHECKS
from fitsheet.compare import share_of
from fitsheet.render import drawn_groups
from fitsheet.run.analyse import subset
from fitsheet.run.baseline import Baseline, slopes_across_runs
from fitsheet.run.details import with_details
from fitsheet.run.methods import methods
from fitsheet.run.recording import versions
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import by_column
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


def editions(
    analysis: Analysis, differences: Differences, baseline: Baseline, warnings: tuple[str, ...], created: datetime
) -> Iterator[ReportInput]:
    """The whole run's, then one for each `split_by` value. Each is made only when it is asked for."""
    config, history = analysis.dataset.study.config, slopes_across_runs(baseline, analysis, created)
    whole = edition(analysis, share_of(differences, analysis.dataset, history, warnings), created)
    yield whole
    if config.report.split_by:
        column = by_column(config.model.by.index(config.report.split_by))
        for value, ids in analysis.dataset.labels.group_by(column, maintain_order=True).agg("group_id").iter_rows():
            own = subset(whole.analysis, ids)
            comparison = share_of(differences, own.dataset, history, is_split=True)
            yield _with_charted(replace(whole, analysis=own, comparison=comparison, split_value=value or ""))


def _with_charted(report: ReportInput) -> ReportInput:
    return replace(report, analysis=with_details(report.analysis, drawn_groups(report)))
