"""Inside fitsheet a date or timestamp is a float of days since 1970. These are the other units beside a day."""

WEEKS_OF_A_YEAR = 364  # In days: the same weekday, a year on.
DAYS_PER_YEAR = 365.25
DAYS_PER_MONTH = DAYS_PER_YEAR / 12
SECONDS_PER_DAY = 86_400
MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY
MICROSECONDS_PER_DAY = 1000 * MILLISECONDS_PER_DAY


def longest_unit(days: float) -> tuple[str, float]:
    """The longest unit of time that fits in so many days, and its own days."""
    units = (("year", DAYS_PER_YEAR), ("month", DAYS_PER_MONTH), ("day", 1.0))
    return next((unit for unit in units if days >= unit[1]), ("hour", 1 / 24))
