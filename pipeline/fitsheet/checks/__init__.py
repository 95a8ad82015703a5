"""Judges each fitted group. A check's limits have a source, or benchmarks/calibration.py measures what they give."""

from fitsheet.checks.verdicts import CHECKS, judge

__all__ = ["CHECKS", "judge"]
