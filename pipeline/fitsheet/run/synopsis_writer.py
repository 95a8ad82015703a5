"""Keeps a synopsis of each report as it passes on its way to be drawn."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from fitsheet.config import Config
from fitsheet.deliver.synopses import Synopses, Synopsis
from fitsheet.publish.record import Period
from fitsheet.render import digest
from fitsheet.render.filenames import file_stem
from fitsheet.tables.report_input import ReportInput

_NOT_IN_THE_REPORT = ("execution", "history", "guards", "fail_on")
_STEADY_DIGITS = 8  # Parallel sums differ from run to run near the thirteenth.


class SynopsisWriter:
    def __init__(self, config: Config, period: Period) -> None:
        self._split_by, self._period = config.report.split_by, period.model_dump_json()
        settings = {key: value for key, value in config.redacted().items() if key not in _NOT_IN_THE_REPORT}
        self._settings = json.dumps(settings, sort_keys=True)
        self._synopses: list[Synopsis] = []
        self._taken: set[str] = set()

    def noting(self, reports: Iterable[Sequence[ReportInput]]) -> Iterator[Sequence[ReportInput]]:
        for inputs in reports:
            yield inputs  # First, so that the workers do not wait for us.
            self.note(inputs)

    def note(self, inputs: Sequence[ReportInput]) -> None:
        told, group = digest(inputs), inputs[0].split_value
        # A first report is new to its reader. And where the last run cannot be read, silence would say "no change".
        is_uncompared = any(not (report.comparison and report.comparison.previous_time) for report in inputs)
        substance = repr([self._settings, self._period, *map(_results, inputs)])
        self._synopses.append(
            Synopsis(
                group=group,
                title=told.title,
                lines=told.lines,
                has_news=told.has_news or is_uncompared,
                stem="report" if group is None else f"split/{file_stem(group, self._taken)}",
                fingerprint=hashlib.sha256(substance.encode()).hexdigest()[:16],
            )
        )

    def content(self) -> bytes:
        whole, *splits = self._synopses
        by_group = {str(synopsis.group): synopsis for synopsis in splits}
        synopses = Synopses(split_by=self._split_by, period=self._period, whole=whole, splits=by_group)
        return synopses.model_dump_json(indent=2).encode() + b"\n"


def _results(report: ReportInput) -> list[int]:
    """Hashes that any change in a report's data is sure to move, and their order is not."""
    results = report.analysis.results
    columns = (
        report.analysis.dataset.labels["label"],
        report.analysis.dataset.labels["n"],
        results.coefficients["estimate"].round_sig_figs(_STEADY_DIGITS),
        results.predictions["fitted"].round_sig_figs(_STEADY_DIGITS),
        results.totals["actual"].cast(pl.Float64).round_sig_figs(_STEADY_DIGITS),
    )
    return [int(column.hash().sum()) for column in columns]
