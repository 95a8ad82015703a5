"""In how many groups a slope is clear, and which way it runs there."""

import polars as pl

from fitsheet.language.grammar import listed
from fitsheet.language.report import claims
from fitsheet.language.report.phrases import Phrases
from fitsheet.tables.analysis import SlopeSummary


class ClaimsAcrossGroups:
    def __init__(self, words: Phrases, summary: SlopeSummary, terms: pl.DataFrame) -> None:
        """`terms` are the slope's rows of `COEFFICIENTS`."""
        self.summary, self.slope = summary, summary.slope
        self.clear = summary.positive + summary.negative
        self._words, self._terms, self._groups = words, terms, terms.height
        self._noun, self._nouns = words.noun(summary.slope), words.groups
        self._is_pooled = words.study.config.model.pool

    def directions(self) -> str:
        side = f"{self.slope.side} the bend, " if self.slope.side else ""
        return side + self._directions()

    @property
    def is_clear_in_common(self) -> bool:
        """Some group has it clearly, and so have all of them together, with no shared trend to explain it."""
        low, high = self.summary.common_interval or (0, 0)
        is_trusted = (self.clear > 0 or self._is_pooled) and "shared_trend" not in self._terms["claim"]
        return is_trusted and low * high > 0 and self.summary.common_is_typical

    @property
    def cannot_be_told(self) -> bool:
        return not (self.clear or self.is_mostly_curved or "negligible" in self._terms["claim"])

    @property
    def is_mostly_clear(self) -> bool:
        return 2 * self.clear >= self._groups

    @property
    def is_mostly_curved(self) -> bool:
        return 2 * self._claiming("curved") >= self._groups

    @property
    def usual_claim(self) -> str:
        """Clear if half the groups bear it out, or all together with the median one. Else that of most others."""
        low, high = self.summary.common_interval or (0, 0)
        if self.is_mostly_clear or (self.is_clear_in_common and low <= self.summary.median <= high):
            return "clear"
        return str(self._terms.filter(pl.col("claim") != "clear")["claim"].cast(pl.String).mode().max())

    def _claiming(self, claim: str) -> int:
        return self._terms.filter(claim=claim).height

    def _directions(self) -> str:
        words, total, fixed = self._words, self._groups, self._words.numbers.fixed
        positive, negative = self.summary.positive, self.summary.negative
        is_mostly_unclear = not self.is_mostly_clear
        if is_mostly_unclear and 2 * self._terms["claim"].is_in(["clear", "uneven"]).sum() >= total:
            return self._drift()
        if is_mostly_unclear and self.is_mostly_curved:
            curved = self._claiming("curved")
            where = (
                _every_group(words, total) if curved == total else f"{fixed(curved)} of {fixed(total)} {self._nouns}"
            )
            return f"in {where}, {claims.curved(words, self.slope)}"
        if is_mostly_unclear and self._is_pooled and self.is_clear_in_common:
            return self._only_together()
        if is_mostly_unclear:
            return self._doubt()
        where = f"{fixed(max(positive, negative))} of {fixed(total)} {self._nouns}"
        if total in (positive, negative):
            where = _every_group(words, total)
        elif positive and negative:
            where += f", and the opposite in {fixed(min(positive, negative))}"
        return f"{claims.direction(words, self.slope, is_positive=positive >= negative)} in {where}"

    def _only_together(self) -> str:
        """Small groups may bear out together what few of them can alone."""
        is_positive, fixed = self.summary.common > 0, self._words.numbers.fixed
        along, against = self.summary.positive, self.summary.negative
        if not is_positive:
            along, against = against, along
        way = claims.direction(self._words, self.slope, is_positive=is_positive)
        opposite = f", and {fixed(against)} the opposite" if against else ""
        alone = f"{fixed(along) if along else 'none'} of the {fixed(self._groups)} can show it alone{opposite}"
        return f"taking the {self._nouns} together, {way}; {alone}"

    def _doubt(self) -> str:
        """Where most groups have no clear slope: whether their intervals are narrow or wide."""
        words, slope, total, fixed = self._words, self.slope, self._groups, self._words.numbers.fixed
        doubted, small, curved = total - self.clear, self._claiming("negligible"), self._claiming("curved")
        if self.clear:
            where = f"{fixed(doubted)} of {fixed(total)} {self._nouns}"
        elif small == doubted or total == 1:
            where = _every_group(words, total)
        else:
            where = f"either {self._words.group}" if total == 2 else f"any of the {fixed(total)} {self._nouns}"
        if small == doubted:
            text = f"{claims.little_or_none(words, slope)} in {where}"
        elif not (small or curved):
            text = f"{claims.cannot_tell(words, slope)} in {where}"
        else:
            counts = {"little or no effect": small, "a curve": curved, "the data cannot tell": doubted - small - curved}
            reasons = "; ".join(f"{reason} in {fixed(count)}" for reason, count in counts.items() if count)
            text = f"{claims.no_direction(words, slope)} in {where} ({reasons})"
        if not self.clear:
            return text
        signs = {"positive": self.summary.positive, "negative": self.summary.negative}
        clear = listed(f"{sign} in {fixed(count)}" for sign, count in signs.items() if count)
        return f"{text}; the {self._noun} is clearly {clear}"

    def _drift(self) -> str:
        """Where most series moved, but not steadily enough for a trend to be claimed."""
        fixed, estimates = self._words.numbers.fixed, self._terms["reported_estimate"]
        rose, fell = int((estimates > 0).sum()), int((estimates < 0).sum())
        verb, clear = ("rose", self.summary.positive) if rose >= fell else ("fell", self.summary.negative)
        steady = f"only\N{NO-BREAK SPACE}{fixed(clear)}" if clear else "none"
        where = f"in {fixed(max(rose, fell))} of {fixed(self._groups)} {self._nouns}"
        return f"over the period {self._words.y} {verb} {where}, but steadily enough to call it a trend in {steady}"


def _every_group(words: Phrases, total: int) -> str:
    few = {1: f"the one {words.group} that has it", 2: f"both {words.groups}"}
    return few.get(total, f"all {words.numbers.fixed(total)} {words.groups}")
