"""Page one: what was found, how far to trust it, and what needs attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from fitsheet.render import theme
from fitsheet.render.charts import comparisons, overviews
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.gallery import Figure, Heights
from fitsheet.render.phrases import VERDICT_SIGNS, listed, sentence, verdict_text
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, ReportContext
from fitsheet.render.views.key_figures import MOST_SLOPES_TOLD, share, slopes_of
from fitsheet.render.views.slopes import effects, spread_sentence
from fitsheet.tables.analysis import SlopeSummary

PAGE_ONE_CHART = Heights(200, 420)
_TRUST = {
    "sound": "The checks found no reason to doubt the fit.",
    "caution": "Use it with caution, for the reasons below.",
    "unreliable": "The fit is unreliable, so do not act on it as it stands.",
}


@dataclass(frozen=True)
class VerdictCount:
    verdict: str
    text: str
    count: str
    percent: float
    """Of all groups, for the length of its bar."""


class Summary:
    def __init__(self, source: ReportContext) -> None:
        self._source, self._words = source, source.words

    @cached_property
    def finding(self) -> str:
        source = self._source
        if not source.fitted_count:
            return "No group could be fitted, so there is no finding. The reasons are listed with the data."
        return " ".join(self._of_one() if source.is_single else self._of_many())

    @property
    def verdicts(self) -> list[VerdictCount]:
        groups = self._source.groups
        counts = dict(groups["verdict"].fill_null("skipped").value_counts().iter_rows())
        return [
            VerdictCount(name, verdict_text(name), self._words.numbers.fixed(count), 100 * count / groups.height)
            for name in VERDICT_SIGNS
            if (count := counts.get(name, 0)) or name != "skipped"
        ]

    @property
    def scope(self) -> str:
        """The data's size and period."""
        source, words = self._source, self._words
        used = int(source.fitted["n"].sum())
        faults = int(source.dataset.ledger.dropped.filter(~pl.col("deliberate"))["rows"].sum())
        parts = [
            words.numbers.count(used, "row") + (f" ({words.numbers.fixed(faults)} more unusable)" if faults else "")
        ]
        if source.groups.height > 1:
            groups, fitted = words.numbers.count(source.groups.height, "group"), source.fitted_count
            parts.append(
                f"{words.numbers.fixed(fitted)} of {groups} fitted" if fitted < source.groups.height else groups
            )
        if period := source.dataset.time_range:
            parts.append(" to ".join(words.when(time, source.time_step) for time in period))
            parts += words.rhythm(source.time_step)
        return " · ".join(parts)

    @property
    def tallies(self) -> list[tuple[str, str]]:
        source, fixed = self._source, self._words.numbers.fixed
        tallies = [("Outliers", fixed(int(source.fitted["outlier_count"].sum())))]
        tallies.append(("Influential rows", fixed(int(source.fitted["influential_count"].sum()))))
        if isinstance(median := source.fitted["r_squared"].median(), float):
            tallies.append(("Median R²", share(median, self._words)))
        return tallies

    def chart(self) -> Figure:
        """Every group's line while they can be told apart, else how the slopes are spread."""
        source, words = self._source, self._words
        slopes = source.analysis.overview.slopes
        if source.fitted_count <= MOST_GROUPS_AT_A_GLANCE and self._lines_can_be_compared():
            groups = [GroupCharts(group, words) for group in source.featured.values()]
            make = partial(overviews.all_lines, groups, source.analysis.overview.pooled_line, words)
        elif slopes:
            x, terms = words.settings.x[slopes[0].x_index], source.slopes(slopes[0].x_index)
            is_clear = terms["significant"].fill_null(False).cast(pl.Float64).to_numpy()
            make = partial(
                comparisons.histogram, effects(terms["estimate"], x, words), is_clear, words.slope_title(x), words
            )
        else:
            explained = 100 * source.fitted["r_squared"].fill_null(0).to_numpy()
            make = partial(comparisons.histogram, explained, None, "R² (%)", words)
        return source.gallery.reserve(make, theme.MAIN_WIDTH, PAGE_ONE_CHART)

    def _lines_can_be_compared(self) -> bool:
        """Not if one group is so much larger than the rest that they would all lie flat along the axis."""
        sizes = self._source.fitted["y_mean"].abs().to_numpy()
        is_log = self._words.settings.y in self._words.settings.log
        return is_log or sizes.size < 10 or bool(sizes.max() < 15 * sorted(sizes)[sizes.size // 2])

    def _of_one(self) -> list[str]:
        words = self._words
        (group,) = self._source.featured.values()
        sentences = []
        for term in slopes_of(group, words):
            x = words.settings.x[term["x_index"]]
            size = f"{words.signed_slope(x, term['estimate'])} {words.step(x)}"
            if term["significant"]:
                sentences.append(f"{words.direction(x, term['estimate'] > 0)}: on average {size}")
            else:
                sentences.append(f"{words.doubt(term)} (the estimate is {size})")
        if sentences and len(words.settings.x) > 1:
            sentences[0] = f"with the other terms held fixed, {sentences[0]}"
        if (explained := group.facts["r_squared"]) is not None:
            fit = f"a curve in {words.label(words.settings.x[0])}" if words.settings.degree > 1 else "the fit"
            error = f", and a typical row lies {words.error(group.facts['sigma'])} from it" * bool(group.facts["sigma"])
            sentences.append(f"{fit} accounts for {share(explained, words)} of the variation{error}")
        if sentences and self._source.groups.height > 1:
            sentences[0] = f"in {group.facts['label']}, the only group that could be fitted, {sentences[0]}"
        return [*map(sentence, sentences), _TRUST[group.facts["verdict"]]]

    def _of_many(self) -> list[str]:
        source, words = self._source, self._words
        slopes = source.analysis.overview.slopes
        if len(slopes) == 1:
            sentences = [sentence(self._directions(slopes[0])), spread_sentence(slopes[0], source)]
        elif slopes:
            sentences = [*map(sentence, self._of_several(slopes))]
        else:
            explained = source.fitted["r_squared"].median()
            amount = share(explained, words) if isinstance(explained, float) else "none"
            curve = f"A curve in {words.label(words.settings.x[0])}"
            sentences = [f"{curve} accounts for {amount} of the variation in {words.y} in the median group."]
        return [*sentences, self._trust()]

    def _of_several(self, slopes: Sequence[SlopeSummary]) -> list[str]:
        """The predictors that are clear in most groups come first, and those clear in none share a clause."""
        words = self._words
        clear = sorted((s for s in slopes if s.positive + s.negative), key=lambda s: -s.positive - s.negative)
        clauses = [f"{self._directions(slope)} (median {self._median(slope)})" for slope in clear[:MOST_SLOPES_TOLD]]
        if others := [words.label(words.settings.x[slope.x_index]) for slope in clear[MOST_SLOPES_TOLD:]]:
            clauses.append(f"some groups also show a link with {listed(others, 3)}")
        if unclear := [words.label(words.settings.x[s.x_index]) for s in slopes if s not in clear]:
            clauses.append(f"no group shows a clear link between {words.y} and {listed(unclear, 4, 'or')}")
        return [f"with the other terms held fixed, {clauses[0]}", *clauses[1:]]

    def _directions(self, slope: SlopeSummary) -> str:
        words, total = self._words, self._source.fitted_count
        x, fixed = words.settings.x[slope.x_index], words.numbers.fixed
        most, fewest = max(slope.positive, slope.negative), min(slope.positive, slope.negative)
        if x == words.settings.time and 2 * (most + fewest) < total and (drift := self._drift(slope)):
            return drift
        everywhere = "both groups" if total == 2 else f"all {fixed(total)} groups"
        if not most:
            return f"{words.no_direction(x)} in {'either group' if total == 2 else f'any of the {fixed(total)} groups'}"
        if 2 * (most + fewest) < total:
            signs = {"positive": slope.positive, "negative": slope.negative}
            clear = listed(f"{sign} in {fixed(count)}" for sign, count in signs.items() if count)
            unclear = f"{fixed(total - most - fewest)} of {fixed(total)} groups"
            return f"{words.no_direction(x)} in {unclear}; the slope is clearly {clear}"
        where = everywhere if most == total else f"{fixed(most)} of {fixed(total)} groups"
        opposite = f", and the opposite in {fixed(fewest)}" if fewest else ""
        return f"{words.direction(x, slope.positive >= slope.negative)} in {where}{opposite}"

    def _drift(self, slope: SlopeSummary) -> str:
        """Where most series moved, but not steadily enough for a trend to be claimed."""
        words, total = self._words, self._source.fitted_count
        terms = self._source.slopes(slope.x_index)
        if 2 * terms.filter(pl.col("p_value") < 1 - words.settings.confidence).height < total:
            return ""
        rose, fell = int((terms["estimate"] > 0).sum()), int((terms["estimate"] < 0).sum())
        verb, count, clear = ("rose", rose, slope.positive) if rose >= fell else ("fell", fell, slope.negative)
        fixed = words.numbers.fixed
        steady = f"only\N{NO-BREAK SPACE}{fixed(clear)}" if clear else "none"
        where = f"in {fixed(count)} of {fixed(total)} groups"
        return f"over the period {words.y} {verb} {where}, but steadily enough to call it a trend in {steady}"

    def _median(self, slope: SlopeSummary) -> str:
        x = self._words.settings.x[slope.x_index]
        return f"{self._words.signed_slope(x, slope.median)} {self._words.step(x)}"

    def _trust(self) -> str:
        fitted, count = self._source.fitted, self._words.numbers.count
        unreliable, caution = (fitted.filter(verdict=name).height for name in ("unreliable", "caution"))
        if unreliable == fitted.height:
            return "None of the fits is reliable as it stands."
        if caution == fitted.height:
            return "Every fit needs caution."
        if unreliable:
            others = f", and {count(caution, 'more needs', 'more need')} caution" if caution else ""
            return f"The fit is unreliable in {count(unreliable, 'group')}{others}."
        return f"The fit needs caution in {count(caution, 'group')}." if caution else "Every fit is sound."
