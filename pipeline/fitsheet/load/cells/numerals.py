"""Numbers as people write them."""

import string

import polars as pl

DECIMALS = ("point", "comma")
_SYMBOLS = "$€£¥₹₩₽₺₪₫₱฿₦₴"
_CODES = "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR kr zł Kč Ft"
CURRENCIES = (*_SYMBOLS, *_CODES.split())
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
    r"|undefined|not (?:available|applicable)|no data|k\. ?a\.|\([dxsz]\)|\(na\)|\[[cxz]\]|#[a-z/0_]+[!?])$"
)
_ACCOUNTING_ZERO = f"^(?:{_CURRENCY} *-|- *{_CURRENCY})$"
_FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def tidy(cells: pl.Series) -> pl.Series:
    """Cells without padding or a spreadsheet's text marks (`'12`, `="12"`), and with ASCII digits and signs."""
    return cells.str.replace_many(_PLAIN_FORMS).str.strip_chars().str.strip_chars_start("'=\"").str.strip_suffix('"')


def is_missing(tidied: pl.Series) -> pl.Series:
    return tidied.str.contains(_MISSING).fill_null(True)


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


def plain_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """The quick way, for cells that hold nothing but the number. The others are null."""
    if decimal == "comma":
        cells = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def telling_point(cells: pl.Series, plain: pl.Series) -> tuple[int, bool] | None:
    """Among plain cells with a point, the first where it cannot mark thousands (True) or else, the first (False)."""
    pointed = cells.str.contains(".", literal=True) & plain.is_not_null()
    if not pointed.any():
        return None
    is_certain = pointed & ~cells.str.contains(r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$")
    return (is_certain.arg_true()[0], True) if is_certain.any() else (pointed.arg_true()[0], False)
