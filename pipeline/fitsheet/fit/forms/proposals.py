"""The forms that are worth a trial, and the study that each would give."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import ValidationError

from fitsheet.config.conflicts import pooling_conflicts
from fitsheet.config.form import Edit, Form
from fitsheet.config.model import Season
from fitsheet.fit import attempts, calendar_of
from fitsheet.fit.forms.reforming import reformed
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling.prior import model_obstacle
from fitsheet.fit.trial import Trial
from fitsheet.model import Model, Variable
from fitsheet.model.terms.bend import Bend
from fitsheet.model.terms.polynomial import Polynomial
from fitsheet.stats.algebra import dot, remainder
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import Dataset

_MOST_RESHAPED = 4  # Of the x and the controls. Each costs a few fits in every step of the search.
_QUARTILES, _OCTILES = (0.25, 0.5, 0.75), (0.125, 0.375, 0.625, 0.875)
_PLACE_STEPS = 20  # A bend's place is rounded, to no coarser than this part of the middle half of its x.
_LEAST_ON_A_SIDE, _MOST_LOPSIDED = 0.07, 0.1  # Of a group's rows; and of the groups, those that may fall short.
_FEWEST_ON_A_SIDE = 8  # In all the groups. Fewer may be a handful of odd cases.
_LEAST_RATIO_TO_LOG = 1.05  # Over so narrow a range, as of calendar years, a logarithm is a straight line.
_SPARE_ROWS = 3  # A lag, or a gap before it, costs a row.
_SHARES_CARRIED = (0.4, 0.7)
_CARRIES_OVER = 0.3  # The correlation of successive errors from which an x may be acting late.


class Candidates:
    def __init__(self, trial: Trial, dataset: Dataset, rows: pl.LazyFrame) -> None:
        """`rows` are all the usable ones."""
        self._trial, self._dataset, self._rows = trial, dataset, rows
        self._study, self._model = trial.study, trial.study.model
        # Any other term has a shape of the user's own choosing.
        lines = (term.variable for term in self._model.terms if isinstance(term, Polynomial))
        self._amounts = [variable for variable in lines if variable.is_amount]

    def model_of(self, form: Form) -> Model | None:
        """None if a config with this form would be refused, or would lose rows."""
        if not all(map(self._is_possible, form.edits)):
            return None
        try:
            study = reformed(self._study, self._study.config.model, form)
        except ValidationError:
            return None
        settings = study.config.model
        is_refused = settings.pool and (any(pooling_conflicts(settings)) or model_obstacle(study.model))
        return None if is_refused else study.model

    def keeps_every_group(self, form: Form) -> bool:
        """Under `form: auto`, no group that has a line may lose it: not a small one, nor one outside the sample."""
        model, config = self.model_of(form), self._study.config
        may_be_adopted = config.model.form == "auto" or len(config.all_responses) > 1
        if model is None or not (may_be_adopted and form.added_terms):
            return model is not None
        doubtful = self._rows.group_by("group_id").agg(in_doubt=_may_be_lost(model)).filter("in_doubt")
        ids = doubtful.collect(engine="streaming")["group_id"].to_list()
        samples = self._trial.rows, self._rows.filter(among(ids)).collect()
        return all(_fitted_groups(rows, self._model) <= _fitted_groups(rows, model) for rows in samples)

    @cached_property
    def all_logs(self) -> Form:
        variables = filter(self._may_be_logged, (self._model.response, *self._amounts))
        return Form().plus(*(Edit("log", variable.name) for variable in variables))

    def after(self, form: Form) -> Iterator[Form]:
        """The forms that are one step from this one."""
        logs = [Edit("log", x.name) for x in self._reshaped if self._may_be_logged(x)]
        log_y, every_log = Edit("log", self._model.response.name), self.all_logs.edits
        steps = [[log_y], [*every_log], [*(every_log - {log_y})], *([edit] for edit in logs)]
        steps.append([Edit("degree", value=self._model.degree + 1)])
        for x in self._reshaped:
            is_bent = form.sets("bend", column=x.name)
            steps += [[Edit("bend", x.name, place)] for place in self._places(x, _OCTILES if is_bent else _QUARTILES)]
        return (form.plus(*step) for step in (*steps, *self._steps_in_time))

    def _is_possible(self, edit: Edit) -> bool:
        model = self._model
        if edit.key == "degree":
            return edit.value > model.degree and not model.x[0].is_category
        if edit.key == "season":
            return model.time is not None and model.time.is_date and not model.season
        if edit.key == "trend":
            return not model.follows_time
        variable = next((one for one in (model.response, *self._amounts) if one.name == edit.name), None)
        if variable is None:
            return False
        if edit.key == "bend":
            return variable.low < float(edit.value) < variable.high
        return edit.key != "log" or self._may_be_logged(variable)

    def _may_be_logged(self, variable: Variable) -> bool:
        """A log would move a forced origin, and must leave every row, point and scenario with a value."""
        if variable.high < _LEAST_RATIO_TO_LOG * variable.low:
            return False
        if variable.is_logged or not (variable.is_amount and variable.has_true_zero and self._model.has_intercept):
            return False
        planned = self._dataset.points.get_column(variable.column, default=pl.Series(dtype=pl.Float64))
        lowest = np.nanmin(planned.to_numpy(), initial=variable.low, keepdims=True)
        changes = (one for scenario in self._study.scenarios for one in scenario.changes if one.name == variable.name)
        return all(value.item() > 0 for value in (lowest, *(change.applied(lowest) for change in changes)))

    @cached_property
    def _reshaped(self) -> list[Variable]:
        """The amounts whose square would explain most, where there are too many to try."""
        if len(self._amounts) <= _MOST_RESHAPED:
            return self._amounts
        gains = {x: sum(_gain_of_square(fit, x) for fit in self._trial.fits) for x in self._amounts}
        return sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_RESHAPED]

    def _places(self, x: Variable, shares: tuple[float, ...]) -> list[str]:
        """As a user would type them."""
        values = np.concatenate([fit.batch.values[x.column][fit.batch.real] for fit in self._trial.fits])
        low, high, *places = np.quantile(values, [0.25, 0.75, *shares]).tolist()
        if not 0 < high - low < np.inf:
            return []
        decimals = -int(np.floor(np.log10((high - low) / _PLACE_STEPS)))
        rounded = (round(place, decimals) for place in places)
        return [np.format_float_positional(place, trim="-") for place in rounded if self._is_straddled(x, place)]

    def _is_straddled(self, x: Variable, place: float) -> bool:
        """A slope from a few rows on one side of a bend may run anywhere."""
        thinner, rows = [], np.zeros(2)
        for batch in (fit.batch for fit in self._trial.fits):
            sides = [dot(np.sign(batch.values[x.column] - place) == side, batch.mask) for side in (-1, 1)]
            thinner.append(np.min(sides, axis=0) / batch.n)
            rows += np.sum(sides, axis=1)
        lopsided = np.mean(np.concatenate(thinner) < _LEAST_ON_A_SIDE)
        return bool(lopsided <= _MOST_LOPSIDED and rows.min() >= _FEWEST_ON_A_SIDE)

    @cached_property
    def _steps_in_time(self) -> list[list[Edit]]:
        if not self._model.time:
            return []
        trend = Edit("trend", value=True)
        steps = [[trend]]
        for season in self._seasons():
            steps += [[Edit("season", value=season)], [Edit("season", value=season), trend]]
        if _serial_correlation(self._trial.fits) >= _CARRIES_OVER:
            for x in (x for x in self._reshaped if x in self._model.x):
                steps.append([Edit("lags", x.name, 1)])
                steps += [[Edit("carryover", x.name, share)] for share in _SHARES_CARRIED]
        return steps

    def _seasons(self) -> list[Season]:
        """Those that the dates of some group can show."""
        calendars = filter(None, (calendar_of(fit, self._study) for fit in self._trial.fits))
        shown = (season for calendar in calendars for season, groups in calendar.cycles().items() if groups.any())
        return list(dict.fromkeys(shown))


def _may_be_lost(model: Model) -> pl.Expr:
    """Of a group: it has few rows, few values of x, all of them on one side of a bend, or no order in time."""
    time, rows = pl.col("time_value"), pl.len()
    if model.intervention is not None:
        rows = (time < model.intervention).sum()
    levels = pl.sum_horizontal(0, *(pl.col(control.column).n_unique() for control in model.absorbed))
    doubts = [rows <= len(model.coefficients) + levels + _SPARE_ROWS]
    for term in model.terms:
        x = pl.col(term.variable.column)
        if model.intervention is not None:
            x = x.filter(time < model.intervention)
        if isinstance(term, Bend) and term.parameter is not None:
            doubts.append((x.min() >= term.parameter) | (x.max() <= term.parameter))
        if isinstance(term, Polynomial) and term.degree > 1:
            doubts.append(x.n_unique() <= term.degree)
    if model.has_memory:
        doubts.append(time.n_unique() < pl.len())
    return pl.any_horizontal(doubts)


def _fitted_groups(rows: pl.DataFrame, model: Model) -> set[int]:
    return {group for fit in attempts(rows, model) for group in fit.batch.group_ids[fit.usable].tolist()}


def _gain_of_square(fit: LeastSquares, x: Variable) -> float:
    """The shares of their scatter that it explains, summed over the groups."""
    solution, values = fit.solution, x.on_scale(fit.batch.values[x.column])
    square = solution.trial_columns(((values - values[:, :1]) ** 2)[:, None])[:, 0]
    new, _ = remainder(solution.basis, square)
    shares = dot(new, solution.residual) ** 2 / (dot(new, new) * solution.rss)
    return float(shares[np.isfinite(shares)].sum())


def _serial_correlation(fits: tuple[LeastSquares, ...]) -> float:
    """Of the typical group's successive errors."""
    solutions = [fit.solution for fit in fits]
    each = [dot(one.residual[:, 1:], one.residual[:, :-1]) / one.rss for one in solutions]
    return float(np.median(np.nan_to_num(np.concatenate(each))))
