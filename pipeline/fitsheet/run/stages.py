"""One run, from the config to the published folder."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from fitsheet.config import Config
from fitsheet.execution.machine import Machine, execution
from fitsheet.publish.folder import OutputFolder, hold
from fitsheet.publish.ownership import owner_of, require_own_folder
from fitsheet.publish.stored_runs import StoredRun, read_history
from fitsheet.render import preflight, render, warm_ups
from fitsheet.run.faults import explained_faults
from fitsheet.run.outcome import Outcome
from fitsheet.run.progress import Progress, Stopwatch, logged_warnings

if TYPE_CHECKING:
    from fitsheet.run.readers import Readership
    from fitsheet.tables.analysis import Analysis


def run_config(
    config: Config,
    output: Path,
    *,
    frame: object = None,
    analysed: "Sequence[Analysis]" = (),
    progress: Progress | None = None,
    send: bool = True,
) -> Outcome:
    """Publish one run in `output`. If this raises, `latest` still leads to a complete run.

    `analysed` has each y's analysis, if they are at hand. The input is then not read, and nothing is sent.
    """
    output = output.absolute()
    clock = Stopwatch(progress or Progress())
    with explained_faults(output), hold(output) as folder:
        require_own_folder(config, output, read_history(output))
        with (
            execution(config, folder.scratch, warm_ups(config.report)) as machine,
            explained_faults(output, folder.work),
        ):
            if config.report.formats:
                preflight(config)
            outcome, readership = _run_stages(config, frame, analysed, folder, machine, clock)
        if readership is None or not send:
            return outcome
        from fitsheet.run.sending import send_run

        with clock.stage("deliver") as advance:
            receipt = send_run(config, StoredRun(outcome.folder, outcome.record), readership, advance)
        return replace(outcome, delivery=receipt)


def _has_readers(config: Config) -> bool:
    return bool(config.report.formats or config.deliver)


def _reads_rows_again(config: Config, previous: StoredRun | None) -> bool:
    """Reports and comparisons do. So does the search for late data, where an intervention sets the latest aside."""
    return _has_readers(config) or previous is not None or config.model.intervention is not None


def _run_stages(
    config: Config,
    frame: object,
    analysed: "Sequence[Analysis]",
    folder: OutputFolder,
    machine: Machine,
    clock: Stopwatch,
) -> "tuple[Outcome, Readership | None]":
    """Also gives those who are to be sent the run, if any are."""
    # These load Polars, DuckDB and SciPy. By now the render workers are loading their own libraries beside us.
    from fitsheet.publish.parquet import rows_writer, write_tables
    from fitsheet.run.analyse import analyse, read_inputs
    from fitsheet.run.baseline import compare_with, find_baseline, period_of
    from fitsheet.run.guards import guard_input, require_a_fit
    from fitsheet.run.recording import make_record
    from fitsheet.run.report_inputs import editions
    from fitsheet.run.response import Response

    machine.start_drawer()
    created = datetime.now(UTC)
    with clock.stage("load"):
        mailing_list = None
        if config.deliver and not analysed:
            from fitsheet.run.readers import MailingList

            mailing_list = MailingList(config, folder.path, folder.scratch)
        inputs = [] if analysed else read_inputs(config, machine, frame)
        datasets = [analysis.dataset for analysis in analysed] or [dataset for dataset, _ in inputs]
        earlier_runs = find_baseline(folder.path, period_of(*datasets))
        baselines = [earlier_runs.of_response(name) for name in config.model.responses]
        warnings = [guard_input(*pair, created) for pair in zip(datasets, baselines, strict=True)]
        readership = mailing_list.for_data(datasets) if mailing_list and not earlier_runs.is_backfill else None
    with clock.stage("fit") as advance, rows_writer(folder, datasets) as writers:
        analyses = list(analysed)
        for place, write_rows in enumerate(writers):
            if analysed:
                for piece in analysed[place].pieces:
                    write_rows(piece.rows)
            else:
                previous = baselines[place].previous
                keeps_rows = _reads_rows_again(config, previous)
                analyses.append(analyse(*inputs[place], machine, advance, write_rows, previous, keeps_rows=keeps_rows))
                require_a_fit(analyses[-1])
    with clock.stage("compare") as advance:
        responses = [
            Response(analysis, baseline, compare_with(baseline, analysis, machine, advance), warned)
            for analysis, baseline, warned in zip(analyses, baselines, warnings, strict=True)
        ]
    logged: list[str] = []
    if _has_readers(config):
        with clock.stage("render") as advance, logged_warnings() as logged:
            reports = editions(responses, created)
            if config.deliver:
                from fitsheet.run.synopsis_writer import SynopsisWriter

                reports = SynopsisWriter(config, period_of(*datasets), earlier_runs.previous, created).noting(
                    reports, folder
                )
            for name, content in render(reports, machine.renderers, advance):
                folder.write(name, content)
    with clock.stage("publish") as advance:
        write_tables(folder.draft, [(each.analysis, each.differences) for each in responses], advance)
        files = folder.seal()
        record = make_record(config, responses, logged, folder.new_id(created), created, files, clock.timings())
        summary = tuple(line for response in responses for line in response.closing_lines())
        run = folder.publish(record.model_copy(update={"owner": owner_of(config, folder.path, record)}))
        troubles = folder.prune(config.history.keep, run) if config.history.keep else ()
    return Outcome(run.folder, run.record, summary, (*record.warnings, *troubles)), readership
