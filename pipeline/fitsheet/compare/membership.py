"""Groups that came or went, and verdicts that changed."""

import polars as pl

from fitsheet.compare.messages import Row, worded
from fitsheet.language import Vocabulary

_STATES = ("sound", "caution", "unreliable", "skipped")
_STATE = pl.col("verdict").fill_null("skipped")


def missing_groups(old: pl.DataFrame, by: list[str], words: Vocabulary) -> pl.DataFrame:
    """`CHANGES` with the by columns and `label`, which this run's groups cannot supply."""
    gone = old.filter(pl.col("group_id").is_null(), pl.col("n") > 0).sort("n", descending=True, maintain_order=True)
    changes = worded(
        "missing_group",
        gone.with_columns(weight=pl.col("n")),
        lambda group: f"No longer in the data. It had {words.numbers.count(group['n'], 'usable row')}.",
        pl.lit("No longer in the data."),
    )
    label = pl.concat_str(pl.col(by).fill_null(""), separator=" / ") if by else pl.lit(None, pl.String)
    return changes.hstack(gone.with_columns(label=label).select(*by, "label"))


def new_groups(old: pl.DataFrame, new: pl.DataFrame, words: Vocabulary) -> pl.DataFrame:
    def in_full(group: Row) -> str:
        state = f"Verdict: {group['verdict']}." if group["verdict"] else f"Skipped. {group['reason']}"
        return f"New, with {words.numbers.count(group['n'], 'usable row')}. {state}"

    # A group with no usable row, as when they all lie beyond `as_of`, may be listed but was not there.
    came = new.filter(pl.col("n") > 0).join(old.filter(pl.col("n") > 0), on="group_id", how="anti")
    came = came.with_columns(weight=pl.col("n"))
    return worded("new_group", came, in_full, pl.format("New. Verdict: {}.", _STATE))


def changed_verdicts(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Turns for the worse come first."""
    both = new.with_columns(now=_STATE).join(old.filter(pl.col("n") > 0).select("group_id", was=_STATE), on="group_id")
    now, was = (pl.col(name).cast(pl.Enum(_STATES)).to_physical().cast(pl.Int64) for name in ("now", "was"))
    changed = both.filter(now != was).with_columns(weight=pl.when(now > was).then(now).otherwise(-now))

    def in_full(group: Row) -> str:
        reason = f" {group['reason']}" if group["reason"] and group["now"] != "sound" else ""
        verb = "worsened" if group["weight"] > 0 else "improved"
        return f"The verdict {verb} from {group['was']} to {group['now']}.{reason}"

    return worded("verdict_changed", changed, in_full, pl.format("The verdict went from {} to {}.", "was", "now"))
