"""Keeps a synopsis of each report as it passes on its way to be drawn."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import polars as pl

from fitsheet.config import Config
from fitsheet.deliver.synopses import RERUN, SYNOPSES_FILE, Synopses, Synopsis
from fitsheet.errors import UnreadableRunError
from fitsheet.publish.folder import OutputFolder
from fitsheet.publish.record import Period
from fitsheet.publish.stored_runs import StoredRun
from fitsheet.render import digest
from fitsheet.render.filenames import report_stem
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.report_input import ReportInput

_NOT_IN_THE_REPORT = ("execution", "history", "guards", "fail_on")
_STEADY_DIGITS = 8  # Parallel sums differ from run to run near the thirteenth.


class SynopsisWriter:
    def __init__(self, config: Config, period: Period, previous: StoredRun | None, created: datetime) -> None:
        self._heading = config.title or "Report"
        self._split_by, self._period = config.report.split_by, period.model_dump_json()
        settings = {key: value for key, value in config.redacted().items() if key not in _NOT_IN_THE_REPORT}
        self._settings = json.dumps(settings, sort_keys=True)
        self._synopses: list[Synopsis] = []
        self._taken: set[str] = set()
        self._hashes: list[dict[str | None, int]] = []
        """For each y, from the whole report, which comes first."""
        self._just_before: Synopses | None = None
        if previous and abs(created - previous.record.created) < RERUN:
            with suppress(UnreadableRunError):
                self._just_before = stored_synopses(previous)

    def noting(self, reports: Iterable[list[ReportInput]], folder: OutputFolder) -> Iterator[list[ReportInput]]:
        """After the last report, the synopses are written to the folder."""
        for inputs in reports:
            yield inputs  # First, so that the workers do not wait for us.
            self._note(inputs)
        whole, *splits = self._synopses
        by_group = {str(synopsis.group): synopsis for synopsis in splits}
        synopses = Synopses(
            heading=self._heading, split_by=self._split_by, period=self._period, whole=whole, splits=by_group
        )
        folder.write(SYNOPSES_FILE, synopses.model_dump_json(indent=2).encode() + b"\n")

    def _note(self, inputs: Sequence[ReportInput]) -> None:
        told, group = digest(inputs), inputs[0].split_value
        # A first report is new to its reader. And where the last run cannot be read, silence would say "no change".
        is_uncompared = any(not (report.comparison and report.comparison.previous_time) for report in inputs)
        if group is None:
            self._hashes = [_result_hashes(report.analysis) for report in inputs]
        substance = repr([self._settings, self._period, *(hashes.get(group) for hashes in self._hashes)])
        synopsis = Synopsis(
            group=group,
            title=told.title,
            lines=told.lines,
            news=told.news,
            has_news=told.has_news or is_uncompared,
            stem=report_stem(group, self._taken),
            fingerprint=hashlib.sha256(substance.encode()).hexdigest()[:16],
        )
        earlier = self._just_before and self._just_before.of(group)
        if earlier and earlier.fingerprint == synopsis.fingerprint:
            # A rerun finds no change, but the first run's news may have reached nobody yet.
            synopsis = earlier.model_copy(update={"stem": synopsis.stem})
        self._synopses.append(synopsis)


def stored_synopses(run: StoredRun) -> Synopses:
    path = run.folder / SYNOPSES_FILE
    if SYNOPSES_FILE not in run.record.files:
        raise UnreadableRunError(
            f"The run in {run.folder} was made without `deliver`. Run the config with --no-send first."
        )
    with suppress(OSError, ValueError):
        if run.is_as_written(path):
            return Synopses.model_validate_json(path.read_bytes())
    raise UnreadableRunError(f"{path} is missing or not as fitsheet wrote it. Run the config again.")


def _result_hashes(analysis: Analysis) -> dict[str | None, int]:
    """For each report, a number that any change in its own data is sure to move, and their order is not."""
    study, labels, results = analysis.dataset.study, analysis.dataset.labels, analysis.results

    columns = (
        (labels, "n"),
        (results.coefficients, "estimate"),
        (results.predictions, "fitted"),
        (results.totals, "actual"),
    )
    figures = pl.concat(table.select("group_id", figure=pl.col(name).cast(pl.Float64)) for table, name in columns)
    # With its label, so that two groups that trade their rows count as a change.
    labelled = pl.struct("label", pl.col("figure").round_sig_figs(_STEADY_DIGITS))
    hashes = figures.join(labels, "group_id", how="left").with_columns(hash=labelled.hash())
    sums: dict[str | None, int] = {None: int(hashes["hash"].sum())}
    if study.config.report.split_by:
        own = hashes.drop_nulls(study.split_column)  # A total over all groups is of none.
        sums.update(own.group_by(study.split_column).agg(pl.sum("hash")).iter_rows())
    return sums
