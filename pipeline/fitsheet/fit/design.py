"""The model's terms, and their columns at any values of x and time."""

from dataclasses import dataclass
from math import comb
from typing import Literal

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.config.model import ModelSettings, Season
from fitsheet.stats.algebra import Flags, Floats, project
from fitsheet.stats.calendar import season_columns

_LEVEL_NAMES: dict[Season, list[str]] = {
    "quarter": [f"Q{number}" for number in range(1, 5)],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "week": [f"{wave}{number}" for number in range(1, 5) for wave in ("sin", "cos")],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}" for hour in range(24)],
}


@dataclass(frozen=True)
class Term:
    name: str
    kind: Literal["intercept", "predictor", "power", "trend", "season"]
    x_index: int | None = None


def model_terms(model: ModelSettings) -> list[Term]:
    """In design order. A group omits the seasons that it lacks, and its first season if there is an intercept."""
    terms = [Term("intercept", "intercept")] if model.intercept else []
    for index, x in enumerate(model.x):
        name = f"log({x})" if x in model.log else x
        # A column may itself be called "intercept" or "trend", and terms are a key.
        taken = (name == "intercept" and model.intercept) or (name == "trend" and model.trend)
        terms.append(Term(f"`{name}`" if taken else name, "predictor", index))
        terms += [Term(f"{name}^{power}", "power", index) for power in range(2, model.degree + 1)]
    if model.trend:
        terms.append(Term("trend", "trend"))
    if model.season:
        terms += [Term(f"{model.season}[{level}]", "season") for level in _LEVEL_NAMES[model.season]]
    return terms


def on_model_scale(x: Floats, model: ModelSettings) -> Floats:
    """(G, k, M) predictors with the configured logarithms taken."""
    logged = [index for index, name in enumerate(model.x) if name in model.log]
    if logged:
        x = x.copy()
        x[:, logged] = np.log(x[:, logged])
    return x


def in_y_units(values: Floats, model: ModelSettings) -> Floats:
    return np.exp(values) if model.y in model.log else values


def _shifted_columns(
    model: ModelSettings, x: Floats, time: Floats | None, x_origin: Floats, time_origin: Floats
) -> Floats:
    shifted = on_model_scale(x, model) - x_origin[:, :, None]
    columns = [np.ones_like(shifted[:, :1])] if model.intercept else []
    columns += [shifted, *(shifted**power for power in range(2, model.degree + 1))]
    if time is not None and model.trend:
        columns.append((time - time_origin[:, None])[:, None])
    if time is not None and model.season:
        columns.append(season_columns(time, model.season))
    return np.concatenate(columns, axis=1)


@dataclass(frozen=True)
class Design:
    """Columns are shifted to an origin inside the data and then centred, so an x near 1e15 keeps its digits."""

    model: ModelSettings
    terms: list[Term]
    x_origin: Floats
    time_origin: Floats
    means: Floats
    """(G, p), of the shifted columns; zero without an intercept."""
    present: Flags
    """(G, p): false for a season that the group lacks."""
    active: Flags
    """(G, p): the terms that are estimated."""

    def shifted(self, x: Floats, time: Floats | None) -> Floats:
        return _shifted_columns(self.model, x, time, self.x_origin, self.time_origin)

    def centred(self, x: Floats, time: Floats | None) -> Floats:
        return self.shifted(x, time) - self.means[:, :, None]

    def to_raw(self) -> Floats:
        """(G, p, p): turns coefficients of the centred columns into those of the user's own terms."""
        groups, p = self.means.shape
        transform = np.tile(np.eye(p), (groups, 1, 1))
        if not self.model.intercept:
            return transform
        transform[:, 0] -= self.means
        k, degree = len(self.model.x), self.model.degree
        if degree == 1:
            transform[:, 0, 1 : k + 1] -= self.x_origin
        else:
            for power in range(1, degree + 1):
                for lower in range(power):
                    transform[:, lower, power] += comb(power, lower) * (-self.x_origin[:, 0]) ** (power - lower)
        if self.model.trend:
            transform[:, 0, k * degree + 1] -= self.time_origin
        return transform


def build_design(batch: Batch) -> tuple[Design, Floats]:
    """The design and its centred columns (G, p, N), with zero padding."""
    model, groups = batch.study.config.model, len(batch)
    terms = model_terms(model)
    x_origin, time_origin = np.zeros(batch.x.shape[:2]), np.zeros(groups)
    if model.intercept:
        x_origin = on_model_scale(batch.x[:, :, :1], model)[:, :, 0]
        if model.degree > 1:  # Powers about the mean are far less collinear, and make the first one the slope there.
            x_origin = project(on_model_scale(batch.x, model), batch.weight) / batch.n[:, None]
        if batch.time is not None:
            time_origin = batch.time[:, 0]
    columns = _shifted_columns(model, batch.x, batch.time, x_origin, time_origin)
    means = project(columns, batch.weight) / batch.n[:, None]
    present = np.ones(means.shape, dtype=np.bool_)
    active = present.copy()
    if model.season and model.season != "week":
        first = sum(term.kind != "season" for term in terms)
        present[:, first:] = active[:, first:] = means[:, first:] > 0
        if model.intercept:
            active[np.arange(groups), first + present[:, first:].argmax(axis=1)] = False
    means[:, 0 if model.intercept else slice(None)] = 0
    columns -= means[:, :, None]
    columns *= batch.weight[:, None]
    return Design(model, terms, x_origin, time_origin, means, present, active), columns
