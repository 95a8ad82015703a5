"""Turns cells into numbers, dates and labels, in the same way for every source."""
