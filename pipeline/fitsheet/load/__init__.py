"""Reads the input into usable rows, and accounts for the rest.

`sources` opens each file, database or frame as a table of cells. `layout` and `totals` set aside what is not data,
`cells` parses the rest, `sql` applies `query` and `where`, and `rows` makes the groups and the ledger's counts.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from fitsheet.config import Config
from fitsheet.errors import DataError, naming_response
from fitsheet.load.cells.doubts import described
from fitsheet.load.cells.labels import column_key
from fitsheet.load.cells.numerals import SYMBOL_OF
from fitsheet.load.cells.reading import Reading
from fitsheet.load.cells.wordy import CategoriesFoundError
from fitsheet.load.currencies import check_one_currency_per_group, currencies_to_sum
from fitsheet.load.intake import Intake, open_intake
from fitsheet.load.remarks import counted, some
from fitsheet.load.rows.numbered_things import names_a_thing
from fitsheet.load.rows.observations import Observations, observe
from fitsheet.load.rows.period import as_of_bounds
from fitsheet.load.rows.points import points
from fitsheet.load.rows.typed_changes import read_scenarios
from fitsheet.load.spare_columns import SpareFaultError
from fitsheet.load.suitability import check_kinds, read_marks
from fitsheet.load.workplace import Workplace, workplace
from fitsheet.tables.dataset import OF_EVERY_GROUP, ColumnKind, Dataset, Ledger, Note, RowSink, Study
from fitsheet.tables.disclosure import concealed_ledger
from fitsheet.tables.spare import SpareSample

_LARGE_LOSS = 0.2  # Of the wanted rows. Ordinary gaps stay below it.
_SPARE_FAILED = "spare columns failed"


def load(config: Config, sink: RowSink, *, scratch: Path, memory: int, threads: int, frame: object = None) -> Dataset:
    """Stream the usable rows into the sink. `frame`, a data frame or DuckDB relation, stands in for `data.path`."""
    (dataset,) = load_each(config, [sink], scratch=scratch, memory=memory, threads=threads, frame=frame)
    return dataset


def load_each(
    config: Config, sinks: Sequence[RowSink], *, scratch: Path, memory: int, threads: int, frame: object = None
) -> list[Dataset]:
    """`load` for each y, with a sink for each. A row that lacks one y is still usable for the others."""
    datasets = []
    with workplace(config, scratch, memory, threads) as work:
        for own, sink in zip(config.for_each_response(), sinks, strict=True):
            with naming_response(own.model.response, own.all_responses):
                datasets.append(_load(own, sink, frame, work))
    return datasets


def _load(config: Config, sink: RowSink, frame: object, work: Workplace) -> Dataset:
    reading = config
    while True:
        try:
            return _read(config, sink, frame, replace(work, config=reading))
        except CategoriesFoundError as found:
            model = reading.model.model_copy(update={"categories": (*reading.model.categories, *found.names)})
            reading = reading.model_copy(update={"model": model})
        except SpareFaultError:
            work.opened[_SPARE_FAILED] = True


def _read(config: Config, sink: RowSink, frame: object, work: Workplace) -> Dataset:
    """`work.config` also lists the categories that the data have shown."""
    with_spare = _SPARE_FAILED not in work.opened
    intake = open_intake(frame, work, with_spare=with_spare)
    rows = observe(intake, sink, work)
    things = rows.things.found(int(rows.usable_counts.sum()))
    if names := [name for output, name in things.items() if intake.reader.kind(output) == "number"]:
        raise CategoriesFoundError(names)
    dropped = rows.dropped()
    rows.check()
    if not rows.usable_counts.any():
        why = _by_reason(dropped)
        raise DataError(f"No row is usable, so no group could be fitted: {why}. Check these columns and settings.")
    study = _study(config, intake, rows)
    kinds = study.kinds
    study, currency_notes = _with_currencies(study, intake, frame, work)
    labels, label_notes = rows.groups.labels()
    counts = np.pad(rows.usable_counts, (0, labels.height - len(rows.usable_counts)))
    labels = labels.with_columns(n=counts[labels["group_id"].to_numpy()])
    planned, plan_labels, plan_notes = points(study, labels, rows, work)
    study = replace(study, levels={one.name: one.levels() for one in rows.categories.values()})
    study = replace(study, scenarios=read_scenarios(study, rows, planned))
    readings, reading_notes = _readings(intake, config, kinds)
    reading_notes += currency_notes
    reading_notes += [
        Note(
            f"{name} is labelled as % but has no value above 1, so 0.4 is reported as 0.4%. If it means 40%, "
            "multiply it by 100 in `data.query` or remove its unit.",
            True,
            OF_EVERY_GROUP,
            "a column of percentages may be 100 times too small",
        )
        for name in rows.small_percents.values()
        if name not in study.percentages
    ]
    notes = [note for reader in intake.everything for note in reader.notes()]
    inputs = tuple(file for reader in intake.everything for file in reader.inputs)
    ledger = Ledger(
        inputs,
        (*notes, *reading_notes, *_losses(dropped, int(counts.sum())), *label_notes, *rows.notes(), *plan_notes),
        readings,
        dropped,
        intake.numbering.origins,
        rows.unusable_figures(),
    )
    if config.origin.secrets:
        ledger = concealed_ledger(ledger, config.origin.conceal)
    as_of = None
    if config.data.as_of and config.model.time:
        as_of = as_of_bounds(config, kinds[config.model.time] != "number", rows.values)[0]
    time_range = rows.ranges.get(config.model.time or "")
    spare = rows.spare.sample(intake.numbering.shared_names) if with_spare else SpareSample(is_unreadable=True)
    return Dataset(study, labels, planned, ledger, time_range, as_of, rows.window_start, plan_labels, spare)


def _study(config: Config, intake: Intake, rows: Observations) -> Study:
    """Without the levels, to which the points to predict at may add."""
    kinds = {name: intake.reader.kind(output) for output, name in rows.measures.items()}
    for category in rows.categories.values():
        kinds[category.name] = "category"
        is_listed = category.name in (*config.model.categories, *config.model.baseline, config.model.cluster)
        if not (is_listed or (names_a_thing(category.name) and category.is_all_numbers)):
            category.check_words()
    check_kinds(config, kinds)
    percentages = frozenset(name for name in kinds if "%" in _marks(intake, name))
    marks = read_marks(config, kinds, rows.ranges, rows.values)
    return Study(config, kinds, rows.ranges, percentages, marks=marks, switches=frozenset(rows.switches.values()))


def _with_currencies(study: Study, intake: Intake, frame: object, work: Workplace) -> tuple[Study, list[Note]]:
    y = study.config.model.response
    mixed = [name for name in study.kinds if len({SYMBOL_OF.get(mark, mark) for mark in _marks(intake, name)}) > 1]
    for name in mixed:
        check_one_currency_per_group(name, frame, work)
    if len(currencies := currencies_to_sum(intake, y in mixed, frame, work)) < 2:
        return study, []
    text = (
        f"The groups are not added up, as their rows are in {some(currencies, len(currencies))}. If {y} has one unit "
        "throughout, state it under `columns`."
    )
    return replace(study, groups_add_up=False), [Note(text, True, gist="")]


def _by_reason(dropped: pl.DataFrame) -> str:
    reasons = dropped.group_by("reason").agg(pl.sum("rows")).sort("rows", "reason", descending=True).rows()
    return "; ".join(f"{reason} ({counted(count, 'row')})" for reason, count in reasons)


def _losses(dropped: pl.DataFrame, usable: int) -> list[Note]:
    unusable = dropped.filter(~pl.col("deliberate"))
    lost = int(unusable["rows"].sum())
    if lost < _LARGE_LOSS * (lost + usable):
        return []
    share = f"{lost:,} of {counted(lost + usable, 'row')} ({lost / (lost + usable):.0%})"
    text = f"{share} cannot be used: {_by_reason(unusable)}. The rest may not be typical of them."
    return [Note(text, True, gist="")]


def _readings(intake: Intake, config: Config, kinds: dict[str, ColumnKind]) -> tuple[dict[str, str], list[Note]]:
    """How each column was understood, by the readers before and after any SQL."""
    readings, notes = {}, []
    for name, kind in kinds.items():
        if kind == "category":
            readings[name] = "category"
            continue
        readings[name] = described(_of_column(intake, name), kind)
        if len(marks := _marks(intake, name)) > 1:
            mixture = f"{name} mixes {' and '.join(marks)}. The amounts were not converted."
            notes.append(Note(mixture, True, OF_EVERY_GROUP, "amounts in different units were not converted"))
    labels = {name: "text, as typed" for name in (*config.model.by, config.model.id) if name and name not in kinds}
    return readings | labels, notes


def _of_column(intake: Intake, name: str) -> list[Reading]:
    return [reading for reading in intake.readings if column_key(reading.want.name) == column_key(name)]


def _marks(intake: Intake, name: str) -> list[str]:
    return sorted({mark for reading in _of_column(intake, name) for mark in reading.marks})
