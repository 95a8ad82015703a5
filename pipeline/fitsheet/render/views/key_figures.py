"""The few figures beside a group's main chart, each with what it means."""

from dataclasses import dataclass

from fitsheet.render.group_data import Group
from fitsheet.render.phrases import Phrases, Record, naive_guess, sentence

_LONGEST_VALUE = 26  # Characters: about a line of the column beside the chart.
MOST_SLOPES_TOLD = 3


@dataclass(frozen=True)
class KeyFigure:
    value: str
    meaning: str

    @classmethod
    def of_slope(cls, slope: float, x: str, meaning: str, words: Phrases) -> "KeyFigure":
        """The step in x moves down to the small type if it would take a second line."""
        size, step = words.signed_slope(x, slope), words.step(x)
        if len(f"{size} {step}") <= _LONGEST_VALUE:
            return cls(f"{size} {step}", meaning)
        return cls(size, f"{step}. {meaning}")


def key_figures(group: Group, words: Phrases) -> list[KeyFigure]:
    facts, numbers = group.facts, words.numbers
    figures = [_slope(term, words) for term in slopes_of(group, words)]
    if words.settings.degree > 1:
        x = words.label(words.settings.x[0])
        figures.append(KeyFigure("A curve", f"The slope changes with {x}, so no one figure sums it up."))
    if facts["r_squared"] is not None:
        figures.append(KeyFigure(f"R² {share(facts['r_squared'], words)}", _explained(words)))
    if facts["sigma"] is not None:
        meaning = "How far rows tend to be off the fit."
        figures.append(KeyFigure(f"Typical error {words.error(facts['sigma'])}", meaning))
    if facts["backtest_error"] is not None:
        error, naive = (
            words.amount(words.settings.y, facts[key]) for key in ("backtest_error", "backtest_naive_error")
        )
        meaning = (
            f"Backtest of {numbers.count(facts['backtest_periods'], 'period')}, "
            f"{numbers.percent(facts['backtest_coverage'])} within the interval. "
            f"{naive_guess(facts['backtest_naive_method']).capitalize()} was off by {naive}."
        )
        figures.append(KeyFigure(f"Forecast error {error}", meaning))
    return figures


def slopes_of(group: Group, words: Phrases) -> list[Record]:
    """The few to put in words: where there are more, the clear ones first. A polynomial has none."""
    predictors = [t for t in group.coefficients if t["term_kind"] == "predictor" and t["estimate"] is not None]
    if len(predictors) > MOST_SLOPES_TOLD:
        predictors.sort(key=lambda term: not term["significant"])
    return predictors[:MOST_SLOPES_TOLD] if words.settings.degree == 1 else []


def share(value: float | None, words: Phrases) -> str:
    """A percentage that reads 100% only when it is."""
    decimals = next((places for places in range(5) if round(100 * (value or 0), places) < 100), 0)
    return words.numbers.percent(value, decimals)


def _explained(words: Phrases) -> str:
    remarks = [", on the log scale"] * (words.settings.y in words.settings.log) + [", about zero"] * (
        not words.settings.intercept
    )
    return f"Share of the variation accounted for{''.join(remarks)}."


def _slope(term: Record, words: Phrases) -> KeyFigure:
    model = words.settings
    x, low = model.x[term["x_index"]], term["reported_low"]
    interval = "" if low is None else f" The {words.level} interval is {words.slope_interval(x, term)}."
    if term["significant"]:
        claim = words.direction(x, term["estimate"] > 0) + ", other terms held fixed" * (len(model.x) > 1)
    else:
        claim = words.doubt(term)
    if words.is_elasticity(x):
        interval += f" The elasticity is {words.numbers.number(term['estimate'])}."
    return KeyFigure.of_slope(term["estimate"], x, sentence(claim) + interval, words)
