"""Keeps runs in an output folder, and reads them back."""
