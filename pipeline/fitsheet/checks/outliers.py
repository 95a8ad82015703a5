"""Do any rows lie far from the pattern of the rest?

A handful of rows far out in x that miss on the same side together are outliers too, and a y with many ties is not
judged more finely than its step (`fit/screening.py`). Groups learn their tails together (`fit/tails.py`).
"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, Fitted
from fitsheet.checks import stakes
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, any_of
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import Floats, any_along, dot, pick, project
from fitsheet.tables.evidence import OutlyingRows
from fitsheet.tables.report_input import CheckTitle

_SWELLING = 1.05
_WIDER_PREDICTIONS = 1.25
_SECOND_PATTERN, _FEWEST_IN_A_PATTERN = 0.2, 5
_HINT_OF_A_PATTERN = 0.5  # Of that share. So many rows may well have a slope of their own.
_URGENCY = 0.6


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    solution, found = fitted.solution, any_along(fitted.screening.outlier)
    sigma = np.sqrt(solution.rss / solution.df)
    swelling = np.where(solution.judged | found, sigma / fitted.screening.sigma, np.nan)
    findings.measure(swelling, _SWELLING, np.zeros(len(sigma)))
    if found.any():
        _grade(fitted, sigma, swelling, findings)
    findings.skip_unjudged()


def _grade(fitted: Fitted, sigma: Floats, swelling: Floats, findings: Findings) -> None:
    batch, screening = fitted.batch, fitted.screening
    count = screening.outlier.sum(axis=1)
    fresh = screening.outlier & ~batch.acknowledged
    has_fresh = any_along(fresh)
    sizes = np.abs(screening.residual) * np.where(has_fresh[:, None], fresh, screening.outlier)
    # What matters is how much of y's variation the outliers are, not how small the other errors happen to be.
    findings.measure(swelling, _SWELLING, _URGENCY * np.sqrt(np.minimum(dot(sizes, sizes) / fitted.solution.tss, 1)))
    worst = sizes.argmax(axis=1)
    residual = pick(screening.residual, worst) / pick(fitted.solution.scale, worst)
    excess = pick(batch.y, worst) * -np.expm1(-residual) if fitted.model.response.is_logged else residual

    def seen(g: int) -> OutlyingRows:
        name, has_shift = fitted.row_name(g, worst[g]), bool(fitted.series and fitted.series.shift.found[g])
        return OutlyingRows(count[g], name, excess[g], sigma[g], screening.sigma[g], has_shift, "harmful")

    found = count > 0
    second_pattern = all_of(count >= _FEWEST_IN_A_PATTERN, count / (_SECOND_PATTERN * batch.n))
    findings.add(Grade.NOTE, found & ~has_fresh, lambda g: seen(g)._replace(standing="acknowledged"))
    findings.weigh(second_pattern, second_pattern, lambda g: seen(g)._replace(standing="second_pattern"), ruin=np.inf)
    harm = any_of(_harm(fitted, swelling), second_pattern / _HINT_OF_A_PATTERN)
    findings.weigh(all_of(found, (swelling - 1) / (_SWELLING - 1)), harm, seen)
    findings.add(Grade.NOTE, found, lambda g: seen(g)._replace(standing="harmless"))


def _harm(fitted: Fitted, swelling: Floats) -> Floats:
    """A move of a slope is for the check of influence, which tries these rows too."""
    pull = project(fitted.solution.basis, fitted.solution.residual - fitted.screening.residual)
    widening = stakes.of_predictions(fitted, (swelling - 1) / (_WIDER_PREDICTIONS - 1))
    return any_of(stakes.blurred(fitted, swelling).max(axis=1), widening, stakes.off_target(fitted, pull))


def _method(settings: CheckSettings) -> str:
    rules = {
        "robust": "A least-trimmed-squares line (Rousseeuw and Van Driessen, 2006) picks a core of rows. The others "
        "rejoin while the core predicts them well enough (Hadi and Simonoff, 1993), and those left are outliers. The "
        f"cut-off is set so that at most about {settings.false_alarm_rate:.0%} of clean groups get a flag, and rises "
        f"where the errors are skewed or heavy-tailed. Groups under {FEWEST_ROWS_TO_JUDGE} rows are not judged.",
        "bonferroni": "A row is an outlier if its studentised residual has a Bonferroni-adjusted p-value under "
        f"{settings.false_alarm_rate:g}.",
        "residual": f"A row is an outlier if its standardised residual is beyond {settings.residual_limit:g}.",
    }
    return (
        f"{rules[settings.outlier_rule]} The check warns if they make the typical error {_SWELLING:g} times as large "
        f"(the measure). The group is unreliable if {_FEWEST_IN_A_PATTERN} or more make up {_SECOND_PATTERN:.0%} of "
        "its rows."
    )


_TITLE = CheckTitle("Outliers", "Do all rows follow the same pattern?", "Outliers", is_particular=True)
CHECK = Check("outliers", _TITLE, run, _method)
