"""Numbers as people write them."""

import string
from collections.abc import Sequence

import polars as pl

DECIMALS = ("point", "comma")
LARGEST_EXACT = 2.0**53
_SYMBOLS = "$€£¥₹₩₽₺₪₫₱฿₦₴"
_CODES = "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR kr zł Kč Ft"
CURRENCIES = (*_SYMBOLS, *_CODES.split())
SYMBOL_OF = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
CURRENCY_WORDS = "currency|ccy|währung|devise"  # In the name of a column that says which one a row is in.
_CURRENCY = f"(?:[A-Z]{{0,2}}[{_SYMBOLS}](?:[A-Z]{{2}})?|{_CODES.replace(' ', '|')})"
_AFFIXES = string.ascii_letters + _SYMBOLS + "łč ()+-%"
# Not NFKC, which would read a footnote mark or a power as one more digit.
_PLAIN_FORMS = (
    dict(zip("０１２３４５６７８９．，－＋％＄￥（）／：", "0123456789.,-+%$¥()/:", strict=True))
    | dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{NON-BREAKING HYPHEN}", "-")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}", "")
    | {"’": "'"}
)
_MISSING = (
    r"(?i)^(?:|[-.*?:_…]+|#?n[./]? ?[adv]\.?|-?nan|nat|null|\(null\)|\\N|<na>|none|nil|missing|\(blank\)|unknown"
    r"|undefined|not (?:available|applicable)|no data|k\. ?a\.|\([dxsz]\)|\(na\)|\[[cxz]\]|#[a-z/0_]+[!?]"
    r"|: ?[a-z]{1,3}|0000-00-00(?: 00:00:00)?)$"
)
_ACCOUNTING_ZERO = f"^(?:{_CURRENCY} *-|- *{_CURRENCY})$"
# After a number: Eurostat's letters, which stand in this order; a letter in brackets; stars. Not k, m or g: units.
_FOOTNOTE = r"^([-+]?[0-9](?:[-/0-9., QM]*[0-9])?)(?: +(?:b?d?e?f?p?r?s?u?|[EPR])| *(?:[(\[][a-zA-Z][)\]]|\*+|[†‡]))$"
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_DURATIONS = (
    r"(?:(?P<d>[0-9]+) days?,? )?(?:(?P<h>[0-9]+):)?(?P<m>[0-9]+):(?P<s>[0-5][0-9](?:\.[0-9]+)?)",
    rf"(?:P(?:(?P<d>[0-9]+)D)?T)(?:(?P<h>{_AMOUNT})H)?(?:(?P<m>{_AMOUNT})M)?(?:(?P<s>{_AMOUNT})S)?",
)
DURATION_PATTERN = f"^-?{_DURATIONS[0]}$"
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_FIRST_CELLS = 300  # They nearly always tell, which spares a search of the rest.
_FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def tidy(cells: pl.Series) -> pl.Series:
    """Cells without padding or a spreadsheet's text marks (`'12`, `="12"`), and with ASCII digits and signs.

    A publisher's footnote after a number, as in `125 b`, goes too.
    """
    bare = cells.str.replace_many(_PLAIN_FORMS).str.strip_chars().str.strip_chars_start("'=\"").str.strip_suffix('"')
    return bare.str.replace(_FOOTNOTE, "$1") if has_footnotes(bare) else bare


def has_footnotes(cells: pl.Series) -> bool:
    return cells.str.strip_chars().str.contains(_FOOTNOTE).any()


def is_missing(tidied: pl.Series) -> pl.Series:
    return tidied.str.contains(_MISSING).fill_null(True)


def unit_marks(cells: pl.Series) -> pl.Series:
    """For each cell, a list of its currencies and % signs."""
    return cells.str.replace_many(_PLAIN_FORMS).str.extract_many([*CURRENCIES, "%"])


