"""The values that y can take, as far as its data and its name tell."""

import re

import numpy as np
import polars as pl

from fitsheet.batch.fitted import FEWEST_IN_A_PILE, SHARE_IN_A_PILE
from fitsheet.tables.dataset import Study
from fitsheet.tables.lessons import Bounds

_NAMES_A_SHARE = re.compile(r"(?i)(?<![a-z])(share|proportion|fraction|rate|pct|percent|percentage)(?![a-z])")
_NAMES_A_PERCENTAGE = re.compile(r"(?i)(?<![a-z])(pct|percent|percentage)(?![a-z])")
# After so many rows within a bound, the next passes it less than one time in twenty. Fewer may be there by chance.
_FEWEST_ROWS = 20
_WHOLES = (1, 100)


def bounds_of_y(study: Study) -> tuple[float, float]:
    """What is never negative in any group stays so, and a share stays within the whole."""
    y = study.model.response
    if y.low < 0:
        return -np.inf, np.inf
    if y.high <= 1 and _NAMES_A_SHARE.search(y.name) and not _is_in_percent(study):
        return 0, 1
    if y.high <= 100 and (_is_in_percent(study) or _NAMES_A_PERCENTAGE.search(y.name)):
        return 0, 100
    return 0, np.inf


def learn_bounds(rows: pl.LazyFrame, study: Study) -> Bounds:
    """For predictions from the line, given all the `OBSERVATIONS`. An interval chosen by name has none."""
    model, y = study.model, pl.col("y_value")
    floor, ceiling = bounds_of_y(study)
    count = rows.select(pl.len()).collect().item()
    looks_ahead = model.is_forecast or model.intervention is not None
    if floor < 0 or not (looks_ahead or (model.intervals == "auto" and count >= _FEWEST_ROWS)):
        return Bounds()
    highest = model.response.high
    if highest not in _WHOLES:
        return Bounds(floor, ceiling)
    at_zero, at_top = rows.select(zero=(y == 0).sum(), top=(y == highest).sum()).collect(engine="streaming").row(0)
    if highest == 1 and at_zero + at_top == count:
        return Bounds(0, 1, is_binary=True)
    if at_top >= max(FEWEST_IN_A_PILE, SHARE_IN_A_PILE * count):
        return Bounds(floor, highest)
    return Bounds(floor, ceiling)


def _is_in_percent(study: Study) -> bool:
    y = study.model.response
    return y.unit == "%" or y.name in study.percentages
