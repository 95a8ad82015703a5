"""Gives each column its part in the model. What the user has chosen stands."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.guessing import clues, panel
from fitsheet.load.remarks import some
from fitsheet.load.survey import Column

_MOST_LEVELS = 12  # Text with more is seldom meant as a control.
_MOST_CONTROLS = 6
_SHARE_FILLED = 0.95  # A control's empty cells cost their rows.
_FEWEST_CLUSTERS = 20  # With fewer, intervals that allow for them are very wide.
_FEWEST_TURNS = 5  # A curve in an amount, or the names of its bands, change direction less often.
_FEWEST_TIMES_BEFORE = 12  # Of an intervention: a shorter baseline says little.
_FEWEST_ROWS_OF_COPY = 50  # In fewer, a close but real link may rank them all alike.
_COPY = 0.9999  # A correlation above this marks the same quantity in other units.


@dataclass
class Roles:
    y: Column | None = None
    x: list[Column] = field(default_factory=list)
    controls: list[Column] = field(default_factory=list)
    by: list[Column] = field(default_factory=list)
    time: Column | None = None
    cluster: Column | None = None
    id: Column | None = None
    switch: Column | None = None
    """A flag that is off until some time, and on from then."""
    spare: list[Column] = field(default_factory=list)
    """Amounts that could be controls too."""

    @property
    def used(self) -> list[Column]:
        columns = (self.y, *self.x, *self.controls, *self.by, self.time, self.cluster, self.id, self.switch)
        return list(dict.fromkeys(filter(None, columns)))


def fill_roles(roles: Roles, columns: list[Column]) -> None:
    varying = [column for column in columns if clues.levels(column) > 1]

    def free() -> list[Column]:
        used = roles.used
        return [column for column in varying if column not in used]

    clock = roles.time or panel.clock([c for c in columns if c not in (roles.y, *roles.by)])
    # With a date at hand, its year, month and weekday are no amounts or categories of their own.
    varying = [c for c in varying if c is not clock and not (clock and _restates(c, clock))]
    if clock and not roles.by:
        roles.by = panel.series_groups(clock, free()) or []
    units = [column for column in free() if _numbers_units(column, varying)]
    unfit = [*units, *_dimensions(varying)]
    varying = [column for column in varying if column not in unfit]
    roles.y = roles.y or _outcome(free(), has_clock=bool(clock))
    if clock and panel.is_series(clock, roles.by):
        roles.time = clock
    elif not roles.by and not any(map(clues.is_label, roles.x)):
        roles.by = _grouping(free(), has_x=bool(roles.x or clock or _amounts(free())))
    if roles.y and not roles.x:
        roles.x = _question(roles.y, roles.by, clock, free())
    if not roles.y or not roles.x:
        kinds = some((f"{c.name} ({_kind(c)})" for c in columns), len(columns))
        raise DataError(
            "A regression needs an amount to explain, and numbers, dates or categories that explain it. "
            f"Found {kinds}. Choose with --y and --x."
        )
    roles.id = _row_name(free())
    if not roles.time:
        roles.cluster = next(iter([*filter(_is_repeated_unit, free()), *units]), None)
    elif roles.time.kind == "date" or clues.is_whole(roles.time):
        roles.switch = next((column for column in free() if _switches_on(column, roles.time)), None)
    if not roles.controls and roles.x != [roles.time]:
        roles.controls = _categories(roles, free())
    roles.spare = [column for column in _amounts(free()) if _strength(column, roles.y, roles.by)]
    roles.spare = [column for column in roles.spare if not _is_sum_of(column, roles.x)]


def _dimensions(columns: list[Column]) -> list[Column]:
    """Beside a named outcome, x, y and z measure a thing or a place, and do not name roles."""
    lettered = [column for column in columns if column.name.lower() in ("x", "y", "z")]
    others = [column for column in _amounts(columns) if column not in lettered]
    has_outcome = any(clues.says(column, "|".join((*clues.OUTCOMES, "price"))) for column in others)
    return lettered if len(lettered) == 3 and has_outcome and len(others) > 1 else []


def _kind(column: Column) -> str:
    if clues.is_flag(column):
        return "flag"
    return "row number" if clues.counts_rows(column) else column.kind


def _restates(column: Column, clock: Column) -> bool:
    if clock.kind == "date" and clues.calendar_part(column):
        return True
    return clues.calendar_part(column) in ("year", "month", "quarter", "period")


def _amounts(columns: list[Column]) -> list[Column]:
    numbers = (column for column in columns if column.kind == "number" and not clues.is_label(column))
    return [column for column in numbers if column.name.lower() in ("x", "y") or not clues.counts_rows(column)]


def _outcome(columns: list[Column], has_clock: bool) -> Column | None:
    amounts = _amounts(columns)
    # Homes and cars are sold once, for a price to be explained. Over time, it is the price that explains.
    outcomes = clues.OUTCOMES if has_clock else (*clues.OUTCOMES, "price")
    likely = _preferring(amounts, lambda column: not clues.calendar_part(column))
    likely = clues.likeliest(likely, outcomes)
    likely = _preferring(likely, lambda column: not clues.says(column, "|".join((*clues.DRIVERS, clues.CONDITIONS))))
    likely = _preferring(likely, lambda column: column.cells.count() >= len(column.cells) / 2)
    likely = _preferring(likely, lambda column: clues.levels(column) > _MOST_LEVELS)
    if not likely:
        return None
    if clues.says(likely[0], "|".join(outcomes)):
        return min(likely, key=lambda column: len(column.name))  # `sales` before `sales_last_year`
    # Series tend to open with their main figure, and other tables to end in their result.
    return likely[0] if has_clock and len(likely) > 2 else likely[-1]


def _preferring(columns: list[Column], holds: Callable[[Column], bool]) -> list[Column]:
    return list(filter(holds, columns)) or columns


def _grouping(columns: list[Column], has_x: bool) -> list[Column]:
    """Where time does not tell: a column named as a group, or the only text."""
    labels = [column for column in columns if clues.is_label(column) and not clues.is_flag(column)]
    labels = [c for c in labels if len(c.cells) >= clues.FEWEST_ROWS_PER_GROUP * clues.levels(c)]
    named = [column for column in labels if clues.says(column, clues.GROUPING)]
    if not has_x:
        return []
    if named:
        return [min(named, key=clues.is_identifier)]
    return labels if len(labels) == 1 and not _is_repeated_unit(labels[0]) else []


def _question(y: Column, by: list[Column], clock: Column | None, columns: list[Column]) -> list[Column]:
    strengths = {column: _strength(column, y, by) for column in _amounts(columns)}
    amounts = [column for column, strength in strengths.items() if strength]
    spending = [column for column in amounts if clues.says(column, clues.SPENDING)]
    if 1 < len(spending) <= _MOST_CONTROLS:  # Channels are judged side by side, and without their total.
        channels = [c for c in spending if not _is_sum_of(c, [other for other in spending if other is not c])]
        return channels or spending[:1]
    if amounts:
        return [max(clues.likeliest(amounts, clues.DRIVERS), key=strengths.__getitem__)]
    if clock:
        return [clock]
    # As a last resort, a copy of y is a perfect fit, and 1, 2, 3, ... a count of periods.
    return [*strengths, *filter(_is_category, columns), *filter(clues.counts_rows, columns)][:1]


def _is_sum_of(column: Column, parts: list[Column]) -> bool:
    total = pl.select(pl.sum_horizontal(clues.numbers(part) for part in parts)).to_series()
    return float((clues.numbers(column) - total).abs().sum()) <= (1 - _COPY) * float(total.abs().sum())


def _strength(x: Column, y: Column, by: list[Column]) -> float:
    """The correlation within groups; 0 for a copy of y, in other units or as its logarithm."""
    keys = {f"key_{index}": group.cells for index, group in enumerate(by)}
    rows = pl.DataFrame({"x": clues.numbers(x), "y": clues.numbers(y), **keys}).drop_nulls(["x", "y"])
    if rows.height >= _FEWEST_ROWS_OF_COPY and (rows["x"].rank() == rows["y"].rank()).all():
        return 0
    if keys:
        rows = rows.select(pl.col("x", "y") - pl.col("x", "y").mean().over(list(keys)))
    strength: float = rows.select(pl.corr("x", "y").abs().fill_nan(0).fill_null(0)).item()
    return 0 if strength > _COPY else strength


def _row_name(columns: list[Column]) -> Column | None:
    """A row's number is in the report anyway, unless the data call it an id."""
    unique = [column for column in columns if clues.levels(column) == len(column.cells)]
    names = (column for column in unique if column.kind == "text" or clues.is_identifier(column))
    return next((c for c in names if not clues.is_row_number(c)), None)


