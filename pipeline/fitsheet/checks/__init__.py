"""Judges each fitted group."""

from fitsheet.checks.verdicts import CHECKS, judge

__all__ = ["CHECKS", "judge"]
