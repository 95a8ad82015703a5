"""What the groups' fits say together: which way their slopes run, and how far they differ."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.grammar import listed, sentence
from fitsheet.language.report.equation import INTERVAL_METHODS
from fitsheet.language.report.one_fit import MOST_SLOPES_TOLD, KeyFigure, direction, no_direction, slope_figure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.tables.analysis import SlopeSummary

MOST_GROUPS_NAMED = 3
_FEWEST_FOR_QUARTILES = 8  # Two groups in each quarter.


class SlopeAcrossGroups:
    def __init__(self, words: Phrases, summary: SlopeSummary, terms: pl.DataFrame, groups: int) -> None:
        """`terms` are the slope's rows of `COEFFICIENTS`, and `groups` counts the fitted groups."""
        self._words, self._summary, self._terms, self._groups = words, summary, terms, groups
        self.slope = summary.slope
        self.clear = summary.positive + summary.negative
        self.median = words.effect_per_step(self.slope, summary.median)
        self._quartiles = words.effect_range(self.slope, summary.lower_quartile, summary.upper_quartile, "and")

    def directions(self) -> str:
        words, total, fixed = self._words, self._groups, self._words.numbers.fixed
        positive, negative = self._summary.positive, self._summary.negative
        is_mostly_unclear = 2 * self.clear < total
        if is_mostly_unclear and 2 * self._terms["claim"].is_in(["clear", "uneven"]).sum() >= total:
            return self._drift()
        if not self.clear:
            where = "either group" if total == 2 else f"any of the {fixed(total)} groups"
            return f"{no_direction(words, self.slope)} in {where}"
        if is_mostly_unclear:
            signs = {"positive": positive, "negative": negative}
            clear = listed(f"{sign} in {fixed(count)}" for sign, count in signs.items() if count)
            where = f"{fixed(total - self.clear)} of {fixed(total)} groups"
            return f"{no_direction(words, self.slope)} in {where}; the slope is clearly {clear}"
        where = f"{fixed(max(positive, negative))} of {fixed(total)} groups"
        if total in (positive, negative):
            where = "both groups" if total == 2 else f"all {fixed(total)} groups"
        elif positive and negative:
            where += f", and the opposite in {fixed(min(positive, negative))}"
        return f"{direction(words, self.slope, is_positive=positive >= negative)} in {where}"

    def spread(self, names: Sequence[str]) -> str:
        """`names` are those of the first few groups."""
        words, slope, differ = self._words, self.slope, self._summary.slopes_differ
        noun, estimates = "elasticity" if slope.is_elasticity else "slope", self._terms["estimate"].to_list()
        if self._groups <= MOST_GROUPS_NAMED:
            sizes = [words.signed_effect(slope, estimate) for estimate in estimates]
            sizes[0] += f" {words.step(slope)}"
            each = listed(f"{size} in {name}" for size, name in zip(sizes, names, strict=True))
            return f"The {noun} is {each}{'; chance could explain the difference' if differ is False else ''}."
        median = f"The median {noun} is {self.median}"
        if differ is None:
            return f"{median}."
        if not differ:
            return f"{median}, and the groups could all share one slope."
        if self._groups < _FEWEST_FOR_QUARTILES:
            return f"{median}, but the groups differ, from {words.effect_range(slope, min(estimates), max(estimates))}."
        return f"{median}, but the groups differ: half lie between {self._quartiles}."

    def contradiction(self) -> str:
        return (
            f"One line through all the rows gives {self._words.effect_per_step(self.slope, self._summary.pooled or 0)}"
            ", the opposite sign to the groups’ own slopes (Simpson’s paradox). Use the groups’ slopes."
        )

    def key_figures(self) -> list[KeyFigure]:
        words, summary, has_quartiles = self._words, self._summary, self._groups >= _FEWEST_FOR_QUARTILES
        half = f" Half of the groups lie between {self._quartiles}." if has_quartiles else ""
        figures = [slope_figure(words, self.slope, summary.median, f"The median group’s slope.{half}")]
        if summary.pooled is not None:
            meaning = "The pooled slope: one line through all the rows, as if there were no groups."
            if summary.pooled_contradicts:
                meaning += " Its sign contradicts the groups’, so do not use it."
            elif has_quartiles and not summary.lower_quartile <= summary.pooled <= summary.upper_quartile:
                meaning += " It also picks up differences between the groups, and is not typical of them."
            figures.append(slope_figure(words, self.slope, summary.pooled, meaning))
        test = "(Cochran’s Q, " + f"p {words.p_value(summary.differ_p, '= ')})".replace(" ", "\N{NO-BREAK SPACE}")
        if summary.slopes_differ:
            figures.append(KeyFigure("The slopes differ", f"They are further apart than chance explains {test}."))
        elif summary.slopes_differ is not None:
            figures.append(KeyFigure("One slope could do", f"Chance can explain the differences between them {test}."))
        if not self.clear:
            return [*figures, KeyFigure("No clear slope", "In no group can chance be ruled out.")]
        signs = f"{words.numbers.fixed(summary.positive)} up, {words.numbers.fixed(summary.negative)} down"
        unclear = self._groups - self.clear
        rest = f"; {words.numbers.count(unclear, 'more is', 'more are')} unclear" if unclear else ""
        return [*figures, KeyFigure(signs, f"Groups whose slope is clearly above or below zero{rest}.")]

    def chart_note(self, drawn: int) -> str:
        numbers, methods = self._words.numbers, self._terms["interval_method"].drop_nulls().value_counts()
        methods = methods.sort("count", "interval_method", descending=True)
        note = "A slope is “clear” if chance is an unlikely explanation, even among this many groups."
        if used := [f"{INTERVAL_METHODS[name]} ({numbers.count(n, 'group')})" for name, n in methods.iter_rows()]:
            note += f" Intervals: {'; '.join(used)}."
        if drawn < self._terms.height:
            slopes = numbers.fixed(self._terms.height)
            note += f" The chart shows {drawn} of the {slopes} slopes, evenly spaced by rank."
        return note

    def tip(self, term: Record) -> str:
        words, slope = self._words, self.slope
        interval = words.effect_range(slope, term["reported_low"], term["reported_high"])
        return f"{term['label']}: {words.effect(slope, term['estimate'])} {words.step(slope)} ({interval})"

    def _drift(self) -> str:
        """Where most series moved, but not steadily enough for a trend to be claimed."""
        fixed, estimates = self._words.numbers.fixed, self._terms["estimate"]
        rose, fell = int((estimates > 0).sum()), int((estimates < 0).sum())
        verb, clear = ("rose", self._summary.positive) if rose >= fell else ("fell", self._summary.negative)
        steady = f"only\N{NO-BREAK SPACE}{fixed(clear)}" if clear else "none"
        where = f"in {fixed(max(rose, fell))} of {fixed(self._groups)} groups"
        return f"over the period {self._words.y} {verb} {where}, but steadily enough to call it a trend in {steady}"


