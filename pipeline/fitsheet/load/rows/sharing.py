"""Judges whether the rows that two files share were exported twice, or only happen to agree.

Each file is a frame with a row for each of its own: `LINE`, `key` (a hash of what identifies the row), `value` (a hash
of the rest), `time` and `amount` (one of its numbers).
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.load.sources.source_table import LINE

BEYOND_CHANCE = 5  # Times the matches that chance would give.
FEW = 3  # Fewer matches prove nothing, in rows with no time or id or beside rows that differ.
_TELLING_RUN = 8  # So many changing values agree by chance once in 256 times at the most.
_LEAST_UNREVISED = 0.2  # Of the keys that both files have.
_NEARLY_ALL = 0.9
_USUAL_REVISION = 0.05  # Of a value. Separate stores or sites seldom stay so close.
WHOLE_ROW = pl.col("key") ^ pl.col("value").hash()


@dataclass(frozen=True)
class Shared:
    copies: pl.Series
    """The later file's lines that the earlier has too."""
    superseded: pl.Series
    """The earlier file's lines that the later may have revised."""


class _Tally:
    """A file's distinct hashes of one kind, in order, and how many rows have each."""

    def __init__(self, hashes: pl.Series) -> None:
        self.hashes, self.counts = np.unique(hashes.to_numpy(), return_counts=True)
        self.pairs = float(self.counts @ (self.counts - 1.0))
        """Of rows with one hash."""

    def in_both(self, other: "_Tally") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Our counts and theirs, for the hashes that both have."""
        places = other.hashes.searchsorted(self.hashes).clip(max=len(other.hashes) - 1)
        is_shared = other.hashes[places] == self.hashes
        return self.counts[is_shared], other.counts[places[is_shared]]


class FileRows:
    """One file's frame, with what every comparison of it needs."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows, self.in_order = rows, rows.select(WHOLE_ROW).to_series()
        self.keys, self.whole_rows = _Tally(rows["key"]), _Tally(self.in_order)
        self.rows_per_key = rows.height / len(self.keys.hashes)
        self.agreement = max(
            _Tally(rows["value"]).pairs / rows.height**2,
            int((rows["value"] == rows["value"].shift()).sum()) / rows.height,
            self.whole_rows.pairs / max(self.keys.pairs, 1),
        )
        """How often two of its rows have the same value: any two, neighbours, or two with one key."""


def shared_rows(first: FileRows, second: FileRows, is_keyed: bool, is_revised: bool) -> Shared:
    """`is_keyed` says that `key` holds a time or an id, and not x; `is_revised`, that the user has said so."""
    earlier, later = first.rows, second.rows
    nothing = later[LINE].clear()
    key_counts = first.keys.in_both(second.keys)
    comparable = int(np.minimum(*key_counts).sum())
    same = int(np.minimum(*first.whole_rows.in_both(second.whole_rows)).sum())
    all_agree = same == comparable

    def revised() -> Shared:
        return Shared(nothing, earlier.join(later, "key", how="semi")[LINE].sort())

    if is_revised and is_keyed and not all_agree:
        return revised()
    both = earlier.join(later, "key") if first.rows_per_key == second.rows_per_key == 1 else None
    has_moved_on = is_keyed and both is not None and _has_moved_on(earlier, later, both)
    if not same:
        return revised() if has_moved_on else Shared(nothing, nothing)
    if (seam := _seam(first, second)) is not None:
        return Shared(seam, nothing)

    unseen = 1 / sum(file.rows.height + file.keys.pairs for file in (first, second))
    chances = (max(first.agreement, second.agreement) + unseen) * key_counts[0] * key_counts[1]
    by_chance = float(np.minimum(np.minimum(*key_counts), chances).sum())
    margin = 0 if is_keyed and all_agree else FEW - 1
    is_beyond_chance = same > BEYOND_CHANCE * by_chance + margin
    if all_agree and (is_beyond_chance or comparable - by_chance >= _TELLING_RUN):
        return Shared(_in_both(later, earlier), nothing)
    keys_repeat = _NEARLY_ALL * max(first.rows_per_key, second.rows_per_key) > 1
    if is_beyond_chance and not is_keyed and keys_repeat and by_chance < 1:
        return Shared(_in_both(later, earlier), nothing)

    is_partly_revised = is_beyond_chance and same >= _LEAST_UNREVISED * comparable
    if both is not None and _differ_by_rounding(both) and same < _NEARLY_ALL * comparable:
        is_partly_revised = False
    return revised() if is_partly_revised or has_moved_on else Shared(nothing, nothing)


def _in_both(rows: pl.DataFrame, other: pl.DataFrame) -> pl.Series:
    """The lines of `rows` that `other` has. A row that one has twice and the other once is shared once."""
    alike = ["key", "value"]
    counts = other.join(rows, alike, how="semi").group_by(alike).len()
    matched = rows.join(counts, alike).sort(LINE)
    return matched.filter(pl.int_range(pl.len()).over(alike) < pl.col("len"))[LINE]


def _seam(earlier: FileRows, later: FileRows) -> pl.Series | None:
    """The later file's lines, if one file ends with a varied run of rows that the other begins with."""
    for first, second in ((earlier, later), (later, earlier)):
        ending, opening = (file.in_order.to_numpy().tobytes() for file in (first, second))
        width = len(ending) // first.rows.height
        start = ending.find(opening[: width * _TELLING_RUN])
        if start < 0 or start % width:
            continue
        length = min(first.rows.height - start // width, second.rows.height)
        is_varied = second.rows["value"].head(length).rle().len() >= (FEW if ending == opening else _TELLING_RUN)
        if is_varied and ending.startswith(opening[: width * length], start):
            return later.rows[LINE].slice(0 if second is later else start // width, length)
    return None


def _differ_by_rounding(both: pl.DataFrame) -> bool:
    """Whether the amounts differ by only a few of their last digits, so that many must also agree."""
    gaps = (both["amount"] - both["amount_right"]).abs()
    step = pl.concat([both["amount"], both["amount_right"]]).unique().sort().diff().min()
    usual = gaps.filter(gaps > 0).median()
    return isinstance(usual, float) and isinstance(step, float) and usual <= FEW * step


def _has_moved_on(earlier: pl.DataFrame, later: pl.DataFrame, both: pl.DataFrame) -> bool:
    """Whether the files are one series, or one list of ids, at two dates. Every shared value may have been revised."""
    if both.is_empty():
        return False
    is_staggered = both.height < _NEARLY_ALL * min(earlier.height, later.height)
    if not both["time"].count():
        is_one_stretch = (both[LINE].sort().diff() == 1).all()
        return is_staggered and is_one_stretch and both.height > FEW
    for rows, other in ((earlier, later), (later, earlier)):
        in_reach = rows.filter(pl.col("time").is_between(other["time"].min(), other["time"].max()))
        if both.height < _NEARLY_ALL * in_reach.height:
            return False
    change = both.select((pl.col("amount_right") / pl.col("amount") - 1).abs().fill_nan(None).median()).item()
    is_close = change is not None and change < _USUAL_REVISION
    return is_staggered or (is_close and earlier["time"].max() != later["time"].max())
