"""Is there enough in the data to fit the model and check it?

With hardly any more rows than terms the group is unreliable, unless it is pooled. A modest size leaves a note.
"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, FEWEST_SPARE_ROWS, Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, clearness
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import Flags, dot, pick
from fitsheet.stats.distributions import f_tail
from fitsheet.tables.evidence import FewRows, NoScatter, Shortage, ThinSide
from fitsheet.tables.report_input import CheckTitle

_COMFORTABLE_ROWS, _COMFORTABLE_PER_TERM, _FEWEST_PER_TERM = 15, 5, 2.5
_HARDLY_ANY_SPARE = 2
_FEW_ON_A_SIDE = 3  # Among so few, one odd row cannot be told from the others.
_PLAINLY_CLEAR = 0.001  # Far past any usual level, as few rows cannot vouch for the F test.
_URGENCY = 0.5


def _are_clear_together(fitted: Fitted) -> Flags:
    """By the F test. Several x that overlap can each be unclear, and more rows like these would hardly help."""
    model, solution = fitted.model, fitted.solution
    if len(model.x) == 1 or model.time or model.cluster or model.controls or not model.has_intercept:
        return np.zeros(len(fitted.batch), dtype=np.bool_)
    terms = solution.rank - 1
    return f_tail((solution.tss / solution.rss - 1) * solution.df / terms, terms, solution.df) < _PLAINLY_CLEAR


def _warn_of_a_thin_side(fitted: Fitted, findings: Findings) -> None:
    """Where the first x is a category or a switch, and the baseline, or every other level, has only a few rows."""
    x, batch = fitted.model.x[0], fitted.batch
    if not (x.is_category or x.is_switch):
        return
    names = x.levels.names if x.is_category else ("0", "1")
    counts = np.column_stack([dot(batch.values[x.column] == code, batch.mask) for code in range(len(names))])
    baseline = x.levels.baseline
    commonest_other = np.where(np.arange(len(names)) == baseline, -1, counts).argmax(axis=1)
    thinner = np.where(counts[:, baseline] < pick(counts, commonest_other), baseline, commonest_other)
    rows = pick(counts, thinner).astype(np.int64)
    is_thin = (rows > 0) & (rows <= _FEW_ON_A_SIDE) & (rows < batch.n)
    findings.add(Grade.WARNING, is_thin, lambda g: ThinSide(x, names[thinner[g]], rows[g]), alike=[thinner, rows])


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    solution, n = fitted.solution, fitted.batch.n
    # A control's level costs one row, and no more: nobody reads its coefficient.
    per_term = (n - solution.level_rank) / (solution.rank - solution.level_rank)
    findings.measure(per_term, _FEWEST_PER_TERM, _URGENCY / per_term)

    def too_few(grade: Grade, where: Flags, upshot: Shortage) -> None:
        findings.add(grade, where, lambda g: FewRows(n[g], solution.rank[g], upshot), alike=[n, solution.rank])

    is_constant = np.equal(*fitted.batch.range_of(fitted.model.response))
    findings.add(Grade.WARNING, is_constant, lambda _: NoScatter(is_constant=True), alike=[is_constant])
    too_few(Grade.SEVERE, (solution.df <= _HARDLY_ANY_SPARE) & (fitted.lessons.prior is None), "uncheckable")
    too_few(Grade.WARNING, (n < FEWEST_ROWS_TO_JUDGE) | (solution.df < FEWEST_SPARE_ROWS), "uncheckable")
    findings.add(Grade.WARNING, solution.exact, lambda _: NoScatter(is_constant=False), alike=[solution.exact])
    too_few(Grade.WARNING, per_term < _FEWEST_PER_TERM, "overfitted")
    if fitted.lessons.prior is None:  # A pooled difference leans on the other groups.
        _warn_of_a_thin_side(fitted, findings)
    # Few rows are enough where the pattern is plain, but "no clear slope" from so few says next to nothing.
    doubt = all_of(n < _COMFORTABLE_ROWS, 1 / clearness(fitted).max(axis=1), ~_are_clear_together(fitted))
    findings.weigh(doubt, doubt, lambda g: FewRows(n[g], solution.rank[g], "unclear"), alike=[n, solution.rank])
    too_few(Grade.NOTE, (n < _COMFORTABLE_ROWS) | (per_term < _COMFORTABLE_PER_TERM), "modest")


def _method(_: CheckSettings) -> str:
    return (
        f"Warns under {FEWEST_ROWS_TO_JUDGE} rows or {_FEWEST_PER_TERM:g} rows per term (the measure), with fewer "
        f"than {FEWEST_SPARE_ROWS} more rows than terms, or if y is constant or fitted exactly. Under "
        f"{_COMFORTABLE_ROWS} rows it also warns if no x is clear, alone or together. So it does if the first x is a "
        f"category or 0/1, and the baseline or every other level has at most {_FEW_ON_A_SIDE} rows."
    )


_TITLE = CheckTitle("Enough data", "Are there enough rows, with enough variation?", "Too little to go on")
CHECK = Check("sample_size", _TITLE, run, _method, bears_on_forecast=True)