def _is_repeated_unit(column: Column) -> bool:
    return clues.is_identifier(column) and _FEWEST_CLUSTERS <= clues.levels(column) <= len(column.cells) / 2


def _numbers_units(column: Column, columns: list[Column]) -> bool:
    """Whatever its name: it runs 1, 2, 3, ... with repeats, and each number has one value of some other column.

    A count has its bands and its logarithm, but those rise or fall with it.
    """
    if not clues.is_whole(column) or clues.is_label(column) or clues.calendar_part(column):
        return False
    values = clues.numbers(column).drop_nulls().unique().sort()
    is_numbering = values[0] in (0, 1) and values[-1] - values[0] + 1 == len(values)
    if not (is_numbering and _FEWEST_CLUSTERS <= len(values) <= len(column.cells) / 2):
        return False
    order = clues.numbers(column).arg_sort()
    traits = (other.cells.gather(order) for other in columns if _follows_from(other, [column]))
    steps = (trait.rank("dense").cast(pl.Int64).diff().drop_nulls().sign() for trait in traits)
    return any(step.filter(step != 0).rle().len() > _FEWEST_TURNS for step in steps)


def _switches_on(flag: Column, time: Column) -> bool:
    if not clues.is_flag(flag) or time.cells.dtype == pl.String:
        return False
    is_on = clues.flags(flag) == 1
    before, since = time.cells.filter(~is_on).drop_nulls(), time.cells.filter(is_on).drop_nulls()
    return before.n_unique() >= _FEWEST_TIMES_BEFORE and since.n_unique() > 1 and (before < since.min()).all()


