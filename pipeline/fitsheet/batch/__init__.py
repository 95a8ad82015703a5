"""Whole groups as padded arrays, and what the fit found in them."""
