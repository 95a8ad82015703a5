"""Finds the controls whose numbers only name things, as a store's does. A slope on one would hold nothing fixed.

An x stays as the config has it, since that is the question asked.
"""

import re

import polars as pl

from fitsheet.config import Config
from fitsheet.load.request import model_columns

# The whole name, as `store_size` is an amount. So may others be: years of `school`, `city` mileage, `brand` spend.
_THINGS = "store|shop|branch|outlet|subject|state|county|country|district|region|department|dept|sku|zip"
_NAMES_A_THING = re.compile(
    rf"(?i:(?:{_THINGS})(?:[\W_]?(?:id|code|no|nr|num|number))?|(?:.*[\W_])?(?:id|code))|.*[a-z](?:Id|ID|Code)"
)
_FEWEST_ROWS_PER_THING = 2
_MOST_THINGS = 1_000_000  # Their numbers are held in memory.


def names_a_thing(name: str) -> bool:
    return bool(_NAMES_A_THING.fullmatch(name))


class NumberedThings:
    """By their name, and by whole numbers that repeat."""

    def __init__(self, config: Config) -> None:
        model = config.model
        controls = set(model.controls) - set(model.log)
        self._names = {
            want.output: want.name
            for want in model_columns(config)
            if want.may_be_category and not want.needs_numbers and want.name in controls
        }
        self._seen = {
            output: pl.Series(dtype=pl.Float64) for output, name in self._names.items() if names_a_thing(name)
        }

    def add(self, rows: pl.DataFrame) -> None:
        """Of usable rows."""
        seen = {output: pl.concat([values, rows[output]]).unique() for output, values in self._seen.items()}
        self._seen = {
            output: values
            for output, values in seen.items()
            if len(values) <= _MOST_THINGS and (values == values.floor()).all()
        }

    def found(self, rows: int) -> dict[str, str]:
        """Their names by output. With two values, a slope is already their difference."""
        most = rows / _FEWEST_ROWS_PER_THING
        return {output: self._names[output] for output, values in self._seen.items() if 2 < len(values) <= most}
