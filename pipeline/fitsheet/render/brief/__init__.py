"""A manager's brief: for each y an answer, one chart, and how far to trust it."""
