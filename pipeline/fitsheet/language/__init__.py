"""Numbers, dates and slopes in the reader's words."""

from fitsheet.language.numbers import Numbers
from fitsheet.language.vocabulary import Vocabulary

__all__ = ["Numbers", "Vocabulary"]
