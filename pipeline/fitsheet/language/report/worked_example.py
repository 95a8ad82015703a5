"""One least-squares line, step by step."""

from collections.abc import Iterator

from fitsheet.language.report.phrases import Phrases, Record, on_scale
from fitsheet.tables.analysis import Sums


def worked_introduction(words: Phrases, group: Record, origin: float, *, is_refit: bool) -> str:
    (x,) = words.model.x
    subject = f" for {group['label']}" if words.study.by else ""
    meaning = f"{on_scale(x)}, in days since {words.value(x, origin)}," if x.is_date else on_scale(x)
    y = on_scale(words.model.response)
    refit = " This is the plain fit; the report leads with a refit." if is_refit else ""
    if words.study.config.model.pool:
        refit = " This is its own line; the report leads with the pooled one."
    return f"The least-squares line{subject}, step by step. Here x is {meaning} and y is {y}.{refit}"


def worked_steps(words: Phrases, group: Record, sums: Sums) -> Iterator[tuple[str, str, float | None]]:
    """Each step's name, formula and result. The results follow from the sums, as a reader's would."""
    has_intercept, n = words.model.has_intercept, group["n"]
    dx, dy, spent = ("(x − mean x)", "(y − mean y)", 2) if has_intercept else ("x", "y", 1)
    slope = sums.sxy / sums.sxx
    variance = sums.sse / (n - spent) if n > spent else None
    yield "Rows", "n", n
    if has_intercept:
        yield "Mean of x", "Σx / n", sums.x_mean
        yield "Mean of y", "Σy / n", sums.y_mean
    yield "Sxy", f"Σ {dx} {dy}", sums.sxy
    yield "Sxx", f"Σ {dx}²", sums.sxx
    yield "Syy", f"Σ {dy}²", sums.syy
    yield "Slope", "Sxy / Sxx", slope
    if has_intercept:
        yield "Intercept", "mean y − slope × mean x", sums.y_mean - slope * sums.x_mean
    yield "Squared errors, SSE", "Σ (y − fitted y)²", sums.sse
    yield "Error variance", f"SSE / (n − {spent})", variance
    yield "Typical error", "√(error variance)", None if variance is None else variance**0.5
    yield "R²", "1 − SSE / Syy", None if group["r_squared"] is None else 1 - sums.sse / sums.syy
