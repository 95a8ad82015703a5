"""Charts: what each one shows, and how Altair and Vega draw it."""
