"""Regression reports for analysts."""
