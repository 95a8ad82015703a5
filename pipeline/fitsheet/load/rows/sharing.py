"""Judges whether the rows that two files share were exported twice, or only happen to agree.

Each file is a frame with a row for each of its own: `LINE`, `key` (a hash of what identifies the row), `value` (a hash
of the rest), `time` and `amount` (one of its numbers).
"""

from dataclasses import dataclass

import polars as pl

from fitsheet.load.sources.source_table import LINE

_BEYOND_CHANCE = 5  # Times the matches that chance would give.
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


def shared_rows(earlier: pl.DataFrame, later: pl.DataFrame, is_keyed: bool, is_revised: bool) -> Shared:
    """`is_keyed` says that `key` holds a time or an id, and not x; `is_revised`, that the user has said so."""
    nothing = later[LINE].clear()
    counts = earlier.group_by("key").len().join(later.group_by("key").len(), "key")
    comparable = counts.select(pl.min_horizontal("len", "len_right").sum()).item()
    same = _in_both(later, earlier)
    all_agree = len(same) == comparable
    revised = Shared(nothing, earlier.join(counts, "key", how="semi")[LINE].sort())
    if is_revised and is_keyed and not all_agree:
        return revised
    both = earlier.join(later, "key") if _rows_per_key(earlier) == _rows_per_key(later) == 1 else None
    has_moved_on = is_keyed and both is not None and _has_moved_on(earlier, later, both)
    if same.is_empty():
        return revised if has_moved_on else Shared(nothing, nothing)
    if (seam := _seam(earlier, later)) is not None:
        return Shared(seam, nothing)

    chances = pl.col("len").cast(pl.Float64) * pl.col("len_right") * _agreement(earlier, later)
    by_chance = counts.select(pl.min_horizontal("len", "len_right", chances).sum()).item()
    margin = 0 if is_keyed and all_agree else FEW - 1
    is_beyond_chance = len(same) > _BEYOND_CHANCE * by_chance + margin
    if all_agree and (is_beyond_chance or comparable - by_chance >= _TELLING_RUN):
        return Shared(same, nothing)
    keys_repeat = _NEARLY_ALL * max(_rows_per_key(earlier), _rows_per_key(later)) > 1
    if is_beyond_chance and not is_keyed and keys_repeat and by_chance < 1:
        return Shared(same, nothing)

    is_partly_revised = is_beyond_chance and len(same) >= _LEAST_UNREVISED * comparable
    if both is not None and _differ_by_rounding(both) and len(same) < _NEARLY_ALL * comparable:
        is_partly_revised = False
    return revised if is_partly_revised or has_moved_on else Shared(nothing, nothing)


def _in_both(rows: pl.DataFrame, other: pl.DataFrame) -> pl.Series:
    """The lines of `rows` that `other` has. A row that one has twice and the other once is shared once."""
    alike = ["key", "value"]
    counts = other.join(rows, alike, how="semi").group_by(alike).len()
    matched = rows.join(counts, alike).sort(LINE)
    return matched.filter(pl.int_range(pl.len()).over(alike) < pl.col("len"))[LINE]


def _rows_per_key(rows: pl.DataFrame) -> float:
    return rows.height / rows["key"].n_unique()


def _agreement(*files: pl.DataFrame) -> float:
    """How often two rows have the same value by chance, from each file's own: any two, neighbours, or with one key."""

    def pairs(rows: pl.DataFrame, *alike: str) -> float:
        counts = rows.group_by(alike).len()["len"].cast(pl.Float64)
        return float((counts * (counts - 1)).sum())

    seen, unseen = [], []
    for rows in files:
        with_one_key = pairs(rows, "key")
        seen += [
            pairs(rows, "value") / rows.height**2,
            int((rows["value"] == rows["value"].shift()).sum()) / rows.height,
            pairs(rows, "key", "value") / max(with_one_key, 1),
        ]
        unseen.append(rows.height + with_one_key)
    return max(seen) + 1 / sum(unseen)


def _seam(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.Series | None:
    """The later file's lines, if one file ends with a varied run of rows that the other begins with."""
    for first, second in ((earlier, later), (later, earlier)):
        ending, opening = (rows.select(WHOLE_ROW).to_numpy().tobytes() for rows in (first, second))
        width = len(ending) // first.height
        start = ending.find(opening[: width * _TELLING_RUN])
        if start < 0 or start % width:
            continue
        length = min(first.height - start // width, second.height)
        is_varied = second["value"].head(length).rle().len() >= (FEW if ending == opening else _TELLING_RUN)
        if is_varied and ending.startswith(opening[: width * length], start):
            return later[LINE].slice(0 if second is later else start // width, length)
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
