"""Gathers what run.json says of a run."""

import platform
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from fitsheet.config import Config
from fitsheet.publish.record import FORMAT_OF_ONE_RESPONSE, FORMAT_VERSION, Counts, Input, Record, ResponseRecord
from fitsheet.run.baseline import period_of
from fitsheet.run.gates import gates_after_upgrade, tripped_gates
from fitsheet.run.response import Response
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import InputFile
from fitsheet.tables.differences import Differences
from fitsheet.tables.schemas import EXTRAPOLATES

_LIBRARIES = ("duckdb", "polars", "numpy", "scipy")
_REPORT_LIBRARIES = ("altair", "vl-convert-python", "jinja2", "weasyprint")
_version = cache(version)


def versions(*, with_reports: bool) -> dict[str, str]:
    names = (*_LIBRARIES, *(_REPORT_LIBRARIES if with_reports else ()))
    own = {"fitsheet": _version("fitsheet"), "python": platform.python_version()}
    return own | {name: _version(name) for name in names}


def make_record(
    config: Config,
    responses: Sequence[Response],
    render_warnings: Sequence[str],
    run_id: str,
    created: datetime,
    files: dict[str, int],
    timings: dict[str, float],
) -> Record:
    datasets, baseline = [response.analysis.dataset for response in responses], responses[0].baseline
    own = {response.name: _own_record(response) for response in responses}
    is_several = len(responses) > 1
    return Record(
        format_version=FORMAT_VERSION if is_several else FORMAT_OF_ONE_RESPONSE,
        run_id=run_id,
        created=created,
        previous_run=baseline.previous.folder.name if baseline.previous else None,
        is_backfill=baseline.is_backfill,
        period=period_of(*datasets),
        versions=versions(with_reports=bool(config.report.formats)),
        config=config.redacted(),
        column_kinds={name: kind for dataset in datasets for name, kind in dataset.study.kinds.items()},
        baselines={} if is_several else datasets[0].study.baselines,
        form={} if is_several else own[responses[0].name].form,
        inputs=tuple(map(_input, datasets[0].ledger.inputs)),
        counts=_summed([record.counts for record in own.values()]),
        responses=own if is_several else {},
        warnings=(*_warnings(responses), *render_warnings),
        gates_tripped=_gates(config, responses, own),
        timings=timings,
        files=files,
    )


def _own_record(response: Response) -> ResponseRecord:
    dataset, counts = response.analysis.dataset, _counts(response.analysis, response.differences)
    choice = dataset.study.lessons.form
    form = choice.best.additions(choice.configured) if choice and choice.is_adopted else {}
    return ResponseRecord(period=period_of(dataset), baselines=dataset.study.baselines, counts=counts, form=form)


def _warnings(responses: Sequence[Response]) -> Iterator[str]:
    """Each once. One that does not hold for every y names those that it is about."""
    about: dict[str, list[str]] = {}
    for response in responses:
        notes = [note.text for note in response.analysis.dataset.ledger.notes if note.needs_attention]
        for text in dict.fromkeys(filter(None, [*response.warnings, response.differences.failure, *notes])):
            about.setdefault(text, []).append(response.name)
    for text, names in about.items():
        yield text if len(names) == len(responses) else f"With {' or '.join(names)} as y: {text}"


def _gates(config: Config, responses: Sequence[Response], own: dict[str, ResponseRecord]) -> dict[str, str]:
    """A gate trips if it does for any y."""
    reasons: dict[str, list[str]] = {}
    for response in responses:
        counts, compared = own[response.name].counts, response.differences.failure is None
        gates, previous = config.fail_on, response.baseline.previous
        if previous and response.differences.is_upgrade_alone:
            gates = gates_after_upgrade(gates, previous.record.counts)
        for gate, reason in tripped_gates(gates, counts, compared=compared).items():
            reasons.setdefault(gate, []).append(f"{reason} ({response.name})" if len(responses) > 1 else reason)
    return {gate: ", ".join(each) for gate, each in reasons.items()}


def _summed(counts: Sequence[Counts]) -> Counts:
    def total(values: list[Any]) -> int | dict[str, int]:
        if isinstance(values[0], int):
            return int(sum(values))
        return {key: sum(other.get(key, 0) for other in values) for value in values for key in value}

    return Counts.model_validate({name: total([getattr(own, name) for own in counts]) for name in Counts.model_fields})


def _input(file: InputFile) -> Input:
    modified = None if file.modified is None else datetime.fromtimestamp(file.modified, UTC)
    return Input(name=file.name, size=file.size, modified=modified, fingerprint=file.fingerprint)


def _counts(analysis: Analysis, differences: Differences) -> Counts:
    dataset, results = analysis.dataset, analysis.results
    usable = int(dataset.labels["n"].sum())
    dropped = dataset.ledger.reasons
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
