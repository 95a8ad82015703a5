"""Words for the rows that a logarithm leaves out, and for the way in which that tilts the results."""

from collections.abc import Iterator, Mapping

from fitsheet.language.advice import Said
from fitsheet.language.wording import Wording
from fitsheet.model import Variable
from fitsheet.tables.dataset import Dataset, no_logarithm
from fitsheet.tables.evidence import LostZeros
from fitsheet.tables.lessons import FEWEST_LOST, MANY_LOST


def of_group(seen: LostZeros, words: Wording) -> Said:
    y = words.model.response
    return Said(_loss(words, y, seen, is_brief=False), _remedy(y))


def of_dataset(words: Wording, dataset: Dataset, *, is_y_told: bool = False) -> list[str]:
    """One for each column that loses many rows. `is_y_told` where the check's own finding stands beside them."""
    return [
        f"{_loss(words, variable, seen, is_brief=False)} {_remedy(variable)}"
        for variable, seen in _large_losses(words, dataset.ledger.reasons, dataset.rows_wanted)
        if not (is_y_told and variable.name == words.model.response.name)
    ]


def for_brief(words: Wording, reasons: Mapping[str, int], wanted: int) -> tuple[str, ...]:
    """`reasons` count the rows dropped, of so many `wanted`."""
    return tuple(
        _loss(words, variable, seen, is_brief=True) for variable, seen in _large_losses(words, reasons, wanted)
    )


def _large_losses(words: Wording, reasons: Mapping[str, int], wanted: int) -> Iterator[tuple[Variable, LostZeros]]:
    for variable in {one.name: one for one in words.model.measures if one.is_logged}.values():
        rows = reasons.get(no_logarithm(variable.name), 0)
        if rows >= FEWEST_LOST and (share := rows / wanted) >= MANY_LOST:
            yield variable, LostZeros(rows, share)


def _loss(words: Wording, variable: Variable, seen: LostZeros, *, is_brief: bool) -> str:
    noun, cause = ("record", "this analysis") if is_brief else ("row", "the logarithm")
    size = f"{words.numbers.count(seen.rows, noun)} ({words.numbers.percent(seen.share)})"
    text = f"{variable.label} is zero or less in {size}, which {cause} leaves out."
    if variable.name != words.model.response.name:
        return f"{text} The results say nothing of such cases."
    if words.model.is_all_time:
        return f"{text} So expected figures run too high."
    return f"{text} So expected figures run too high, and effects are likely to be understated."


def _remedy(variable: Variable) -> str:
    return f"To keep those rows, take {variable.name} out of `log`."
