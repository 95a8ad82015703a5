"""What a brief says of an intervention."""

from fitsheet.language.brief.everyday import likely
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.change_told import ToldChange
from fitsheet.language.grammar import capitalised
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.intervention_story import early_change, since, unfinished_period, unmeasured
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.sum_notes import periods_told


def since_the_change(words: Phrases, total: Record, early: Record | None, step: str | None) -> Passage:
    """`early` is the same sum over the first part of the time."""
    told, when = ToldChange(words, total), since(words, step)
    stretch = f"over {periods_told(words, total['periods'], step)}"
    heading, extent = f"Actual, {when}", f"in all {stretch}"
    if words.study.is_averaged:
        heading, extent = f"Actual average, {when}", f"on average {stretch}"
    at_first = early_change(words, told, early, step)
    unfinished = unfinished_period(words, total, step)
    if told.is_vague:
        why = f"Carried on {stretch}, the earlier pattern gives a range too wide to mean anything."
        sentences = [unmeasured(words, told, step, "figures"), why, at_first, unfinished]
        return paragraph(list(filter(None, sentences)))

    actual, base = told.levels
    figures = [
        KeyFigure(actual, heading),
        KeyFigure(base, "Had the earlier pattern gone on"),
        KeyFigure(told.signed(told.estimate), f"Difference, {stretch}"),
    ]
    outcome = f"came out about {told.size} than if the earlier pattern had gone on"
    if told.ends == (0, 0):
        sentences = [f"{capitalised(when)}, {words.y} came out exactly as if the earlier pattern had gone on."]
    elif told.is_clear:
        sentences = [
            f"{capitalised(when)}, {words.y} {outcome}.",
            f"That is about {told.amount(abs(told.estimate))} {extent}{likely(told.directed_span)}.",
            "Anything else that changed at that time counts in this too.",
        ]
    else:
        sentences = [
            unmeasured(words, told, step, "figures"),
            f"It {outcome}, but such a gap can also open by itself.",
            f"The true change {extent} could be anywhere from {told.directed_span}." if told.ends else "",
            at_first,
        ]
    return paragraph(list(filter(None, [*sentences, unfinished])), figures)
