"""Tries other forms of the model on rows that they were not fitted to."""
