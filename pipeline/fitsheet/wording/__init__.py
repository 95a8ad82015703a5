"""Numbers, dates and slopes in the reader's words."""

from fitsheet.wording.numbers import Numbers
from fitsheet.wording.vocabulary import Vocabulary

__all__ = ["Numbers", "Vocabulary"]
