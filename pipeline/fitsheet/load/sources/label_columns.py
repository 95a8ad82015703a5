"""Which of a table's columns could hold labels, by their types and their first cells."""

import polars as pl

from fitsheet.load.cells.labels import is_numeral, is_value
from fitsheet.load.cells.wordy import MOST_BANDS

_CELLS_JUDGED = 500
ROWS_TO_REPEAT = 50_000  # A column that hardly repeats itself in so many rows names each row, or measures it.
_NEARLY_ALL = 0.9
_MOST_OF_A_LONG_TABLE = 20  # Each costs about 1% of a run, where it must be read for this alone.
_WORDS = (pl.String, pl.Categorical, pl.Enum, pl.Boolean)


def could_be_label(cells: pl.Series) -> bool:
    """It holds words, flags or whole numbers, and they recur. An empty start tells nothing."""
    if not _has_label_type(cells.dtype):
        return False
    start = cells.head(ROWS_TO_REPEAT)
    some = start.gather_every(max(1, len(start) // _CELLS_JUDGED)).drop_nulls()
    if some.dtype == pl.String or some.dtype.is_float():
        numbers = some.cast(pl.Float64, strict=False).fill_nan(None)
        amounts = int((numbers != numbers.round()).sum())
        if some.dtype == pl.String:
            others = some.filter(numbers.is_null())  # A few such as 18-24 are bands, whatever dates they resemble.
            amounts += int((is_value(others) if others.n_unique() > MOST_BANDS else is_numeral(others)).sum())
        if amounts > (1 - _NEARLY_ALL) * len(some):
            return False
    return len(start) < ROWS_TO_REPEAT or start.n_unique() < _NEARLY_ALL * len(start)


def label_places(frame: pl.LazyFrame, among: list[int], *, may_peek: bool) -> list[int]:
    """Of the columns worth reading. A user's lazy frame is not peeked at, as that could run all of its plan."""
    types = frame.collect_schema().dtypes()
    places = [place for place in among if _has_label_type(types[place])]
    if not may_peek:
        return [place for place in places if not types[place].is_float()]
    for rows in (_CELLS_JUDGED, ROWS_TO_REPEAT):
        start = frame.select(pl.nth(place).alias(str(place)) for place in places).head(rows).collect()
        places = [place for place, cells in zip(places, start, strict=True) if could_be_label(cells)]
        if start.height < rows:
            return places
    return sorted(places, key=lambda place: types[place].is_numeric())[:_MOST_OF_A_LONG_TABLE]


def _has_label_type(dtype: pl.DataType) -> bool:
    return (
        dtype in _WORDS or dtype.is_integer() or dtype.is_float() or (isinstance(dtype, pl.Decimal) and not dtype.scale)
    )