def finding_of_many(words: Phrases, fitted: pl.DataFrame, slopes: list[SlopeAcrossGroups], names: Sequence[str]) -> str:
    """Page one's answer, unless there is just one regression. `names` are those of the first few groups."""
    if fitted.is_empty():
        return "No group could be fitted, so there is no finding. The reasons are listed with the data."
    if len(slopes) == 1:
        finding = f"{sentence(slopes[0].directions())} {slopes[0].spread(names)}"
    elif slopes:
        finding = _of_several_slopes(words, slopes)
    else:
        explained = fitted["r_squared"].median()
        amount = words.share(explained) if isinstance(explained, float) else "none"
        curve = f"A curve in {words.model.x[0].label}"
        finding = f"{curve} accounts for {amount} of the variation in {words.y} in the median group."
    return f"{finding} {_trust(words, fitted)}"


def _of_several_slopes(words: Phrases, slopes: list[SlopeAcrossGroups]) -> str:
    """The predictors that are clear in most groups come first, and those clear in none share a clause."""
    clear = sorted((each for each in slopes if each.clear), key=lambda each: -each.clear)
    clauses = [f"{each.directions()} (median {each.median})" for each in clear[:MOST_SLOPES_TOLD]]
    if others := [each.slope.variable.label for each in clear[MOST_SLOPES_TOLD:]]:
        clauses.append(f"some groups also show a link with {listed(others, 3)}")
    if unclear := [each.slope.variable.label for each in slopes if not each.clear]:
        clauses.append(f"no group shows a clear link between {words.y} and {listed(unclear, 4, 'or')}")
    clauses[0] = f"with the other terms held fixed, {clauses[0]}"
    return " ".join(map(sentence, clauses))


def _trust(words: Phrases, fitted: pl.DataFrame) -> str:
    count = words.numbers.count
    unreliable, caution = (fitted.filter(verdict=name).height for name in ("unreliable", "caution"))
    if unreliable == fitted.height:
        return "None of the fits is reliable as it stands."
    if caution == fitted.height:
        return "Every fit needs caution."
    if unreliable:
        others = f", and {count(caution, 'more needs', 'more need')} caution" if caution else ""
        return f"The fit is unreliable in {count(unreliable, 'group')}{others}."
    return f"The fit needs caution in {count(caution, 'group')}." if caution else "Every fit is sound."
