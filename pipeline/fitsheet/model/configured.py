"""Makes the model that a config asks for, from what the data say of its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fitsheet.config import Config
from fitsheet.config.model import ColumnSettings, ModelSettings
from fitsheet.model.regression import Model, x_column
from fitsheet.model.term import ShapedTerm, Slope, Term
from fitsheet.model.terms.bend import Bend
from fitsheet.model.terms.carryover import Carryover
from fitsheet.model.terms.category import Category
from fitsheet.model.terms.lags import Lags
from fitsheet.model.terms.polynomial import Polynomial
from fitsheet.model.terms.searched import Opening, Searched
from fitsheet.model.terms.season import Seasonal
from fitsheet.model.variable import ColumnKind, Levels, Variable

MOST_LEVELS_LISTED = 30
"""A control with more levels is absorbed: it is held fixed as well, but its levels get no coefficients."""


@dataclass(frozen=True)
class Landmarks:
    """Values that the config types, read as the data are: in each column's own units, or in days."""

    bends: Mapping[str, float] = field(default_factory=dict)
    intervention: float | None = None


def configured_model(
    config: Config,
    kinds: Mapping[str, ColumnKind],
    ranges: Mapping[str, tuple[float, float]],
    levels: Mapping[str, Levels],
    marks: Landmarks,
    percentages: frozenset[str],
    switches: frozenset[str],
) -> Model:
    """The mappings go by the config's name for each column."""
    settings = config.model

    def variable(name: str, column: str) -> Variable:
        described = config.columns.get(name, ColumnSettings())
        unit = described.unit or ("%" if name in percentages else "")
        plain = Variable(name, column, described.label or name, unit, kinds[name], *ranges[name])
        return replace(plain, is_logged=name in settings.log, is_time=name == settings.time, is_switch=name in switches)

    def input_variable(name: str, column: str) -> Variable:
        if name not in levels:
            return variable(name, column)
        label = config.columns.get(name, ColumnSettings()).label or name
        return Variable(name, column, label, "", "category", 0, len(levels[name].names), levels=levels[name])

    response = variable(settings.response, "y_value")
    time = replace(variable(settings.time, "time_value"), is_logged=False) if settings.time else None
    inputs = {name: input_variable(name, x_column(index)) for index, name in enumerate(settings.inputs)}
    questions = [_term(inputs[name], "predictor", response, settings, marks) for name in settings.x]

    controls = [inputs[name] for name in settings.controls]
    absorbed = [control for control in controls if len(control.levels.names) > MOST_LEVELS_LISTED]
    adjustments = [_term(one, "control", response, settings, marks) for one in controls if one not in absorbed]
    if time and settings.trend:
        adjustments.append(Polynomial(Slope("trend", "trend", time, response)))
    adjustments.sort(key=lambda term: not term.is_smooth)
    if time and settings.season:
        adjustments.append(Seasonal(time, settings.season))
    shaped = [term for term in questions + adjustments if isinstance(term, ShapedTerm)]
    adjustments += [Searched(term) for term in shaped if term.is_searched]
    adjustments += [Opening(term) for term in shaped if isinstance(term, Carryover)]

    asked = config.predict
    return Model(
        response=response,
        inputs=tuple(inputs.values()),
        questions=tuple(questions),
        adjustments=tuple(adjustments),
        absorbed=tuple(absorbed),
        time=time,
        weights=inputs.get(settings.weights or ""),
        cluster=inputs.get(settings.cluster or ""),
        intervention=marks.intervention,
        has_intercept=settings.intercept,
        confidence=settings.confidence,
        intervals=settings.intervals,
        predicts=bool(asked.at or asked.path or asked.horizon) or marks.intervention is not None,
        looks_ahead=config.looks_ahead,
    )


def _term(x: Variable, kind: str, response: Variable, settings: ModelSettings, marks: Landmarks) -> Term:
    if x.is_category:
        return Category(_term_name(x, settings), x, response)
    slope = Slope(_term_name(x, settings), kind, x, response)
    if x.name in settings.lags:
        return Lags(slope, settings.lags[x.name])
    if (share := settings.carryover.get(x.name)) is not None:
        return Carryover(slope, None if share == "auto" else share)
    if x.name in settings.bend:
        return Bend(slope, marks.bends.get(x.name))
    return Polynomial(slope, settings.degree if kind == "predictor" else 1)


def _term_name(x: Variable, settings: ModelSettings) -> str:
    """Quoted where one of our own terms has it, since terms are a key of the coefficients table."""
    if x.is_logged:
        return f"log({x.name})"
    if x.is_category:
        is_taken = x.name == settings.season
    else:
        is_taken = (x.name == "intercept" and settings.intercept) or (x.name == "trend" and settings.trend)
    return f"`{x.name}`" if is_taken else x.name
