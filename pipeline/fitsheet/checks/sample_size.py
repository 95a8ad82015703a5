"""Is there enough in the data to fit the model and check it?"""

from functools import cache

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, FEWEST_SPARE_ROWS, Fitted
from fitsheet.checks.finding import NOTE, WARNING, Check, Findings, Text
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary

_COMFORTABLE_ROWS, _COMFORTABLE_PER_TERM, _FEWEST_PER_TERM = 15, 5, 2.5
_HARDLY_ANY_SPARE = 2


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, solution, n = Findings(fitted), fitted.solution, fitted.batch.n
    per_term = n / solution.rank
    findings.measure(per_term, _FEWEST_PER_TERM, weight=0.5 / per_term)
    y = words.label(words.settings.y)

    @cache
    def sentence(rows: int, terms: int, upshot: str) -> str:
        return f"Only {rows:,} rows{f' for {terms} terms' if terms > 2 else ''}: {upshot}."

    def only(upshot: str) -> Text:
        sizes, ranks = n.tolist(), solution.rank.tolist()
        return lambda g: sentence(sizes[g], ranks[g], upshot)

    advice = "Use more data, or merge small groups." if words.settings.by else "Use more data."
    constant = np.equal(*fitted.batch.y_range)
    findings.say(
        WARNING, constant, f"{y} never varies, so there is nothing to explain.", "Check that the column is filled in."
    )
    few = (n < FEWEST_ROWS_TO_JUDGE) | (solution.df < FEWEST_SPARE_ROWS)
    findings.warn(few, solution.df <= _HARDLY_ANY_SPARE, only("too few to check the fit or to rely on it"), advice)
    findings.say(
        WARNING, solution.exact, f"The model gives {y} exactly, with no error.", "Check whether y is calculated from x."
    )
    findings.say(
        WARNING, per_term < _FEWEST_PER_TERM, only("the model may be fitting noise"), "Use more data, or fewer terms."
    )
    # Few rows are enough where the pattern is plain, but "no clear slope" from so few says next to nothing.
    unclear = (n < _COMFORTABLE_ROWS) & (np.abs(solution.slopes) <= fitted.slope_margin).all(axis=1)
    findings.say(WARNING, unclear, only("too few to tell whether there is a relationship"), advice)
    modest = (n < _COMFORTABLE_ROWS) | (per_term < _COMFORTABLE_PER_TERM)
    findings.say(NOTE, modest, only("the other checks can catch only large problems"))
    return findings


def _method(_: CheckSettings) -> str:
    return (
        f"Warns under {FEWEST_ROWS_TO_JUDGE} rows, with fewer than {FEWEST_SPARE_ROWS} more rows than terms, or under "
        f"{_FEWEST_PER_TERM:g} rows per term (the measure); and if y is constant or fitted exactly. With at most "
        f"{_HARDLY_ANY_SPARE} more rows than terms the group is unreliable. Under {_COMFORTABLE_ROWS} rows, or "
        f"{_COMFORTABLE_PER_TERM} per term, it leaves a note, or warns if so few rows show no clear slope."
    )


CHECK = Check("sample_size", "Enough data", "Are there enough rows, with enough variation?", _method, run)
