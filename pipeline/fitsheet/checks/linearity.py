"""Does a curve fit much better than the model's line?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.advice import log_line
from fitsheet.checks.finding import NOTE, SKIPPED, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Floats, dot, gram, project
from fitsheet.stats.autoregression import LagProducts, added_rank, gain

# The bend's size over the standard deviation of y: below the first it hardly shows, above the second it is the story.
_VISIBLE, _DOMINANT = 0.1, 0.45


def _bends(fitted: Fitted, degree: int) -> Floats:
    """The next two powers of a single x; or the square of each x and, for interactions, of the fitted value."""
    kept, x = fitted.screening.kept, fitted.x
    if x.shape[1] > 1:
        x = np.concatenate([x, (fitted.solution.response - fitted.solution.residual)[:, None]], axis=1)
    x = (x - (project(x, kept) / kept.sum(axis=1)[:, None])[:, :, None]) * kept[:, None]
    x /= np.maximum(np.sqrt(dot(x, x)), 1e-300)[:, :, None]
    power = x * x
    for _ in range(degree - 1):
        power *= x
    return power if x.shape[1] > 1 else np.concatenate([power, power * x], axis=1)


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if findings.skip_unjudged():
        return findings
    batch, solution, screening = fitted.batch, fitted.solution, fitted.screening
    base, rows = solution.basis.shape[1], screening.kept.sum(axis=1).astype(np.int64)
    columns = np.concatenate([solution.basis, _bends(fitted, model.degree), screening.residual[:, None]], axis=1)
    columns *= (screening.kept / screening.relative_spread)[:, None]
    rho = np.zeros(len(batch))
    if fitted.series is None:
        plain = gram(columns, columns)
        products = LagProducts(plain, plain, plain, batch.n)
    else:
        products = LagProducts.of(columns, batch.n)
        rho = np.where(fitted.series.calendar.repeats == 0, products.correlation(absorbed=3), 0)
    added = added_rank(products, base)
    df = rows - solution.rank - added
    test = gain(products, base, added, df, rho)
    centred = solution.response - (dot(solution.response, screening.kept) / rows)[:, None]
    bend = np.sqrt(np.maximum(test.share, 0)) * screening.sigma
    size = bend / np.sqrt(dot(centred * centred, screening.kept) / (rows - 1))
    # A step looks like a bend too, and a curve would be the wrong cure for it.
    stepped = fitted.series.shift.found if fitted.series else np.zeros(len(batch), dtype=np.bool_)
    findings.measure(test.share, settings.pattern_share, weight=np.where(stepped, size / 4, 0.25 + size))

    alone = products.plain[:, base:-1, -1] ** 2 / np.diagonal(products.plain, axis1=1, axis2=2)[:, base:-1]
    culprit = np.nan_to_num(alone[:, : len(model.x)]).argmax(axis=1)
    positive = (batch.y_range[0] > 0) & (model.y not in model.log)

    def seen(g: int) -> str:
        against = (
            "the relationship" if len(model.x) == 1 else f"the relationship with {words.label(model.x[culprit[g]])}"
        )
        return (
            f"{against[0].upper()}{against[1:]} bends: a curve would explain {words.numbers.percent(test.share[g])} of "
            f"the remaining scatter, and the line is typically {words.error(bend[g])} off it."
        )

    def advice(g: int) -> str:
        if stepped[g]:
            return "The level shift may be the cause: deal with that first."
        x = model.x[culprit[g]]
        options = [f"`degree: {model.degree + 1}`"] if len(model.x) == 1 else []
        loggable = [model.y] if positive[g] else []
        if (
            x not in (*model.log, model.time)
            and words.study.kinds[x] == "number"
            and batch.x_range[0][g, culprit[g]] > 0
        ):
            loggable.append(x)
        options += [log_line(model, *loggable)] if loggable else []
        return (
            f"Try {' or '.join(options)}." if options else "Add a squared term or a product of terms in `data.query`."
        )

    findings.say(SKIPPED, added == 0, "Too few distinct values of x to show a curve.")
    findings.say(SKIPPED, df < 3, "Too few rows to judge.")
    found = (test.p_value < settings.significance) & (test.share >= settings.pattern_share / 5)
    matters = (
        found & (test.share >= settings.pattern_share) & (size >= np.where(test.share >= 0.5, _VISIBLE / 2, _VISIBLE))
    )
    findings.warn(matters, (size >= _DOMINANT) & (test.share >= 0.5) & ~stepped, seen, advice)
    findings.say(NOTE, found, lambda g: f"{seen(g)} That is too little to change the picture.")
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Adds the next two powers of x (with several predictors, the square of each and of the fitted value) and "
        "tests them by F, as in Ramsey's RESET (1969), without the outliers and allowing for unequal spread and "
        f"autocorrelation. It warns if p < {settings.significance:g}, the curve explains {settings.pattern_share:.0%} "
        f"of the residual variance (the measure), and the bend is {_VISIBLE:.0%} of the standard deviation of y (half "
        f"that if it explains half the variance). The group is unreliable from 50% and {_DOMINANT:.0%}."
    )


CHECK = Check("linearity", "Linearity", "Does the line follow the shape of the data?", _method, run)
