"""What a report says of a form that predicts better than the configured one."""

from decimal import Decimal

from fitsheet.config.form import Edit
from fitsheet.language.advice import lines_to_set, quoted_lines
from fitsheet.language.grammar import listed
from fitsheet.language.report.claims import direction
from fitsheet.language.report.phrases import Phrases
from fitsheet.language.wording import Wording
from fitsheet.tables.form_choice import FormChoice, VerdictTally

_LEAST_GAIN_TOLD = 0.005  # Less would read as 0%.
_SEASONS = {"week": "yearly waves", "weekday": "a term for each weekday"}


def form_story(words: Phrases, error_ratio: float | None, tally: VerdictTally | None = None) -> str | None:
    """None where the config asks for no choice and nothing is to be advised."""
    choice = words.study.lessons.form
    if choice is None:
        return None
    if not choice.best.edits:
        is_asked = choice.configured.form == "auto"
        return "`form: auto` found no form that fits every group and clearly predicts better." if is_asked else None
    gain = None
    if error_ratio is not None and 1 - error_ratio >= _LEAST_GAIN_TOLD:
        held_out = "later periods" if words.model.time else "held-out rows"
        gain = f"predicts {held_out} {words.numbers.percent(1 - error_ratio)} better"
    form = _form_name(words, choice)
    if choice.is_advised:
        effects = f"{_verdicts(words, tally)}.{_moved_slope(words, tally)}"
        return gain and f"With {form}, the model {gain}{effects} {lines_to_set(words, choice)}."
    text = f"`form: auto` fitted the model with {form} ({quoted_lines(choice)})."
    if choice.is_kept:
        text += " That was the last run's choice, and no other form clearly beats it."
    return f"{text} It {gain} than the configured one." if gain else text


def link_in_better_form(words: Phrases, tally: VerdictTally | None) -> str | None:
    """A clause to stand for a lone slope that is unclear only because the form is wrong."""
    choice, slopes = words.study.lessons.form, words.model.slopes
    if not (choice and tally and tally.clear_sign and len(slopes) == 1):
        return None
    link = direction(words, slopes[0], is_positive=tally.clear_sign > 0)
    return f"the model as configured shows no clear link, but with {_form_name(words, choice)} it is clear: {link}"


def picture_titles(choice: FormChoice) -> tuple[str, str]:
    return "As configured", "As fitted" if choice.is_adopted else "With the better form"


def _verdicts(words: Wording, tally: VerdictTally | None) -> str:
    if tally is None:
        return ""
    fixed, text = words.numbers.fixed, ""
    if tally.groups == 1 and tally.sound_after > tally.sound_before:
        text = ", and is sound"
    elif tally.groups > 1:
        groups = (
            words.numbers.count(tally.groups, "sampled group") if tally.is_sample else words.group_count(tally.groups)
        )
        now = "as now" if tally.sound_after == tally.sound_before else f"against {fixed(tally.sound_before)} now"
        text = f", and leaves {fixed(tally.sound_after)} of {groups} sound, {now}"
    return f"{text}; {words.group_count(tally.lost)} could not be fitted" if tally.lost else text


def _moved_slope(words: Phrases, tally: VerdictTally | None) -> str:
    if tally is None or tally.moved_slope is None:
        return ""
    return f" It also changes the answer, to {words.effect_per_step(words.model.slopes[0], tally.moved_slope)}."


def _form_name(words: Wording, choice: FormChoice) -> str:
    edits = choice.best.in_order(choice.configured)
    labels = {variable.name: variable.label for variable in words.model.measures}
    names = [_term_name(words, edit) for edit in edits if edit.key != "log"]
    logged = [labels[edit.name] for edit in edits if edit.key == "log"]
    if len(logged) == 1:
        names.insert(0, f"the log of {logged[0]}")
    elif logged:
        names.insert(0, f"logs of {listed(logged)}")
    return ", and ".join(names) if len(logged) > 1 and len(names) == 2 else listed(names)


def _term_name(words: Wording, edit: Edit) -> str:
    if edit.key == "trend":
        return "a trend"
    if edit.key == "season":
        return _SEASONS.get(edit.value, f"a term for each {edit.value}")
    if edit.key == "degree":
        return "a curve" if edit.value == 2 else f"a curve of degree {edit.value}"
    x = next(variable for variable in words.model.inputs if variable.name == edit.name)
    if edit.key == "bend":
        digits = len(Decimal(edit.value).as_tuple().digits)
        return f"a bend in {x.label} at {words.amount(x, float(edit.value), digits)}"
    return f"the last period's {x.label}" if edit.key == "lags" else f"a carry-over of {x.label}"