def number_pattern(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "point" else (",", r"\.")
    grouped = [f"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+" for mark in (group, " ", "'")]
    lakhs = ["[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"] if decimal == "point" else []
    whole = "|".join(["[0-9]+", *grouped, *lakhs])
    body = f"(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    before, after = f"(?:{_CURRENCY} *)?", f"(?: *(?:{_CURRENCY}|%))?"
    forms = (
        f"(?:[+-] ?{before}|{before}(?:[+-] ?)?){body}{after}",
        f"{before}{body}-{after}",
        rf"{before}\( *{before}{body}{after} *\){after}",
    )
    return f"^(?:{'|'.join(forms)})$"


def parse_numbers(tidied: pl.Series, decimal: str) -> pl.Series:
    """The value of each cell, or null where it is not a number with this decimal mark. 12% is 12."""
    cell = pl.first()
    marks = {" ": "", "'": ""} | ({",": ""} if decimal == "point" else {".": "", ",": "."})
    size = cell.str.strip_chars(_AFFIXES).str.replace_many(marks).cast(pl.Float64, strict=False)
    is_negative = cell.str.contains(r"^[^0-9]*[-(]|-[^0-9]*$")
    value = pl.when(cell.str.contains(number_pattern(decimal))).then(size * pl.when(is_negative).then(-1).otherwise(1))
    values = tidied.to_frame().select(value).to_series()
    if not values.null_count():
        return values
    infinite = cell.str.replace("∞", "inf").cast(pl.Float64, strict=False)
    special = pl.when(cell.str.contains(_ACCOUNTING_ZERO)).then(0.0).when(infinite.is_infinite()).then(infinite)
    return tidied.to_frame().select(pl.lit(values).fill_null(special)).to_series()


def parse_flags(tidied: pl.Series) -> pl.Series:
    return tidied.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Float64)


def parse_durations(tidied: pl.Series) -> pl.Series:
    """Seconds. `4:34` is 274 of its last unit, whether that is the second or the minute."""
    seconds = pl.repeat(None, len(tidied), dtype=pl.Float64, eager=True)
    total = pl.sum_horizontal(pl.col(part).cast(pl.Float64) * size for part, size in _SECONDS.items())
    for shape in _DURATIONS:
        parts = tidied.str.extract_groups(f"^-?{shape}$").struct.unnest()
        seconds = seconds.fill_null(parts.select(pl.when(pl.coalesce(pl.all()).is_not_null()).then(total)).to_series())
    return (-seconds).zip_with(tidied.str.starts_with("-"), seconds)


def without_codes(numbers: pl.Series, missing: Sequence[str]) -> pl.Series:
    """As floats, null where a number is listed as missing, even if single precision has changed its last digits."""
    values = numbers.cast(pl.Float64)
    codes = pl.Series(missing, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    if codes.is_empty():
        return values
    if numbers.dtype != pl.Float32:  # A whole number is written exactly, and must not take its neighbours along.
        inexact = codes.filter((codes != codes.floor()) | (codes.abs() > LARGEST_EXACT))
    else:
        inexact = codes
    is_code = values.is_in(codes.implode()) | values.cast(pl.Float32).is_in(inexact.cast(pl.Float32).implode())
    return values.set(is_code.fill_null(False), None)


def plain_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """The quick way, for cells that hold nothing but the number. The others are null."""
    if decimal == "comma":
        cells = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def telling_point(cells: pl.Series, plain: pl.Series) -> tuple[int, bool] | None:
    """Among plain cells with a point, the first where it cannot mark thousands (True) or else, the first (False)."""
    if len(cells) > _FIRST_CELLS:
        early = telling_point(cells.head(_FIRST_CELLS), plain.head(_FIRST_CELLS))
        if early and early[1]:
            return early
    pointed = cells.str.contains(".", literal=True) & plain.is_not_null()
    if not pointed.any():
        return None
    is_certain = pointed & ~cells.str.contains(r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$")
    return (is_certain.arg_true()[0], True) if is_certain.any() else (pointed.arg_true()[0], False)
