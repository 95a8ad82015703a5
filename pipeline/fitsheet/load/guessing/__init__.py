"""Guesses a model for data that have no config yet, from the columns' names and values."""
