"""Advice that several findings give. Config lines stand between backticks."""

from typing import NamedTuple

from fitsheet.config.yaml_text import config_lines
from fitsheet.language.grammar import listed
from fitsheet.language.wording import Wording
from fitsheet.model import Model
from fitsheet.tables.form_choice import FormChoice

_ALLOWED_FOR = "The reported intervals allow for this."
_NO_WIDER = "Intervals that allow for this are hardly wider, if at all, so the classical ones stand."


class Said(NamedTuple):
    message: str
    advice: str | None = None


def quoted_lines(choice: FormChoice) -> str:
    return listed(f"`{line}`" for line in config_lines(choice.settings))


def lines_to_set(words: Wording, choice: FormChoice) -> str:
    """Several y share the config's lines, so only `form: auto` gives each the form that was scored for it."""
    if len(words.study.config.all_responses) > 1:
        return f"Set `form: auto`, which fits {words.y} with {quoted_lines(choice)}"
    return f"Set {quoted_lines(choice)}"


def remedy(words: Wording, *keys: str, column: str | None = None) -> str | None:
    """The better form, if it sets one of these keys. It has no figure, which would be other groups' too."""
    choice = words.study.lessons.form
    if not (choice and choice.is_advised and choice.best.sets(*keys, column=column)):
        return None
    return f"{lines_to_set(words, choice)}: in a test, that model predicted clearly better."


def with_remedy(text: str, words: Wording, tried: str, *keys: str) -> Said:
    """The finding with the remedy that won, or else with word that those `tried` did not."""
    advice, choice = remedy(words, *keys), words.study.lessons.form
    if advice is None and choice and any(one.form.sets(*keys) for one in choice.tried):
        further = "further " if choice.best.sets(*keys) else ""
        where = "for the data as a whole" if words.study.by else "on rows that were held out"
        text += f" Yet no {further}{tried} that was tried predicts clearly better {where}."
    return Said(text, advice)


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def allowed_for(model: Model) -> str:
    if model.intervals == "auto":
        return _ALLOWED_FOR
    return "Set `intervals: auto` for intervals that allow for this."


def beside_classical_intervals(advice: str) -> str:
    """A check is worded apart from the intervals, so it cannot know that none had to be widened."""
    return advice.replace(_ALLOWED_FOR, _NO_WIDER)
