"""Turns values, findings and changes into words. No other part makes sentences of results."""

from fitsheet.language.numbers import Numbers
from fitsheet.language.wording import Wording

__all__ = ["Numbers", "Wording"]
