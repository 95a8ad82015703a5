"""Joins the readers and the SQL that the config asks for into one stream of the model's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fitsheet.config import Config
from fitsheet.config.data import Source
from fitsheet.config.origin import Key
from fitsheet.errors import ConfigError
from fitsheet.load.cells.reading import Reading
from fitsheet.load.locating import source_reader, table_reader
from fitsheet.load.reader import Reader
from fitsheet.load.request import ColumnRequest, Request, model_columns
from fitsheet.load.sources.opening import open_frame
from fitsheet.load.sources.replaying import replayed
from fitsheet.load.workplace import Workplace

IS_WANTED = "is_wanted"
_DATA: Key = ("data",)


@dataclass(frozen=True)
class Intake:
    reader: Reader
    """Gives the model's columns and, if there is a `where`, `IS_WANTED`."""
    numbering: Reader
    """The one whose rows and lines `row` counts."""
    everything: list[Reader]

    @property
    def readings(self) -> list[Reading]:
        return [reading for reader in self.everything for reading in reader.readings()]


def open_intake(
    frame: object, work: Workplace, more_columns: Sequence[ColumnRequest] = (), *, with_spare: bool = False
) -> Intake:
    data, columns = work.config.data, (*model_columns(work.config), *more_columns)
    if frame is None and not (data.path or data.database or data.sources):
        raise ConfigError("data: needs `path`, or `database` with `query`, or a frame")
    readers: list[Reader] = []
    beside = _in_the_fit(work.config) if with_spare else None
    if not data.where:
        reader = _reader(data, _DATA, Request(columns, spare_beside=beside), frame, work, readers)
        return Intake(reader, reader, readers)
    from fitsheet.load import sql

    seen = replace(sql.wanted_by_sql([data.where], columns, takes_all=False), spare_beside=beside)
    numbering = _reader(data, _DATA, seen, frame, work, readers)
    table = replace(sql.where_table(data.where, numbering, work), describe_line=numbering.place)
    in_order = (*columns, ColumnRequest(IS_WANTED, IS_WANTED, "number"))
    placed = tuple(replace(want, position=position) for position, want in enumerate(in_order))
    wanted = Request(placed, spare_beside=beside)
    reader = table_reader(table, data, _DATA, wanted, work)
    return Intake(reader, numbering, [*readers, reader])


def _in_the_fit(config: Config) -> tuple[str, ...]:
    """Not the `id` or the `cluster`, which may yet need holding fixed."""
    model = config.model
    return *config.all_responses, *model.x, *model.controls, *model.by, *filter(None, [model.time, model.weights])


def _reader(source: Source, key: Key, wanted: Request, frame: object, work: Workplace, readers: list[Reader]) -> Reader:
    """The reader of a source, after its query if it has one. It and those that feed it are added to `readers`."""

    def direct(wanted: Request) -> Reader:
        if frame is None:
            return source_reader(source, key, wanted, work)
        table = work.once("frame", lambda: replayed(open_frame(frame), work))
        return table_reader(table, source, key, wanted, work)

    if not source.query or (source.database and frame is None):
        readers.append(direct(wanted))
        return readers[-1]
    from fitsheet.load import sql

    seen = sql.wanted_by_sql([source.query, work.config.data.where], model_columns(work.config), takes_all=True)
    tables = {}
    if source.path or frame is not None:
        tables["data"] = direct(seen)
        readers.append(tables["data"])
    for name, named in work.config.data.sources.items() if key == _DATA else ():
        tables[name] = _reader(named, (*key, "sources", name), seen, None, work, readers)
    readers.append(table_reader(sql.query_table(source.query, tables, key, work), source, key, wanted, work))
    return readers[-1]
