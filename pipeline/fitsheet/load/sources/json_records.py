"""JSON and JSON Lines: a list of objects, alone or as the only such list in an object, at any depth."""

import glob
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import duckdb
import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import check_width
from fitsheet.load.sources.decoding import Text
from fitsheet.load.sources.duck import connect, explained, literal, relation_table
from fitsheet.load.sources.paging import page_of
from fitsheet.load.sources.source_table import SourceTable
from fitsheet.load.workplace import Workplace

_LARGEST_OBJECT = 100_000_000
_OPENING = rb"(?:\s*(?:```|//).*)+"  # Comments, or the fence of a pasted block.


def json_table(text: Text, work: Workplace, remarks: Remarks) -> SourceTable:
    """Values are taken as text, since sniffing their types would round and guess."""
    copy = work.new_path(".json")
    with copy.open("wb") as file:
        for piece in text.pieces():
            opening = re.match(_OPENING, piece)
            file.write(piece[opening.end() if opening else 0 :].replace(b"\n```", b"\n"))
    connection, subject = connect(work), f"{text.name} is cut short or is not valid JSON"
    size = min(_LARGEST_OBJECT, max(copy.stat().st_size + 1, 1 << 16))
    records = (
        f"FROM read_json_objects({literal(glob.escape(str(copy)))}, format = 'auto', maximum_object_size = {size})"
    )
    try:
        with explained(subject):
            if len(connection.sql(f"SELECT 1 {records} LIMIT 2").fetchall()) == 1:
                records = _unwrapped(connection, records, text.name, remarks)
            keys = f"SELECT DISTINCT json_keys(json) {records} ORDER BY ALL"
            names = list(dict.fromkeys(name for (keys,) in connection.sql(keys).fetchall() for name in keys))
    except DataError as error:
        raise DataError(str(error).replace(str(copy), text.name)) from None
    if not names:
        raise DataError(f'{text.name} has no records; expected a list of objects, such as [{{"sales": 1}}]')
    check_width(len(names), text.name)
    pointers = ", ".join(literal(_pointer(name)) for name in names)
    columns = ", ".join(f"cells[{index + 1}]" for index in range(len(names)))
    query = f"SELECT {columns} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells {records})"
    table = relation_table(text.name, lambda: connection.sql(query), "JSON, counting a line for each record", subject)

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield from table.chunks(wanted)
        connection.close()
        copy.unlink()

    return replace(table, names=names, chunks=chunks)


def _unwrapped(connection: duckdb.DuckDBPyConnection, whole: str, name: str, remarks: Remarks) -> str:
    """The records in a file's one object, if it wraps any. What it says of its pages goes to `remarks`."""
    # The structure is as small as one record, however many there are.
    [(structure,)] = connection.sql(f"SELECT json_structure(json) {whole}").fetchall()
    lists = _lists_of_objects(json.loads(structure))
    if len(lists) != 1:
        return whole
    without_records: dict[str, Any] | None = None
    for key in reversed(lists[0]):
        without_records = {key: without_records}
    rest = f"SELECT json_merge_patch(json, {literal(json.dumps(without_records))}) {whole}"
    wrapper = json.loads(connection.sql(rest).fetchall()[0][0])
    pointer = "".join(map(_pointer, lists[0]))
    records = f"FROM (SELECT unnest(json_extract(json, {literal(pointer)}) -> '$[*]') AS json {whole})"

    def is_sum(total: int) -> bool:
        sums = f"SELECT sum(try_cast(value ->> '$' AS DOUBLE)) {records}, json_each(json) GROUP BY key"
        return any(amount and round(amount) == total for (amount,) in connection.sql(sums).fetchall())

    [(count,)] = connection.sql(f"SELECT count(*) {records}").fetchall()
    if page := page_of(name, wrapper, count, is_sum):
        remarks.pages.append(page)
    return records


def _lists_of_objects(structure: Any) -> list[tuple[str, ...]]:
    """The keys that lead to the outermost of them."""
    level: dict[tuple[str, ...], Any] = {(): structure}
    while level:
        objects = {path: value for path, value in level.items() if isinstance(value, dict)}
        level = {(*path, key): inner for path, value in objects.items() for key, inner in value.items()}
        lists = [path for path, value in level.items() if isinstance(value, list) and isinstance(value[0], dict)]
        if lists := [path for path in lists if path[-1] != "links"]:
            return lists
    return []


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")
