"""What an instant means: a timestamp with a UTC offset or a time zone, from any source, becomes a time on one clock."""

import re
from datetime import timedelta

import polars as pl

from fitsheet.config import Config
from fitsheet.load.cells.dates import is_open_ended, to_days, to_moments

_OFFSET = r"(?i):[0-9]{2}(?:[.,][0-9]+)? ?(?:[ap]\.?m\.?)? ?(?:(z|utc|gmt)|(?:utc|gmt)?([+-][0-9]{2}):?([0-9]{2})?)$"
_HOUR, _DAY = 60, 24 * 60
_SHORT_SERIES = 2  # Days. So few show no daily pattern.
_MONTH = 28
_EASTERN_MIDNIGHT = 10 * _HOUR  # Midnight at UTC+14, the furthest east.


class Clock:
    """One column's. Instants are given in local time: that of `data.timezone`, or else their own.

    Where a change of offset would merge two hours or leave a hole, they all get one `steady` offset instead.
    """

    def __init__(self, config: Config) -> None:
        self.zone, self._season = config.data.timezone, config.model.season
        self.steady: int | None = None
        """Minutes ahead of UTC."""
        self._seen: set[tuple[int, int]] = set()
        """Each offset, with each minute of the day in UTC."""
        self._days: list[float] = []
        self._only_month_ends = True

    @property
    def offsets(self) -> set[int]:
        return {offset for offset, _ in self._seen}

    @property
    def has_only_midnights(self) -> bool:
        return all((offset + minute) % _DAY == 0 for offset, minute in self._seen)

    def from_typed(self, instants: pl.Series) -> pl.Series:
        """Days."""
        days = to_days(instants)
        instants = _unless_open_ended(instants, days)
        offsets = (instants.dt.base_utc_offset() + instants.dt.dst_offset()).dt.total_minutes()
        return self._local(instants, offsets).fill_null(days)

    def from_text(self, days: pl.Series, tidied: pl.Series, style: str) -> pl.Series:
        """`days` are the cells as parsed. Those without an offset are local times already, and stay as they are."""
        if "%s" in style:
            tidied = pl.repeat(":00Z", len(tidied), eager=True)
        if not (tidied.str.contains(":", literal=True).any() and tidied.str.contains(_OFFSET).any()):
            return days
        utc, hours, minutes = tidied.str.extract_groups(_OFFSET).struct.unnest()
        size = hours.cast(pl.Int64).abs() * _HOUR + minutes.cast(pl.Int64).fill_null(0)
        offsets = (-size).zip_with(hours.str.starts_with("-"), size).set(utc.is_not_null(), 0)
        moments = _unless_open_ended(to_moments(days.set(offsets.is_null(), None)), days)
        if not re.search(r"%[:#]*z|%\+", style):  # Such a pattern gives UTC itself.
            moments -= _duration(offsets)
        return self._local(moments.dt.replace_time_zone("UTC"), offsets).fill_null(days)

    def _local(self, instants: pl.Series, offsets: pl.Series) -> pl.Series:
        utc = instants.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if self.zone:
            offsets = (instants.dt.convert_time_zone(self.zone).dt.replace_time_zone(None) - utc).dt.total_minutes()
        minutes = utc.dt.epoch("s") // 60 % _DAY
        self._seen.update(pl.DataFrame({"offset": offsets, "minute": minutes}).drop_nulls().unique().rows())
        days = to_days(utc + (_duration(offsets) if self.steady is None else timedelta(minutes=self.steady)))
        self._days += [*days.top_k(1).drop_nulls(), *days.bottom_k(1).drop_nulls()]
        self._only_month_ends = self._only_month_ends and ((utc + timedelta(days=1)).dt.day() == 1).all()
        return days

    def settle(self) -> bool:
        """Whether the times given out stand."""
        if self.steady is not None or len(self.offsets) < 2 or self.has_only_midnights:
            return True
        # People keep to the local clock, so their rows fill fewer of its hours. Meters run all round either.
        local_hours = len({(offset + minute) % _DAY // _HOUR for offset, minute in self._seen})
        utc_hours = len({minute // _HOUR for _, minute in self._seen})
        if local_hours < utc_hours and max(self._days) - min(self._days) > _SHORT_SERIES:
            return True
        if self._season == "hour" and max(self.offsets) - min(self.offsets) <= _HOUR:
            return True
        self.steady = min(self.offsets)
        return False

    def may_hide_local_dates(self) -> bool:
        """Whether the instants are all in UTC, and look like the midnights of some other zone."""
        if self.zone or self.offsets != {0} or max(self._days) - min(self._days) < _MONTH:
            return False
        minutes = sorted(minute for _, minute in self._seen)
        if any(minute % 15 for minute in minutes):
            return False
        if len(minutes) == 2:  # Summer and winter time.
            return minutes[1] - minutes[0] in (_HOUR, _DAY - _HOUR)
        if len(minutes) > 2 or minutes[0] < _EASTERN_MIDNIGHT:
            return False
        return self._only_month_ends or (self._season == "weekday" and minutes[0] > _DAY / 2)

    def described(self) -> str | None:
        if not self._seen:
            return None
        if self.steady is not None:
            return f"at {_named(self.steady)} throughout"
        return f"in {self.zone} time" if self.zone else f"at {' and '.join(map(_named, sorted(self.offsets)))}"


def _unless_open_ended(moments: pl.Series, days: pl.Series) -> pl.Series:
    return pl.select(pl.when(~is_open_ended(pl.lit(days))).then(pl.lit(moments))).to_series()


def _duration(minutes: pl.Series) -> pl.Series:
    return (minutes * 60_000_000).cast(pl.Duration("us"))


def _named(offset: int) -> str:
    hours, minutes = divmod(abs(offset), _HOUR)
    return f"UTC{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"
