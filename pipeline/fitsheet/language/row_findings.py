"""Words for what is seen of a group's rows: too few, far off, or decisive."""

import math

from fitsheet.language.advice import Said
from fitsheet.language.grammar import capitalised, plural
from fitsheet.language.wording import Wording, level_name
from fitsheet.model import Level, Slope
from fitsheet.tables.evidence import DecidingRow, FewRows, InfluentialRows, NoScatter, OutlyingRows, ThinSide, Unfitted
from fitsheet.tables.report_input import CheckTitle

_CONSTANT, _EXACT = "never varies, so there is nothing to explain.", "exactly, with no error."


def unfitted(seen: Unfitted, words: Wording) -> Said:
    name = seen.culprit.variable.label if isinstance(seen.culprit, Slope) else seen.culprit.name
    rows, terms = words.numbers.count(seen.rows, "usable row"), words.numbers.count(seen.terms, "term")
    if seen.has_rows_set_aside:
        rows += " with all their lags" if words.model.intervention is None else " before the intervention"
    baseline = f"the baseline of {name}"
    # A level that this group lacks is another group's, which a split report must not name.
    if isinstance(seen.culprit, Level) and not words.study.config.report.split_by:
        baseline += f", {words.baseline(seen.culprit.variable)}"
    reasons = {
        "repeated_periods": "Several rows share a period, so none has one period before it. Add to `model.by` what "
        "tells them apart, or add them up in `data.query`.",
        "no_baseline": f"No row has {baseline}, so no difference from it can be estimated.",
        "one_sided": f"All the rows lie on one side of the bend in {name}.",
        "few_rows": f"Too few rows: {rows}, and a model with {terms} needs at least {seen.terms + 1}.",
        "overflow": "The values are too large to compute with; rescale them in `data.query`.",
        "few_values": f"{name} has too few distinct values for a polynomial of degree {words.model.degree}.",
        "constant": f"{name} is constant, so its slope cannot be estimated.",
        "collinear": f"{name} is collinear with the other terms: they determine it exactly, so their slopes cannot be "
        "told apart.",
    }
    if words.study.config.model.pool and seen.cause != "overflow":
        return Said(f"{reasons[seen.cause]} So the other groups lend it a line, which its rows cannot check.")
    return Said(reasons[seen.cause])


def _more_data(words: Wording) -> str:
    return "Use more data, or merge small groups." if words.study.by else "Use more data."


def few_rows(seen: FewRows, words: Wording) -> Said:
    more = _more_data(words)
    upshot, advice = {
        "uncheckable": ("too few to check the fit or to rely on it", more),
        "overfitted": ("the model may be fitting noise", "Use more data, or fewer terms."),
        "unclear": ("too few to tell whether there is a relationship", more),
        "modest": ("the other checks can catch only large problems", None),
    }[seen.upshot]
    if words.study.config.model.pool and seen.upshot in ("uncheckable", "overfitted"):
        upshot, advice = "too few to check the fit, so the line leans on the other groups", None
    terms = f" for {seen.terms} terms" if seen.terms > 2 else ""
    return Said(f"Only {words.numbers.count(seen.rows, 'row')}{terms}: {upshot}.", advice)


def thin_side(seen: ThinSide, words: Wording) -> Said:
    rows = words.numbers.count(seen.rows, "row")
    text = f"The difference rests on only {rows} for {level_name(seen.x, seen.level)}: too few to rely on it."
    return Said(text, _more_data(words))


def no_scatter(seen: NoScatter, words: Wording) -> Said:
    if seen.is_constant:
        return Said(f"{words.y} {_CONSTANT}", "Check that the column is filled in.")
    return Said(f"The model gives {words.y} {_EXACT}", "Check whether y is calculated from x.")


def fault_told(title: CheckTitle, message: str) -> str:
    """What to call a warning. The check for enough data also finds data with no scatter, which more would not cure."""
    if _EXACT in message:
        return "Exact fit"
    return "No variation" if _CONSTANT in message else title.fault


def influential_rows(seen: InfluentialRows, words: Wording) -> Said:
    rows = words.row_name(seen.first) if seen.rows == 1 else words.numbers.count(seen.rows, "influential row")
    advice = "Check the flagged rows. If they do not belong, list them under `exclude`."
    outcome = words.other_slope(seen.slope, seen.without, seen.estimate)
    x, is_lost = seen.slope.variable.label, math.isnan(seen.without)
    if is_lost:
        name = words.slope_name(seen.slope)
        if len(words.model.x) > 1 and x not in name:
            name += f" {'in' if seen.slope.side or isinstance(seen.slope, Level) else 'of'} {x}"
        outcome = f"{name} cannot be estimated at all"
        advice = f"Collect rows at other values of {x} before relying on it."
    elif seen.without * seen.estimate < 0:
        outcome += ": it changes sign"
    elif seen.loses_claim:
        outcome += ", and no longer clear of zero"
    elif seen.gains_claim:
        outcome += ", and clear of zero"
    text = f"Without {rows}, {outcome}."
    if seen.standing == "acknowledged":
        return _acknowledged(text, seen.rows)
    if seen.standing == "harmless" and is_lost:
        return Said(f"{text} No effect is claimed.", "Collect more such rows.")
    if seen.standing == "harmless":
        return Said(f"{text} That is within the slope's uncertainty.")
    return Said(text, advice)


def deciding_row(seen: DecidingRow, words: Wording) -> Said:
    without = f"Without {words.row_name(seen.row)}, {words.other_slope(seen.slope, seen.without, seen.estimate)}"
    verb = "include" if seen.is_clear else "exclude"
    return Said(f"One row tips the result. {without}, and its interval would {verb} zero.")


def outlying_rows(seen: OutlyingRows, words: Wording) -> Said:
    name = words.row_name(seen.worst)
    gap = f"{words.y_gap(abs(seen.excess))} {'above' if seen.excess > 0 else 'below'}"
    if seen.rows == 1:
        text = f"{capitalised(name)} lies {gap} what the other rows predict."
    else:
        pattern = "the pattern of the rest" + (", given its level shift" if seen.is_beside_shift else "")
        text = f"{words.numbers.count(seen.rows, 'row')} lie far from {pattern}; {name} is {gap} it."
    if seen.standing == "acknowledged":
        return _acknowledged(text, seen.rows)
    if seen.standing == "harmless":
        return Said(f"{text} The fit as a whole hardly changes.")

    outcome = f"the typical error is {words.error(seen.sigma_without)}, not {words.error(seen.sigma)}"
    if seen.sigma_without == 0:
        outcome = "the fit is exact"
    text += f" Without {plural(seen.rows, 'it', 'them')} {outcome}."
    if seen.standing == "second_pattern":
        return Said(text, "So many suggest two kinds of row: look for a column to add to `model.by`.")
    return Said(text, "Check the flagged rows. List errors under `exclude` and real cases under `acknowledge`.")


def _acknowledged(text: str, rows: int) -> Said:
    return Said(f"{text} The config acknowledges {plural(rows, 'it', 'them')}.")
