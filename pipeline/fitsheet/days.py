"""Inside fitsheet a date or timestamp is a float of days since 1970. These are the other units beside a day."""

DAYS_PER_YEAR = 365.25
DAYS_PER_MONTH = DAYS_PER_YEAR / 12
SECONDS_PER_DAY = 86_400
MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY
MICROSECONDS_PER_DAY = 1000 * MILLISECONDS_PER_DAY
