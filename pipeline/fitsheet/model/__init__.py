"""The regression as a value: a response and terms, which own their inputs, columns, effects and ranges."""

from fitsheet.model.regression import Model
from fitsheet.model.term import Coefficient, Points, Slope, Term
from fitsheet.model.terms.category import Level
from fitsheet.model.variable import ColumnKind, Levels, Variable

__all__ = ["Coefficient", "ColumnKind", "Level", "Levels", "Model", "Points", "Slope", "Term", "Variable"]
