"""What a column's name and values suggest that it is."""

import re

import polars as pl

from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.numerals import parse_flags
from fitsheet.load.survey import Column

FEWEST_ROWS_PER_GROUP = 4
"""A line with fewer leaves almost nothing to judge its error by."""

# Words in a name. Where there are several lists, the earlier is the likelier.
OUTCOMES = (
    "y|target|outcome|response",
    "sales|revenue|profit|demand|gross|consumption|salary|wages?|pay|earnings",
    "units|quantity|qty|volume|orders|sold",
    "cost|score|charges|rating|eval|evaluation",
)
SPENDING = "spend|spending|budget|advertising|advert|ads?|marketing"
TEMPERATURE = "temp|temperature"
DRIVERS = ("x", f"price|{SPENDING}|{TEMPERATURE}|dose|discount")
CONDITIONS = "age|days|size|distance"
"""Seldom what is to be explained, but no likelier than others to explain it."""
GROUPING = (
    "group|region|store|branch|city|country|state|product|category|segment|site|market|brand|neighbou?rhood|"
    "district|county|firm|company|channel|series|species"
)
CODED = "code|type|class|zip|sku|dept|department"
_IDENTIFYING = "id|index|unnamed|rownames|row|no|nr|code|zip|sku|key|subject|patient|customer"
_CALENDAR = {
    "year": "year|yr|yyyy|jahr|année|annee|año|ano|anno|jaar",
    "quarter": "quarter|qtr|quartal|trimestre",
    "month": "month|mon|mo|mnth|mm|monat|mois|mes|mese|maand",
    "week": "week|wk|woche|kw|semaine|semana",
    "day": "day|dd|dayofmonth|tag|jour|día|dia|dag",
    "hour": "hour|hr|stunde|heure|hora",
    "period": "period|time|t|date",
    "other": "weekday|wday|dow|dayofweek|dayofyear",
}


def says(column: Column, words: str) -> bool:
    """Whether one of the words stands in its name, however the name's words are joined."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    return bool(re.search(rf"(?i)(?:^|[\W_])(?:{words})(?:$|[\W\d_])", spaced))


def calendar_part(column: Column) -> str | None:
    """Such as `month`, for a column that is named as one and no more."""
    name = re.sub(r"[\W_]", "", column.name.lower())
    for part, words in _CALENDAR.items():
        if re.fullmatch(f"(?:calendar|iso)?(?:{words})(?:name|num|number|no|id)?", name):
            return part
    return None


def numbers(column: Column) -> pl.Series:
    return column.cells.cast(pl.Float64, strict=False)


def levels(column: Column) -> int:
    return column.cells.drop_nulls().n_unique()


def is_whole(column: Column) -> bool:
    values = numbers(column)
    return column.kind == "number" and (values == values.floor()).all()


def flags(column: Column) -> pl.Series:
    """With `yes` and `true` as 1."""
    return parse_flags(as_text(column.cells)) if column.kind == "text" else numbers(column)


def is_flag(column: Column) -> bool:
    return column.kind != "date" and levels(column) == 2 and set(flags(column).drop_nulls().unique()) == {0, 1}


def counts_rows(column: Column) -> bool:
    """Its values are 1, 2, 3, ..., in any order if they start at 0 or 1."""
    if not is_whole(column):
        return False
    values = numbers(column).drop_nulls()
    if values.min() in (0, 1):
        values = values.sort()
    return (values.diff().drop_nulls() == 1).all()


def is_row_number(column: Column) -> bool:
    """As R and pandas write beside a table."""
    return says(column, "unnamed|rownames|row") and counts_rows(column)


def is_identifier(column: Column) -> bool:
    """By its name. A price index has fractions, and is none."""
    return says(column, _IDENTIFYING) and (column.kind == "text" or is_whole(column))


def is_label(column: Column) -> bool:
    """Text, a flag, or whole numbers that stand for names."""
    if column.kind != "number":
        return column.kind == "text"
    is_named_as_one = re.fullmatch(rf"(?i)(?:{GROUPING})|(?:.*[\W_])?(?:{CODED})", column.name)
    return is_flag(column) or is_identifier(column) or bool(is_named_as_one and is_whole(column))


def likeliest(columns: list[Column], word_lists: tuple[str, ...]) -> list[Column]:
    """Those that match the first list that any matches, or else all."""
    for words in word_lists:
        if matching := [column for column in columns if says(column, words)]:
            return matching
    return columns
