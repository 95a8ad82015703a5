"""Judges fitted groups, one by one and together."""

from fitsheet.checks.across import conclude
from fitsheet.checks.descriptions import methods
from fitsheet.checks.summary import overview
from fitsheet.checks.verdicts import CHECKS, judge

__all__ = ["CHECKS", "conclude", "judge", "methods", "overview"]
