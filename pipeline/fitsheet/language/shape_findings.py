"""Words for what is seen of the line's shape, its terms and its errors."""

import math

from fitsheet.config.form import KEYS, SHAPES
from fitsheet.language.advice import Said, allowed_for, joined, remedy, with_remedy
from fitsheet.language.grammar import capitalised, listed, plural
from fitsheet.language.wording import Wording
from fitsheet.tables.evidence import Collinearity, Curvature, LeftOut, Misshapen, OddErrors, UnequalSpread


def curvature(seen: Curvature, words: Wording) -> Said:
    is_only_x = len(words.model.x) == 1
    subject = "The relationship" if is_only_x else f"The relationship with {seen.variable.label}"
    has_bend = seen.variable.name in words.study.config.model.bend
    shape = "is not straight on each side of the bend" if has_bend else "bends"
    text = (
        f"{subject} {shape}: a curve would explain {words.numbers.percent(seen.share)} of the remaining scatter, and "
        f"the line is typically {words.error(seen.size)} off it."
    )
    if not seen.matters:
        return Said(f"{text} That is too little to change the picture.")
    if seen.has_level_shift and not remedy(words, *SHAPES):
        return Said(text, "The level shift may be the cause: deal with that first.")
    text, advice = with_remedy(text, words, "log, curve or bend", *SHAPES)
    return Said(text, advice or "Read the slope as an average, and distrust the line at the ends of the range.")


def misshapen(seen: Misshapen, words: Wording) -> Said:
    hangs = f"{capitalised(words.slope_name(seen.slope))} hangs on a few rows"
    return Said(f"{hangs}, but the model's form is at fault: a better one explains them.", remedy(words, *KEYS))


def unequal_spread(seen: UnequalSpread, words: Wording) -> Said:
    verb = "grows" if seen.at_high_end > seen.at_low_end else "shrinks"
    if seen.driver is None:
        along = "as the fitted value rises"
    else:
        along = "over time" if seen.driver.is_time else f"as {seen.driver.label} rises"
    start, end = words.error(seen.at_low_end, rough=True), words.error(seen.at_high_end, rough=True)
    advice, weights = joined(allowed_for(words.model), _log_of_y(words)), words.model.weights
    if weights and seen.driver == weights:  # The raw errors may be level: it is the weighting that tilts them.
        fault, than = ("strong", "less") if seen.at_high_end > seen.at_low_end else ("weak", "more")
        text = (
            f"The weights are too {fault} for the errors: a row with more {weights.label} gains {than} in precision "
            f"than they assume. Once weighted, the typical error {verb} from about {start} to {end}."
        )
        return Said(text, advice)
    return Said(
        f"The typical {'weighted ' if weights else ''}error {verb} {along}, from about {start} to {end}.", advice
    )


def odd_errors(seen: OddErrors, words: Wording) -> Said:
    side = "above" if seen.skewness > 0 else "below"
    skewness, kurtosis = words.numbers.fixed(seen.skewness, 1), words.numbers.fixed(seen.kurtosis, 1)
    text = {
        "skewed": f"The errors are lopsided: the large ones lie {side} the line (skewness {skewness}).",
        "heavy_tailed": f"Large errors are more common than in a bell curve (excess kurtosis {kurtosis}).",
        "two_banded": f"The errors fall into two bands (excess kurtosis {kurtosis}).",
    }[seen.shape]
    if not seen.matters:
        return Said(f"{text} That is too little to matter for the slope.")
    advice = "Prediction intervals allow for this." if seen.is_allowed_for else "Read prediction intervals as rough."
    return Said(text, joined(advice, _log_of_y(words)))


def _log_of_y(words: Wording) -> str | None:
    return remedy(words, "log", column=words.model.response.name)


def left_out(seen: LeftOut, words: Wording) -> Said:
    sentences = []
    if count := len(seen.constant):
        names = listed(variable.label for variable in seen.constant)
        sentences.append(
            f"{names} never {plural(count, 'varies', 'vary')} here, so {plural(count, 'it is', 'they are')} left out."
        )
    if count := len(seen.redundant):
        names = listed(dict.fromkeys(map(words.subject, seen.redundant)))
        sentences.append(f"The other terms determine {names} here, so {plural(count, 'it is', 'they are')} left out.")
    return Said(" ".join(sentences))


def collinearity(seen: Collinearity, words: Wording) -> Said:
    times, vif = words.numbers.number(math.sqrt(seen.vif), 2), words.numbers.number(seen.vif, 2)
    interval = "its interval before pooling" if words.study.config.model.pool else "its interval"
    text = (
        f"{seen.variable.label} moves with the other terms, which makes {interval} {times} times as wide (VIF {vif})."
    )
    advice = (
        "Predictions near the data are not harmed. To tell the effects apart, add rows in which the terms move "
        "apart. Dropping a term would credit its effect to the others."
    )
    return Said(text, advice if seen.matters else None)
