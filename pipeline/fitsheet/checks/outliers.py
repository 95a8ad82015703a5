"""Do any rows lie far from the pattern of the rest?"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, FEWEST_SPARE_ROWS, Fitted
from fitsheet.checks.finding import NOTE, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import dot, pick

_SWELLING = 1.05
_SECOND_PATTERN = 0.2


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, batch, solution, screening = Findings(fitted), fitted.batch, fitted.solution, fitted.screening
    count = screening.outlier.sum(axis=1)
    sigma = np.sqrt(solution.rss / solution.df)
    swelling = np.where(solution.judged | (count > 0), sigma / screening.sigma, np.nan)
    findings.measure(swelling, _SWELLING)
    if count.any():
        fresh = screening.outlier & ~batch.acknowledged
        sizes = np.abs(screening.residual) * np.where(fresh.any(axis=1, keepdims=True), fresh, screening.outlier)
        row = sizes.argmax(axis=1)
        residual, y = pick(screening.residual, row), pick(batch.y, row)
        excess = y * -np.expm1(-residual) if words.settings.y in words.settings.log else residual
        # What matters is how much of y's variation the outliers are, not how small the other errors happen to be.
        findings.weight = 0.6 * np.nan_to_num(np.sqrt(np.minimum(dot(sizes, sizes) / solution.tss, 1)))

        def seen(g: int) -> str:
            gap = f"{words.amount(words.settings.y, abs(excess[g]))} {'above' if excess[g] > 0 else 'below'}"
            name = batch.row_name(g, row[g], words, fitted.time_step(g))
            if count[g] == 1:
                return f"{name[0].upper()}{name[1:]} lies {gap} what the other rows predict."
            return f"{words.numbers.fixed(count[g])} rows lie far from the pattern of the rest; {name} is {gap} it."

        def swollen(g: int) -> str:
            without = f"Without {'it' if count[g] == 1 else 'them'}"
            if screening.sigma[g] <= 1e-6 * sigma[g]:
                return f"{seen(g)} {without} the fit is exact."
            errors = f"{words.error(screening.sigma[g])}, not {words.error(sigma[g])}"
            return f"{seen(g)} {without} the typical error is {errors}."

        many = (count >= 5) & (count >= _SECOND_PATTERN * batch.n)
        known = (count > 0) & ~fresh.any(axis=1)
        findings.say(NOTE, known, lambda g: f"{seen(g)} The config acknowledges {'it' if count[g] == 1 else 'them'}.")
        findings.warn(many, many, swollen, "So many suggest two kinds of row: look for a column to add to `model.by`.")
        advice = "Check the flagged rows. List errors under `exclude` and real cases under `acknowledge`."
        findings.warn((count > 0) & (swelling >= _SWELLING), many, swollen, advice)
        findings.say(NOTE, count > 0, lambda g: f"{seen(g)} The fit as a whole hardly changes.")
    findings.skip_unjudged()
    return findings


def _method(settings: CheckSettings) -> str:
    rules = {
        "robust": "A least-trimmed-squares line (Rousseeuw and Van Driessen, 2006), which up to half the rows cannot "
        "pull, picks a core of rows. The others rejoin while the core predicts them well enough (Hadi and Simonoff, "
        "1993), allowing for leverage and for a spread that changes. Those left are outliers, as is a handful of "
        "rows far out in x that miss on the same side together. The cut-off grows with the group's size, so that at "
        f"most about {settings.false_alarm_rate:.0%} of clean groups get a flag, and rises further where the errors "
        "are skewed or heavy-tailed throughout. A y with many ties, such as a count, is not judged more finely than "
        f"its step. Groups under {FEWEST_ROWS_TO_JUDGE} rows, or with fewer than {FEWEST_SPARE_ROWS} more rows than "
        "terms, are too few to judge.",
        "bonferroni": "A row is an outlier if its studentised residual has a Bonferroni-adjusted p-value under "
        f"{settings.false_alarm_rate:g}.",
        "residual": f"A row is an outlier if its standardised residual is beyond {settings.residual_limit:g}.",
    }
    return (
        f"{rules[settings.outlier_rule]} Outliers stay in the fit. The check warns if they make the typical error "
        f"{_SWELLING:g} times as large (the measure); the group is unreliable if they are {_SECOND_PATTERN:.0%} of its "
        "rows and at least five."
    )


CHECK = Check("outliers", "Outliers", "Do all rows follow the same pattern?", _method, run)
