"""Says how much a pooled slope took from the other groups, and where pooling would pay."""

import polars as pl

from fitsheet.language.grammar import plural
from fitsheet.language.report.phrases import Phrases, Record

_NEXT_TO_NOTHING = 0.005  # It would be shown as 0%.


def borrowed_by_one(words: Phrases, term: Record) -> str:
    """A sentence on a slope's row of `COEFFICIENTS`; empty without pooling."""
    if term["borrowed"] is None:
        return ""
    if term["estimate"] is None:
        return "All of it is borrowed from the other groups."
    if term["borrowed"] < _NEXT_TO_NOTHING:
        return "It borrows next to nothing from the other groups."
    own = words.signed_effect(words.slope(term["term"]), term["estimate"])
    return f"It borrows {words.numbers.percent(term['borrowed'])} from the other groups; its own rows give {own}."


def borrowed_by_many(words: Phrases, terms: pl.DataFrame) -> str:
    """A sentence on the slopes' rows of `COEFFICIENTS`; empty without pooling."""
    if not isinstance(usual := terms["borrowed"].median(), float):
        return ""
    share = words.numbers.percent(usual) if usual >= _NEXT_TO_NOTHING else "next to nothing"
    text = f"The lines are pooled: the median {words.group} borrows {share} of its slope from the others"
    has_none = terms.group_by("group_id").agg(pl.col("estimate").is_null().all())["estimate"]
    if count := int(has_none.sum()):
        text += f", and {words.group_count(count)} {plural(count, 'borrows', 'borrow')} all of it"
    return f"{text}."


def pooling_advice(words: Phrases) -> str | None:
    score = words.study.lessons.pooling
    if not (score and score.is_recommended):
        return None
    gain = words.numbers.percent(1 - score.error_ratio)
    return (
        f"The groups are small and alike enough to borrow from one another: that predicts held-out rows {gain} better. "
        "Set `pool: true`."
    )
