"""Finished words, figures and tables for the templates to arrange."""
