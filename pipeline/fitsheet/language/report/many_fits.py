"""What the groups' fits say together: how large their slopes are, and how far they differ."""

from collections.abc import Mapping

import polars as pl

from fitsheet.language.column_findings import hold_fixed
from fitsheet.language.grammar import listed, sentence
from fitsheet.language.report import claims
from fitsheet.language.report.answers import REFIT, KeyFigure, carried_for, lagged_over, slope_figure
from fitsheet.language.report.borrowing import borrowed_by_many
from fitsheet.language.report.equation import INTERVAL_METHODS
from fitsheet.language.report.many_claims import ClaimsAcrossGroups
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.subgroups import contrast
from fitsheet.model import Level
from fitsheet.model.terms.bend import Bend
from fitsheet.model.terms.carryover import Carryover
from fitsheet.model.terms.lags import Lags
from fitsheet.tables.analysis import FEWEST_FOR_QUARTILES, SlopeSummary


class SlopeAcrossGroups(ClaimsAcrossGroups):
    def __init__(self, words: Phrases, summary: SlopeSummary, terms: pl.DataFrame, step: str | None) -> None:
        """`step` is the frequency of most groups."""
        super().__init__(words, summary, terms)
        self._step = step
        # Pooled estimates lie closer together than the true values, whose quartiles these are.
        half = "half of the true values probably lie" if self._is_pooled else "half lie"
        quartiles = words.effect_range(self.slope, summary.lower_quartile, summary.upper_quartile, "and")
        self._middle_half = f"{half} between {quartiles}"
        self._leads_with_median = not summary.common_is_typical
        self.digits = words.digits_borne(self.slope, summary.common, summary.common_interval)
        self.common = words.effect_per_step(self.slope, summary.common, self.digits)
        self.usual = f"common {self._noun} {self.common}"
        if self._leads_with_median:
            self.usual = f"median {self._noun} {words.effect_per_step(self.slope, summary.median)}"

    def spread(self, names: Mapping[int, str]) -> str:
        """`names` are those of the first few groups, by their ids."""
        words, slope, summary, noun = self._words, self.slope, self.summary, self._noun
        differ, estimates = summary.slopes_differ, self._terms["reported_estimate"].to_list()
        if set(self._terms["group_id"]) <= set(names):
            sizes = [words.signed_effect(slope, estimate) for estimate in estimates]
            sizes[0] += f" {words.step(slope)}"
            each = listed(f"{size} in {names[key]}" for size, key in zip(sizes, self._terms["group_id"], strict=True))
            gap = "gap" if slope.variable.is_category else "difference"
            if label := self.parting_label:
                return f"The {noun} is {each}; the {gap} is clear only with {label} held fixed."
            return f"The {noun} is {each}{f'; chance could explain the {gap}' if differ is False else ''}."
        lead = f"The common {noun} within {self._nouns} is {self.common}"
        if self._leads_with_median:
            lead = f"The median {noun} is {words.effect_per_step(slope, summary.median)}"
        elif summary.common_interval and slope.variable.is_category:
            lead += f" (from {words.interval(slope, *summary.common_interval)})"
        if differ is None:
            return f"{lead}."
        if label := self.parting_label:
            return f"{lead}, but with {label} held fixed the {self._nouns} clearly differ."
        if not differ:
            return f"{lead}, and the {self._nouns} could all share it."
        if self._groups < FEWEST_FOR_QUARTILES:
            ends = words.effect_range(slope, min(estimates), max(estimates))
            return f"{lead}, but the {self._nouns} differ, from {ends}."
        return f"{lead}, but the {self._nouns} differ: {self._middle_half}."

    @property
    def parting_label(self) -> str:
        """The unused column that hides a difference between the groups' slopes, if one does."""
        study, slopes = self._words.study, self._words.model.slopes
        spare = study.lessons.spare
        if self.summary.slopes_differ is False and any(slopes[place] == self.slope for place in spare.parted):
            return study.label_of(spare.categories[0])
        return ""

    def sharpest_contrast(self) -> str:
        """A sentence on the `by` column with which the slope varies most clearly, else on one of just two values."""
        rate = self._words.model.rate
        told = [by for by in self.summary.subgroups if by.p_value < rate or (self.clear and len(by.values) == 2)]
        return sentence(contrast(self._words, self.slope, min(told, key=lambda by: by.p_value))) if told else ""

    @property
    def groups_with_it(self) -> int:
        return self._groups

    def shape(self) -> str:
        """A sentence on how long the effect lasts, or on where the slope changes; empty for a plain line."""
        words, term = self._words, self._words.model.term_of(self.slope)
        if isinstance(term, Lags):
            return f"The effect of {term.variable.label} adds up {lagged_over(words, term, self._step)}."
        if not isinstance(term, Bend | Carryover):
            return ""
        known = self._terms.filter("significant") if self.slope.kind == "total" else self._terms
        if not isinstance(usual := known["parameter"].median(), float):
            return ""
        where = f"in the median {self._words.group}, " if known["parameter"].n_unique() > 1 else ""
        if known.height < self._groups and self.slope.kind == "total":
            where = "where it is clear, "
        if self.slope.side:
            return sentence(
                f"{where}the bend is where {self.slope.variable.label} is {words.value(self.slope.variable, usual)}"
            )
        return sentence(f"{where}{carried_for(words, usual, self._step)}")

    def against_pooling(self) -> str:
        pooled = f"One {'fit to' if self.slope.variable.is_category else 'line through'} all the rows gives "
        pooled += self._words.effect_per_step(self.slope, self.summary.pooled or 0)
        if self.summary.pooled_contradicts:
            return f"{pooled}, the opposite sign to the groups’ own slopes (Simpson’s paradox). Use the groups’ slopes."
        return f"{pooled}, as it also picks up differences between the {self._nouns}. Do not use it."

    def key_figures(self) -> list[KeyFigure]:
        words, summary = self._words, self.summary
        meaning = self._common_meaning()
        if self._groups >= FEWEST_FOR_QUARTILES:
            median = words.signed_effect(self.slope, summary.median)
            meaning += f" The median {self._words.group} has {median}, and {self._middle_half}."
        figures = [slope_figure(words, self.slope, summary.common, meaning, self.digits)]
        many = "differences" if self.slope.variable.is_category else "slopes"
        test = "(Cochran’s Q, " + f"p {words.p_value(summary.differ_p, '= ')})".replace(" ", "\N{NO-BREAK SPACE}")
        if summary.slopes_differ:
            value = f"The {self._nouns} differ" if self.slope.variable.is_category else "The slopes differ"
            figures.append(KeyFigure(value, f"They are further apart than chance explains {test}."))
        elif label := self.parting_label:
            doubt = f"As configured, chance can explain the gaps {test}, but not with {label} held fixed."
            figures.append(KeyFigure("A hidden difference", doubt, advice=hold_fixed(self.slope, words)))
        elif summary.slopes_differ is not None:
            figures.append(KeyFigure(f"One {many[:-1]} could do", f"Chance can explain the gaps between them {test}."))
        if not self.clear:
            return [*figures, KeyFigure(f"No clear {many[:-1]}", f"In no {self._words.group} can chance be ruled out.")]
        signs = f"{words.numbers.fixed(summary.positive)} up, {words.numbers.fixed(summary.negative)} down"
        unclear = self._groups - self.clear
        rest = f"; {words.numbers.count(unclear, 'more is', 'more are')} unclear" if unclear else ""
        return [
            *figures,
            KeyFigure(signs, f"{self._nouns.capitalize()} whose {many[:-1]} is clearly above or below zero{rest}."),
        ]

    def leading_figure(self) -> KeyFigure:
        """For page one."""
        return slope_figure(self._words, self.slope, self.summary.common, self._common_meaning(), self.digits)

    def in_common(self) -> str:
        """A clause for a slope that `is_clear_in_common`."""
        words, slope, summary = self._words, self.slope, self.summary
        assert summary.common_interval
        side = f"{slope.side} the bend, " if slope.side else ""
        way = claims.direction(words, slope, is_positive=summary.common > 0)
        interval = words.interval(slope, *summary.common_interval)
        return f"{side}{way}: the common {self._noun} within {self._nouns} is {self.common} ({interval})"

    def plain_beside(self) -> str:
        """For page one: a sentence on the plain slopes, if most of those given are refits."""
        if 2 * self._terms.filter(interval_method=REFIT).height <= self._groups:
            return ""
        plain = self._words.signed_effect(self.slope, self._terms.select(pl.median("estimate")).item())
        return f"This allows for errors that carry over; plain fits give a median of {plain}."

    def refit(self) -> str:
        """A sentence on the groups whose slopes come from a refit, with the plain slope beside theirs."""
        refits, words = self._terms.filter(interval_method=REFIT), self._words
        if refits.is_empty():
            return ""
        refit, plain = refits.select(pl.median("reported_estimate", "estimate")).row(0)
        refit, plain = (words.signed_effect(self.slope, value) for value in (refit, plain))
        median = " at the median" if refits.height > 1 else ""
        return (
            f"In {self._words.group_count(refits.height)}, errors carry over and a refit allows for it: "
            f"{refit}{median}, where a plain fit gives {plain}."
        )

    def chart_note(self, drawn: int) -> str:
        numbers, methods = self._words.numbers, self._terms["interval_method"].drop_nulls().value_counts()
        methods = methods.sort("count", "interval_method", descending=True)
        note = f"A slope is “clear” if chance is an unlikely explanation, even among this many {self._nouns}."
        if used := [f"{INTERVAL_METHODS[name]} ({self._words.group_count(n)})" for name, n in methods.iter_rows()]:
            note += f" Intervals: {'; '.join(used)}."
        if drawn < self._terms.height:
            slopes = numbers.fixed(self._terms.height)
            note += f" The chart shows {drawn} of the {slopes} slopes, evenly spaced by rank."
        pooling = self.against_pooling() if self.summary.pooled_misleads else ""
        return " ".join(filter(None, [note, self.shape(), self.refit(), pooling]))

    def tip(self, term: Record) -> str:
        words, slope = self._words, self.slope
        interval = words.effect_range(slope, term["reported_low"], term["reported_high"])
        return f"{term['label']}: {words.effect(slope, term['reported_estimate'])} {words.step(slope)} ({interval})"

    def _common_meaning(self) -> str:
        words, slope, interval = self._words, self.slope, self.summary.common_interval
        which = f", {slope.side} the bend" if slope.side else ""
        if isinstance(slope, Level):
            which = f", for {words.level_name(slope)}"
        meaning = f"The {'average' if self._leads_with_median else 'common'} {self._noun} within {self._nouns}{which}."
        if not interval:
            return meaning
        doubt = ", so there may be none" if interval[0] <= 0 <= interval[1] else ""
        shocks = (
            f" It allows for shocks that hit all {self._nouns} alike."
            if words.model.time or words.model.cluster
            else ""
        )
        return f"{meaning} The {words.level} interval is {words.interval(slope, *interval)}{doubt}.{shocks}"

    def borrowing(self) -> str:
        return borrowed_by_many(self._words, self._terms)
