"""Sends a published run: at the end of `run`, or later by `send`."""

from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path

from fitsheet.config import Config
from fitsheet.deliver.journal import Journal
from fitsheet.deliver.owed import Issue, accounts
from fitsheet.deliver.receipt import Receipt
from fitsheet.deliver.rounds import deliver, write_drafts
from fitsheet.deliver.synopses import Synopses
from fitsheet.errors import ConfigError, SystemFaultError, UnreadableRunError
from fitsheet.publish.folder import hold
from fitsheet.publish.ownership import require_own_folder
from fitsheet.publish.stored_runs import RUNS, StoredRun, read_history
from fitsheet.run.faults import explained_faults
from fitsheet.run.readers import MailingList, Readership
from fitsheet.run.synopsis_writer import stored_synopses

_DRAFTS = "dry-run"


def send_latest(config: Config, output: Path, *, dry_run: bool = False, repeat: Container[str] = ()) -> Receipt:
    """What the latest run still owes the readers that the config now names, and those with a standing in `repeat`."""
    output = output.absolute()
    if not config.deliver:
        raise ConfigError(f"{config.origin.place()}: there is no `deliver`, to say who gets the report")
    if read_history(output).latest is None:
        raise ConfigError(
            f"There is no run in {output} to send. Run the config with --no-send, or give the same --output."
        )
    with explained_faults(output), hold(output) as folder:
        history = read_history(output)
        require_own_folder(config, output, history)
        run = history.run_in(history.latest)
        if run is None:
            assert history.latest
            raise UnreadableRunError(f"The run in {history.latest} {history.unreadable[history.latest]}")
        synopses = stored_synopses(run)
        if config.report.split_by not in (None, synopses.split_by):
            raise ConfigError(f"The latest run was not split by {config.report.split_by}. Run the config again.")
        readership = MailingList(config, output, folder.scratch).for_groups(synopses.splits)
        return send_run(config, run, readership, lambda done, total: None, dry_run=dry_run, repeat=repeat)


def send_run(
    config: Config,
    run: StoredRun,
    readership: Readership,
    progress: Callable[[int, int], None],
    *,
    dry_run: bool = False,
    repeat: Container[str] = (),
) -> Receipt:
    """The folder must be held. The run is published by now, so a fault is a failure in the receipt, not an error."""
    settings, output = config.deliver, run.folder.parents[1]
    assert settings
    issue = Issue(run.record.run_id, run.record.created, run.folder, run.record.files, _with_gates(run))
    try:
        journal = Journal(output)
        due = [
            replace(account, standing="owed") if account.standing in repeat else account
            for account in accounts(issue, readership.readers, journal, only_news=settings.when == "news")
        ]
        if dry_run:
            receipt = write_drafts(settings, due, output / _DRAFTS)
        else:
            receipt = deliver(settings, due, journal, {path.name for path in (output / RUNS).iterdir()}, progress)
    except SystemFaultError as error:
        receipt = Receipt(failures=(str(error),))
    except OSError as error:
        failure = f"Delivery stopped, as it cannot keep its record in {output}: {error.strerror}."
        receipt = Receipt(failures=(f"{failure} `fitsheet send` takes it up again.",))
    failures = tuple(map(config.origin.conceal_all, receipt.failures))
    return replace(receipt, warnings=(*readership.warnings, *receipt.warnings), failures=failures)


def _with_gates(run: StoredRun) -> Synopses:
    """A tripped gate is news for those who get the whole report. Its counts are of all groups, so for nobody else."""
    synopses, gates = stored_synopses(run), run.record.gates_tripped
    if not gates:
        return synopses
    tripped = "; ".join(f"{gate.replace('_', ' ')} ({why})" for gate, why in gates.items())
    whole, line = synopses.whole, f"Needs attention: {tripped}."
    whole = whole.model_copy(update={"lines": (*whole.lines, line), "news": (*whole.news, line), "has_news": True})
    return synopses.model_copy(update={"whole": whole})
