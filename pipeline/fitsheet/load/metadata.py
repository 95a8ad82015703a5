"""Finds the rows between a header and its data: units, series codes, dates of release and column numbers."""

import re
import statistics
from collections.abc import Sequence

import polars as pl

from fitsheet.load.cells.labels import is_value
from fitsheet.load.cells.numerals import is_missing, tidy

_MOST_ROWS = 40
_ROWS_OF_BODY = 20
_MOST_UNNAMED_ROWS = 3
_FEWEST_NUMBERED_COLUMNS = 3
_SCALE = r"^[^\d.,\s+-]\D*1?[., ']?000\D*$|^1?[., ']?000\s*[^\d.,\s]\D*$"
NAMES_UNITS = (
    r"(?i)^\W*(?:(?:pre)?units?|unit[éeà]s?|unidad|eenheid|(?:maß)?einheit|dimension|multiplier|scale|currency)\b\D*$"
)
_NAMES_A_FACT = (
    r"(?i)^\D*\b(?:id\b|idbank|cdid|code|series|key\b|mnemonic|freq|de[cz]imal|obs|update|release|source|base\b"
    r"|weight|descri|type\b|notes?\b|p[eé]riod|mise à jour)\D*$"
)
_NAMES_A_SAMPLE = r"(?i)^(?:base|type|source|series)(?: case| line| \w)?$"  # As the first of several doses or sites.
_NAMES_A_CODE = r"(?i)\b(?:id|code)\W*$"
_YEAR = r"(?<!\d)(?:1[89]|20)\d\d"
_VALUE, _WORDS, _NOTHING = "value", "words", "nothing"


def metadata(rows: pl.DataFrame, measures: Sequence[str]) -> tuple[int, dict[str, str]]:
    """How many of a table's first rows are not data, and the units that they give to its columns."""
    head = rows.head(_MOST_ROWS + _ROWS_OF_BODY)
    if not measures or head.is_empty() or _opens_with_data(head, measures):
        return 0, {}
    cells = pl.concat(head.iter_columns()).str.strip_chars().fill_null("")
    texts = _by_row(cells.to_list(), head)
    kinds = _by_row(_kinds(cells), head)
    stub = head.columns[0]
    labels = [column for column in head.columns if not re.fullmatch(r"[-+]?[\d., ]*", texts[-1][column])]
    # Where the first column holds times or numbers, words in it name what the row is.
    is_timed = all(re.search(_YEAR, row[stub]) for row in texts[-2:])
    has_named_rows = is_timed or statistics.mode(row[stub] for row in reversed(kinds[-_ROWS_OF_BODY:])) == _VALUE
    count, follows_named_row = 0, False
    units: list[dict[str, str]] = []
    unnamed: list[dict[str, str]] = []
    for index, (text, kind) in enumerate(zip(texts[:_MOST_ROWS], kinds, strict=False)):
        is_named = kind[stub] == _WORDS and not re.search(_YEAR, text[stub])
        has_values = any(kind[column] == _VALUE for column in measures)
        has_only_words = any(kind[column] == _WORDS for column in measures) and not has_values
        may_be_about = is_named and (has_named_rows or has_only_words)
        may_be_sample = has_values and not is_timed and re.search(_NAMES_A_SAMPLE, text[stub])
        is_fact = may_be_about and not may_be_sample and re.search(_NAMES_A_FACT, text[stub])
        continues = is_named and follows_named_row and (is_timed or re.search(_NAMES_A_CODE, text[stub]))
        if may_be_about and re.search(NAMES_UNITS, text[stub]):
            units.append(text)
        elif is_fact or continues or _numbers_columns(text, labels):
            pass
        elif has_only_words or _is_dashes(text) or _has_scales(texts[index:], measures):
            could_be_data = (text[stub] or stub in measures) and not (is_named and has_named_rows)
            if len(unnamed) >= _MOST_UNNAMED_ROWS and could_be_data:
                break
            unnamed.append(text)
        elif not has_values or (is_named and has_named_rows):
            continue  # It is metadata only if a row below it is.
        else:
            break
        count = index + 1
        follows_named_row = is_named and bool(units or is_fact or follows_named_row)
    stated = {column: " ".join(filter(None, (row[column] for row in units or unnamed[:1]))) for column in head.columns}
    return count, {column: unit for column, unit in stated.items() if unit and not (units and column == stub)}


def _opens_with_data(head: pl.DataFrame, measures: Sequence[str]) -> bool:
    """The usual case, told quickly: numbers or dates, a first cell like the last row's, and no column numbers."""
    first, stub = head.row(0, named=True), head.to_series().fill_null("")
    has_numbers = all(re.fullmatch(r"-?\d+(?:[-/.,: T]\d+)*Z?", first[column] or "") for column in measures)
    has_digits = [bool(re.search(r"\d", cell)) for cell in (stub[0], stub[-1])]
    return has_numbers and has_digits[0] == has_digits[1] and not {"1", "2", "3"} <= set(first.values())


def _kinds(cells: pl.Series) -> list[str]:
    kind = pl.when(is_missing(tidy(cells))).then(pl.lit(_NOTHING)).when(~is_value(cells)).then(pl.lit(_WORDS))
    return pl.select(kind.otherwise(pl.lit(_VALUE))).to_series().to_list()


def _by_row(cells: list[str], head: pl.DataFrame) -> list[dict[str, str]]:
    return [dict(zip(head.columns, cells[index :: head.height], strict=True)) for index in range(head.height)]


def _is_dashes(row: dict[str, str]) -> bool:
    return set("".join(row.values())) == {"-"}


def _has_scales(rows: list[dict[str, str]], measures: Sequence[str]) -> bool:
    """Whether the first row has units such as `$000` or `1000 EUR`, which read as numbers, above bare numbers."""
    marked = (
        pl.Series([row[column] for row in rows[1:4]]) for column in measures if re.search(_SCALE, rows[0][column])
    )
    return any(len(below) > 1 and not below.str.contains(r"[\p{L}\p{Sc}]").any() for below in marked)


def _numbers_columns(row: dict[str, str], labels: Sequence[str]) -> bool:
    """Whether it runs 1, 2, 3, and either has brackets or lacks the label that the data have."""
    numbered = {column: cell for column, cell in row.items() if re.fullmatch(r"[(\[]?\d{1,3}[)\]]?", cell)}
    numbers = [int(cell.strip("()[]")) for cell in numbered.values()]
    is_bracketed = not any(cell.isdigit() for cell in numbered.values())
    lacks_label = bool(labels) and all(column in numbered or not row[column] for column in labels)
    is_long_enough = len(numbers) >= _FEWEST_NUMBERED_COLUMNS or (is_bracketed and len(numbers) > 1)
    return is_long_enough and numbers == list(range(1, len(numbers) + 1)) and (is_bracketed or lacks_label)
