"""Forecasts many series at once, from arrays. It knows nothing of dates, tables or terms."""