def _is_category(column: Column) -> bool:
    count, rows = clues.levels(column), len(column.cells)
    is_short = count <= min(_MOST_LEVELS, rows / clues.FEWEST_ROWS_PER_GROUP)
    return clues.is_label(column) and is_short and column.cells.count() >= _SHARE_FILLED * rows


def _categories(roles: Roles, columns: list[Column]) -> list[Column]:
    """Those that can be held fixed without using up y, an x, the groups or one another."""
    kept: list[Column] = []
    for column in filter(_is_category, columns):
        labels = [[other] for other in (*roles.x, *kept) if clues.is_label(other)]
        if any(_follows_from(column, others) or _follows_from(others[0], [column]) for others in labels):
            continue
        if roles.by and _follows_from(column, roles.by):
            continue
        if not any(_is_band_of(column, amount) for amount in (roles.y, *roles.x) if amount):
            kept.append(column)
    return kept[:_MOST_CONTROLS]


def _follows_from(column: Column, others: list[Column]) -> bool:
    rows = pl.DataFrame({str(index): each.cells for index, each in enumerate((column, *others))})
    return rows.n_unique() == rows.drop("0").n_unique()


def _is_band_of(category: Column, amount: Column) -> bool:
    """Such as `low` and `high`, made by cutting the amount."""
    if clues.is_label(amount):
        return False
    rows = pl.DataFrame({"level": category.cells, "value": clues.numbers(amount)}).drop_nulls()
    bands = rows.group_by("level").agg(low=pl.min("value"), high=pl.max("value")).sort("low", "high")
    return (bands["low"] >= bands["high"].shift()).all()
