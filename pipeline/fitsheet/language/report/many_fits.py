"""What the groups' fits say together: which way their slopes run, and how far they differ."""

from collections.abc import Mapping

import polars as pl

from fitsheet.language.column_findings import hold_fixed
from fitsheet.language.grammar import listed, sentence
from fitsheet.language.report import claims
from fitsheet.language.report.answers import REFIT, KeyFigure, carried_for, lagged_over, slope_figure
from fitsheet.language.report.borrowing import borrowed_by_many
from fitsheet.language.report.equation import INTERVAL_METHODS
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.subgroups import contrast
from fitsheet.model import Level
from fitsheet.model.terms.bend import Bend
from fitsheet.model.terms.carryover import Carryover
from fitsheet.model.terms.lags import Lags
from fitsheet.tables.analysis import FEWEST_FOR_QUARTILES, SlopeSummary


class SlopeAcrossGroups:
    def __init__(self, words: Phrases, summary: SlopeSummary, terms: pl.DataFrame, step: str | None) -> None:
        """`terms` are the slope's rows of `COEFFICIENTS`, and `step` is the frequency of most groups."""
        self._words, self._summary, self._terms, self._step = words, summary, terms, step
        self._groups, self._noun = terms.height, words.noun(summary.slope)
        self.slope, self.clear = summary.slope, summary.positive + summary.negative
        self._is_pooled = words.study.config.model.pool
        # Pooled estimates lie closer together than the true values, whose quartiles these are.
        half = "half of the true values probably lie" if self._is_pooled else "half lie"
        quartiles = words.effect_range(self.slope, summary.lower_quartile, summary.upper_quartile, "and")
        self._middle_half = f"{half} between {quartiles}"
        self._leads_with_median = not summary.common_is_typical
        self._digits = words.digits_borne(self.slope, summary.common, summary.common_interval)
        self.common = words.effect_per_step(self.slope, summary.common, self._digits)
        self.usual = f"common {self._noun} {self.common}"
        if self._leads_with_median:
            self.usual = f"median {self._noun} {words.effect_per_step(self.slope, summary.median)}"

    def directions(self) -> str:
        side = f"{self.slope.side} the bend, " if self.slope.side else ""
        return side + self._directions()

    def spread(self, names: Mapping[int, str]) -> str:
        """`names` are those of the first few groups, by their ids."""
        words, slope, summary, noun = self._words, self.slope, self._summary, self._noun
        differ, estimates = summary.slopes_differ, self._terms["reported_estimate"].to_list()
        if set(self._terms["group_id"]) <= set(names):
            sizes = [words.signed_effect(slope, estimate) for estimate in estimates]
            sizes[0] += f" {words.step(slope)}"
            each = listed(f"{size} in {names[key]}" for size, key in zip(sizes, self._terms["group_id"], strict=True))
            gap = "gap" if slope.variable.is_category else "difference"
            if label := self._parting_label:
                return f"The {noun} is {each}; the {gap} is clear only with {label} held fixed."
            return f"The {noun} is {each}{f'; chance could explain the {gap}' if differ is False else ''}."
        lead = f"The common {noun} within groups is {self.common}"
        if self._leads_with_median:
            lead = f"The median {noun} is {words.effect_per_step(slope, summary.median)}"
        elif summary.common_interval and slope.variable.is_category:
            lead += f" (from {words.interval(slope, *summary.common_interval)})"
        if differ is None:
            return f"{lead}."
        if label := self._parting_label:
            return f"{lead}, but with {label} held fixed the groups clearly differ."
        if not differ:
            return f"{lead}, and the groups could all share it."
        if self._groups < FEWEST_FOR_QUARTILES:
            return f"{lead}, but the groups differ, from {words.effect_range(slope, min(estimates), max(estimates))}."
        return f"{lead}, but the groups differ: {self._middle_half}."

    @property
    def _parting_label(self) -> str:
        """The unused column that hides a difference between the groups' slopes, if one does."""
        study, slopes = self._words.study, self._words.model.slopes
        spare = study.lessons.spare
        if self._summary.slopes_differ is False and any(slopes[place] == self.slope for place in spare.parted):
            return study.label_of(spare.categories[0])
        return ""

    def sharpest_contrast(self) -> str:
        """A sentence on the `by` column with which the slope varies most clearly, else on one of just two values."""
        rate = self._words.model.rate
        told = [by for by in self._summary.subgroups if by.p_value < rate or (self.clear and len(by.values) == 2)]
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
        where = "in the median group, " if known["parameter"].n_unique() > 1 else ""
        if known.height < self._groups and self.slope.kind == "total":
            where = "where it is clear, "
        if self.slope.side:
            return sentence(
                f"{where}the bend is where {self.slope.variable.label} is {words.value(self.slope.variable, usual)}"
            )
        return sentence(f"{where}{carried_for(words, usual, self._step)}")

    def against_pooling(self) -> str:
        pooled = f"One {'fit to' if self.slope.variable.is_category else 'line through'} all the rows gives "
        pooled += self._words.effect_per_step(self.slope, self._summary.pooled or 0)
        if self._summary.pooled_contradicts:
            return f"{pooled}, the opposite sign to the groups’ own slopes (Simpson’s paradox). Use the groups’ slopes."
        return f"{pooled}, as it also picks up differences between the groups. Do not use it."

    def key_figures(self) -> list[KeyFigure]:
        words, summary = self._words, self._summary
        meaning = self._common_meaning()
        if self._groups >= FEWEST_FOR_QUARTILES:
            median = words.signed_effect(self.slope, summary.median)
            meaning += f" The median group has {median}, and {self._middle_half}."
        figures = [slope_figure(words, self.slope, summary.common, meaning, self._digits)]
        many = "differences" if self.slope.variable.is_category else "slopes"
        test = "(Cochran’s Q, " + f"p {words.p_value(summary.differ_p, '= ')})".replace(" ", "\N{NO-BREAK SPACE}")
        if summary.slopes_differ:
            value = "The groups differ" if self.slope.variable.is_category else "The slopes differ"
            figures.append(KeyFigure(value, f"They are further apart than chance explains {test}."))
        elif label := self._parting_label:
            doubt = f"As configured, chance can explain the gaps {test}, but not with {label} held fixed."
            figures.append(KeyFigure("A hidden difference", doubt, advice=hold_fixed(self.slope, words)))
        elif summary.slopes_differ is not None:
            figures.append(KeyFigure(f"One {many[:-1]} could do", f"Chance can explain the gaps between them {test}."))
        if not self.clear:
            return [*figures, KeyFigure(f"No clear {many[:-1]}", "In no group can chance be ruled out.")]
        signs = f"{words.numbers.fixed(summary.positive)} up, {words.numbers.fixed(summary.negative)} down"
        unclear = self._groups - self.clear
        rest = f"; {words.numbers.count(unclear, 'more is', 'more are')} unclear" if unclear else ""
        return [*figures, KeyFigure(signs, f"Groups whose {many[:-1]} is clearly above or below zero{rest}.")]

    def leading_figure(self) -> KeyFigure:
        """For page one."""
        return slope_figure(self._words, self.slope, self._summary.common, self._common_meaning(), self._digits)

    @property
    def is_clear_in_common(self) -> bool:
        """Some group has it clearly, and so have all of them together, with no shared trend to explain it."""
        low, high = self._summary.common_interval or (0, 0)
        is_trusted = (self.clear > 0 or self._is_pooled) and "shared_trend" not in self._terms["claim"]
        return is_trusted and low * high > 0 and self._summary.common_is_typical

    @property
    def cannot_be_told(self) -> bool:
        return not (self.clear or self.is_mostly_curved or "negligible" in self._terms["claim"])

    @property
    def is_mostly_curved(self) -> bool:
        return 2 * self._claiming("curved") >= self._groups

    def _claiming(self, claim: str) -> int:
        return self._terms.filter(claim=claim).height

    def in_common(self) -> str:
        """A clause for a slope that `is_clear_in_common`."""
        words, slope, summary = self._words, self.slope, self._summary
        assert summary.common_interval
        side = f"{slope.side} the bend, " if slope.side else ""
        way = claims.direction(words, slope, is_positive=summary.common > 0)
        interval = words.interval(slope, *summary.common_interval)
        return f"{side}{way}: the common {self._noun} within groups is {self.common} ({interval})"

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
            f"In {words.numbers.count(refits.height, 'group')}, errors carry over and a refit allows for it: "
            f"{refit}{median}, where a plain fit gives {plain}."
        )

    def chart_note(self, drawn: int) -> str:
        numbers, methods = self._words.numbers, self._terms["interval_method"].drop_nulls().value_counts()
        methods = methods.sort("count", "interval_method", descending=True)
        note = "A slope is “clear” if chance is an unlikely explanation, even among this many groups."
        if used := [f"{INTERVAL_METHODS[name]} ({numbers.count(n, 'group')})" for name, n in methods.iter_rows()]:
            note += f" Intervals: {'; '.join(used)}."
        if drawn < self._terms.height:
            slopes = numbers.fixed(self._terms.height)
            note += f" The chart shows {drawn} of the {slopes} slopes, evenly spaced by rank."
        pooling = self.against_pooling() if self._summary.pooled_misleads else ""
        return " ".join(filter(None, [note, self.shape(), self.refit(), pooling]))

    def tip(self, term: Record) -> str:
        words, slope = self._words, self.slope
        interval = words.effect_range(slope, term["reported_low"], term["reported_high"])
        return f"{term['label']}: {words.effect(slope, term['reported_estimate'])} {words.step(slope)} ({interval})"

    def _common_meaning(self) -> str:
        words, slope, interval = self._words, self.slope, self._summary.common_interval
        which = f", {slope.side} the bend" if slope.side else ""
        if isinstance(slope, Level):
            which = f", for {words.level_name(slope)}"
        meaning = f"The {'average' if self._leads_with_median else 'common'} {self._noun} within groups{which}."
        if not interval:
            return meaning
        doubt = ", so there may be none" if interval[0] <= 0 <= interval[1] else ""
        shocks = " It allows for shocks that hit all groups alike." if words.model.time or words.model.cluster else ""
        return f"{meaning} The {words.level} interval is {words.interval(slope, *interval)}{doubt}.{shocks}"

    def _directions(self) -> str:
        words, total, fixed = self._words, self._groups, self._words.numbers.fixed
        positive, negative = self._summary.positive, self._summary.negative
        is_mostly_unclear = 2 * self.clear < total
        if is_mostly_unclear and 2 * self._terms["claim"].is_in(["clear", "uneven"]).sum() >= total:
            return self._drift()
        if is_mostly_unclear and self.is_mostly_curved:
            curved = self._claiming("curved")
            where = _every_group(words, total) if curved == total else f"{fixed(curved)} of {fixed(total)} groups"
            return f"in {where}, {claims.curved(words, self.slope)}"
        if is_mostly_unclear and self._is_pooled and self.is_clear_in_common:
            return self._only_together()
        if is_mostly_unclear:
            return self._doubt()
        where = f"{fixed(max(positive, negative))} of {fixed(total)} groups"
        if total in (positive, negative):
            where = _every_group(words, total)
        elif positive and negative:
            where += f", and the opposite in {fixed(min(positive, negative))}"
        return f"{claims.direction(words, self.slope, is_positive=positive >= negative)} in {where}"

    def borrowing(self) -> str:
        return borrowed_by_many(self._words, self._terms)

    def _only_together(self) -> str:
        """Small groups may bear out together what few of them can alone."""
        is_positive, fixed = self._summary.common > 0, self._words.numbers.fixed
        along, against = self._summary.positive, self._summary.negative
        if not is_positive:
            along, against = against, along
        way = claims.direction(self._words, self.slope, is_positive=is_positive)
        opposite = f", and {fixed(against)} the opposite" if against else ""
        alone = f"{fixed(along) if along else 'none'} of the {fixed(self._groups)} can show it alone{opposite}"
        return f"taking the groups together, {way}; {alone}"

    def _doubt(self) -> str:
        """Where most groups have no clear slope: whether their intervals are narrow or wide."""
        words, slope, total, fixed = self._words, self.slope, self._groups, self._words.numbers.fixed
        doubted, small = total - self.clear, self._claiming("negligible")
        if self.clear:
            where = f"{fixed(doubted)} of {fixed(total)} groups"
        elif small == doubted or total == 1:
            where = _every_group(words, total)
        else:
            where = "either group" if total == 2 else f"any of the {fixed(total)} groups"
        if small == doubted:
            text = f"{claims.little_or_none(words, slope)} in {where}"
        elif not small:
            text = f"{claims.cannot_tell(words, slope)} in {where}"
        else:
            curved = self._claiming("curved")
            counts = {"little or no effect": small, "a curve": curved, "the data cannot tell": doubted - small - curved}
            *first, last = (f"{reason} in {fixed(count)}" for reason, count in counts.items() if count)
            reasons = f"{', '.join(first)}, and {last}"
            text = f"{claims.no_direction(words, slope)} in {where} ({reasons})"
        if not self.clear:
            return text
        signs = {"positive": self._summary.positive, "negative": self._summary.negative}
        clear = listed(f"{sign} in {fixed(count)}" for sign, count in signs.items() if count)
        return f"{text}; the {self._noun} is clearly {clear}"

    def _drift(self) -> str:
        """Where most series moved, but not steadily enough for a trend to be claimed."""
        fixed, estimates = self._words.numbers.fixed, self._terms["reported_estimate"]
        rose, fell = int((estimates > 0).sum()), int((estimates < 0).sum())
        verb, clear = ("rose", self._summary.positive) if rose >= fell else ("fell", self._summary.negative)
        steady = f"only\N{NO-BREAK SPACE}{fixed(clear)}" if clear else "none"
        where = f"in {fixed(max(rose, fell))} of {fixed(self._groups)} groups"
        return f"over the period {self._words.y} {verb} {where}, but steadily enough to call it a trend in {steady}"


def _every_group(words: Phrases, total: int) -> str:
    few = {1: "the one group that has it", 2: "both groups"}
    return few.get(total, f"all {words.numbers.fixed(total)} groups")
