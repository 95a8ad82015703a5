"""The few figures beside a group's main chart, each with what it means."""

from dataclasses import dataclass

from fitsheet.render.groups import Group
from fitsheet.render.phrases import Phrases, Record, sentence
from fitsheet.render.text import line_count
from fitsheet.render.theme import SIDE_WIDTH

_VALUE_SIZE, _VALUE_LINE, _TEXT_SIZE, _TEXT_LINE, _GAP = 17, 20, 11, 14, 15
_MOST_SLOPES = 3


@dataclass(frozen=True)
class KeyFigure:
    value: str
    meaning: str

    @property
    def height(self) -> float:
        lines = line_count(self.value, _VALUE_SIZE, SIDE_WIDTH), line_count(self.meaning, _TEXT_SIZE, SIDE_WIDTH)
        return lines[0] * _VALUE_LINE + lines[1] * _TEXT_LINE + _GAP


def key_figures(group: Group, words: Phrases) -> list[KeyFigure]:
    facts, numbers = group.facts, words.numbers
    figures = [_slope(term, words) for term in slopes_of(group, words)[:_MOST_SLOPES]]
    if words.model.degree > 1:
        x = words.label(words.model.x[0])
        figures.append(KeyFigure("A curve", f"The slope changes with {x}, so no one figure sums it up."))
    if facts["r_squared"] is not None:
        figures.append(KeyFigure(f"R² {share(facts['r_squared'], words)}", f"The fit accounts for that {_of(words)}."))
    if facts["sigma"] is not None:
        meaning = "The typical error: how far a row lies from the fit (residual standard deviation)."
        figures.append(KeyFigure(f"±{words.error(facts['sigma'])}", meaning))
    if facts["backtest_error"] is not None:
        error, naive = (words.amount(words.model.y, facts[key]) for key in ("backtest_error", "backtest_naive_error"))
        meaning = (
            f"The average miss in a backtest on the last {numbers.count(facts['backtest_periods'], 'period')}; a "
            f"{facts['backtest_naive_method']} forecast missed by {naive}. The interval held "
            f"{numbers.percent(facts['backtest_coverage'])} of the time."
        )
        figures.append(KeyFigure(error, meaning))
    return figures


def slopes_of(group: Group, words: Phrases) -> list[Record]:
    """A polynomial has none."""
    predictors = [t for t in group.coefficients if t["term_kind"] == "predictor" and t["estimate"] is not None]
    return predictors if words.model.degree == 1 else []


def share(value: float, words: Phrases) -> str:
    """A percentage that reads 100% only when it is."""
    decimals = next((places for places in range(5) if round(100 * value, places) < 100), 0)
    return words.numbers.percent(value, decimals)


def _of(words: Phrases) -> str:
    y = f"log {words.y}" if words.model.y in words.model.log else words.y
    return f"share of the variation in {y}" + ("" if words.model.intercept else ", measured from zero")


def _slope(term: Record, words: Phrases) -> KeyFigure:
    model = words.model
    x, low, high = model.x[term["x_index"]], term["reported_low"], term["reported_high"]
    value = f"{words.signed_slope(x, term['estimate'])} {words.step(x)}"
    interval = "" if low is None else f" The {words.level} interval is {words.slope_interval(x, term)}."
    if term["significant"]:
        claim = words.direction(x, term["estimate"] > 0) + (", other terms held fixed" * (len(model.x) > 1))
    elif low is None:
        claim = "these rows cannot say how sure the slope is"
    elif low > 0 or high < 0:
        claim = "among so many groups, chance could give a slope like this"
    else:
        claim = words.no_direction(x)
    if x in model.log and model.y in model.log:
        interval += f" The elasticity is {words.numbers.number(term['estimate'])}."
    return KeyFigure(value, sentence(claim) + interval)
