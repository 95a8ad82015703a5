"""The regression as a value: a response and terms, which own their inputs, columns, effects and ranges."""

from fitsheet.model.regression import Model, configured_model
from fitsheet.model.term import Coefficient, Points, Slope, Term
from fitsheet.model.variable import ColumnKind, Variable

__all__ = ["Coefficient", "ColumnKind", "Model", "Points", "Slope", "Term", "Variable", "configured_model"]
