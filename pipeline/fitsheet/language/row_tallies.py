"""Words for what became of the rows since the previous run, over all of a report's groups."""

import polars as pl

from fitsheet.language.grammar import listed, plural
from fitsheet.language.wording import Wording

_FATES = {"new": "added", "revised": "revised", "removed": "removed", "aged_out": "aged out"}
_GROUPS_NAMED = 3


def removal(*, has_unusable: bool) -> str:
    """Only usable rows are compared, so one that has gone may still be in the data, as a zero under a logarithm is."""
    return "removed or made unusable" if has_unusable else "removed"


def tally_sentences(
    tallies: pl.DataFrame, has_changes: bool, is_chance: bool, words: Wording, *, has_dropped: bool
) -> list[str]:
    """`tallies` are `TALLIES` with each group's label, and whether it `has_unusable` rows.

    `is_chance` says that the forecast's misses are no surprise.
    """
    numbers, total = words.numbers, tallies.drop("label").sum().row(0, named=True)
    fates = _FATES | {"removed": removal(has_unusable=tallies.filter(pl.col("removed") > 0)["has_unusable"].any())}
    counts = [(total[fate], text) for fate, text in fates.items() if total[fate]]
    if not counts:  # Rows that are dropped are not compared, so new ones may have come.
        return (
            [] if has_changes else [f"The {'usable ' if has_dropped else ''}data are the same as in the previous run."]
        )
    if len(counts) == 1 and total["aged_out"]:
        return [
            f"No usable rows came since the previous run. The window has left {numbers.fixed(counts[0][0])} behind."
        ]
    (first, what), *others = counts
    parts = [f"{numbers.count(first, 'row was', 'rows were')} {what}"]
    parts += [f"{numbers.fixed(count)} {fate}" for count, fate in others]
    sentences = [f"Since the previous run, {listed(parts)}."]
    if total["scored"]:
        sentences.append(_forecast_record(total, is_chance, words))
    if total["extrapolated"]:
        sentences.append(_extrapolations(tallies.filter(pl.col("extrapolated") > 0), words))
    if total["borderline"]:
        rows = numbers.count(total["borderline"], "unchanged row")
        sentences.append(f"{rows} near the outlier threshold gained or lost a flag, which is not listed as a change.")
    return sentences if has_changes else [*sentences, "No change needs attention."]


def other_rows_chosen(keys: list[str]) -> str:
    return f"The config chooses other rows than last time: {listed(f'`data.{key}`' for key in keys)} changed."


def _forecast_record(total: dict[str, int], is_chance: bool, words: Wording) -> str:
    fixed, scored = words.numbers.fixed, total["scored"]
    sides = {side: total[side] for side in ("above", "below") if total[side]}
    interval = f"the previous model's {words.level} prediction interval"
    rows = plural(scored, "new row") + ("" if scored == total["new"] else " that could be scored")
    if scored == 1:
        return f"The {rows} fell {next(iter(sides), 'inside')} {interval}."
    if not sides:
        return f"All {fixed(scored)} {rows} fell inside {interval}."
    (side, count), *others = sides.items()
    fell = listed([f"{fixed(count)} fell {side}", *(f"{fixed(count)} {side}" for side, count in others)])
    text, expected = f"Of {fixed(scored)} {rows}, {fell} {interval}", scored * words.model.rate
    if expected >= 1:
        return f"{text}; chance would put about {fixed(expected)} outside."
    return f"{text}, which chance can explain." if is_chance else f"{text}; chance would put fewer than one outside."


def _extrapolations(groups: pl.DataFrame, words: Wording) -> str:
    count = words.numbers.count
    lead = count(int(groups["extrapolated"].sum()), "new row was an extrapolation", "new rows were extrapolations")
    if not words.study.by:
        return f"{lead} for that model."
    where = listed(groups["label"]) if groups.height <= _GROUPS_NAMED else count(groups.height, "group")
    return f"{lead} for that model, in {where}."
