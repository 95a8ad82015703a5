"""JSON and JSON Lines: a list of objects, alone or as the only such list in an object."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.request import check_width
from fitsheet.load.sources.decoding import Text
from fitsheet.load.sources.duck import connect, explained, literal, relation_table
from fitsheet.load.sources.source_table import SourceTable
from fitsheet.load.workplace import Workplace

_LARGEST_OBJECT = 100_000_000
_OPENING = rb"(?:\s*(?:```|//).*)+"  # Comments, or the fence of a pasted block.


def json_table(text: Text, work: Workplace) -> SourceTable:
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
                members = f"SELECT key, value FROM (SELECT json {records}), json_each(json)"
                lists = f"{members} WHERE json_type(value, '$[0]') = 'OBJECT'"
                if len(connection.sql(f"SELECT key FROM ({lists})").fetchall()) == 1:
                    records = f"FROM (SELECT unnest(value -> '$[*]') AS json FROM ({lists}))"
            keys = f"SELECT DISTINCT json_keys(json) {records} ORDER BY ALL"
            names = list(dict.fromkeys(name for (keys,) in connection.sql(keys).fetchall() for name in keys))
    except DataError as error:
        raise DataError(str(error).replace(str(copy), text.name)) from None
    if not names:
        raise DataError(f'{text.name} has no records; expected a list of objects, such as [{{"sales": 1}}]')
    check_width(len(names), text.name)
    pointers = ", ".join(literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in names)
    columns = ", ".join(f"cells[{index + 1}]" for index in range(len(names)))
    query = f"SELECT {columns} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells {records})"
    table = relation_table(text.name, lambda: connection.sql(query), "JSON, counting a line for each record", subject)

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield from table.chunks(wanted)
        connection.close()
        copy.unlink()

    return replace(table, names=names, chunks=chunks)
