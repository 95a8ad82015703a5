"""Turns parsed rows into groups, observations and points, and accounts for those left out."""
