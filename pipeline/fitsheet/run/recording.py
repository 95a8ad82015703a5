"""Gathers what run.json says of a run."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version

import polars as pl

from fitsheet.publish.record import FORMAT_VERSION, Counts, Input, Record
from fitsheet.run.baseline import Baseline, period_of
from fitsheet.run.gates import tripped_gates
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import InputFile
from fitsheet.tables.differences import Differences
from fitsheet.tables.schemas import EXTRAPOLATES

_LIBRARIES = ("duckdb", "polars", "numpy", "scipy")
_REPORT_LIBRARIES = ("altair", "vl-convert-python", "jinja2", "weasyprint")


def versions(*, with_reports: bool) -> dict[str, str]:
    names = (*_LIBRARIES, *(_REPORT_LIBRARIES if with_reports else ()))
    return {"fitsheet": version("fitsheet"), "python": platform.python_version()} | {n: version(n) for n in names}


def make_record(
    analysis: Analysis,
    differences: Differences,
    baseline: Baseline,
    warnings: tuple[str, ...],
    run_id: str,
    created: datetime,
    files: dict[str, int],
    timings: dict[str, float],
) -> Record:
    dataset, counts = analysis.dataset, _counts(analysis, differences)
    config = dataset.study.config
    notes = [note.text for note in dataset.ledger.notes if note.needs_attention]
    return Record(
        format_version=FORMAT_VERSION,
        run_id=run_id,
        created=created,
        previous_run=baseline.previous.folder.name if baseline.previous else None,
        is_backfill=baseline.is_backfill,
        period=period_of(dataset),
        versions=versions(with_reports=bool(config.report.formats)),
        config=config.redacted(),
        column_kinds=dict(dataset.study.kinds),
        baselines=dataset.study.baselines,
        inputs=tuple(map(_input, dataset.ledger.inputs)),
        counts=counts,
        warnings=(*warnings, *([differences.failure] if differences.failure else []), *notes),
        gates_tripped=tripped_gates(config.fail_on, counts, compared=differences.failure is None),
        timings=timings,
        files=files,
    )


def _input(file: InputFile) -> Input:
    modified = None if file.modified is None else datetime.fromtimestamp(file.modified, UTC)
    return Input(name=file.name, size=file.size, modified=modified, fingerprint=file.fingerprint)


def _counts(analysis: Analysis, differences: Differences) -> Counts:
    dataset, results = analysis.dataset, analysis.results
    usable = int(dataset.labels["n"].sum())
    dropped = dict(dataset.ledger.dropped.group_by("reason").agg(pl.sum("rows")).sort("reason").iter_rows())
    return Counts(
        rows_read=usable + sum(dropped.values()),
        rows_usable=usable,
        rows_dropped=dropped,
        groups=results.groups.height,
        verdicts=results.verdict_counts,
        outliers=results.new_outliers.height,
        extrapolations=results.predictions.filter(EXTRAPOLATES).height,
        changes=dict(differences.changes.group_by("kind", maintain_order=True).len().iter_rows()),
    )
