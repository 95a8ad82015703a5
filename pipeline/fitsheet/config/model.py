"""The regression, its predictions and the rules that judge it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from fitsheet.config.section import OneOrMore, Section

MOST_PREDICTORS, MOST_LAGS, MOST_RESPONSES = 100, 60, 50
MOST_SCENARIOS = 20
Intervals = Literal["auto", "classical", "hc3", "hac"]
Season = Literal["quarter", "month", "week", "weekday", "hour"]
# In Python a flag's level may be given as True or False.
_Change = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, bool) else given)]


class ColumnSettings(Section):
    label: str | None = None
    """The name that the report shows."""
    unit: str | None = None
    """The unit, such as `$` or `sq ft`."""


class ModelSettings(Section):
    y: str | Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_RESPONSES)]
    """The column to explain. Several are each fitted on their own, and share one report."""
    x: OneOrMore[str] = Field(min_length=1, max_length=MOST_PREDICTORS)
    """The columns whose effect is the question: numbers, dates or categories."""
    controls: OneOrMore[str] = Field(default=(), max_length=MOST_PREDICTORS)
    """Columns to hold fixed."""
    categories: OneOrMore[str] = ()
    """The x and controls whose numbers are labels."""
    baseline: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """For a category, the level that the others are compared with. The default is the commonest."""
    by: OneOrMore[str] = ()
    """Fit one regression for each combination of these columns."""
    time: str | None = None
    """A date, a timestamp or a number that makes the data a time series. It may also be an x."""
    id: str | None = None
    """The column that names a row in the report."""
    weights: str | None = None
    """A column of weights, as in R's `lm`: a row of twice the weight has half the variance."""
    cluster: str | None = None
    """Rows that share this column's value are not independent. The intervals allow for that."""
    lags: dict[str, Annotated[int, Field(ge=1, le=MOST_LAGS)]] = {}  # noqa: RUF012
    """For an x or a control, how many earlier periods also count."""
    carryover: dict[str, Literal["auto"] | Annotated[float, Field(ge=0, lt=1)]] = {}  # noqa: RUF012
    """For an x or a control, the share of its stock that lasts into the next period, or `auto` to find it."""
    bend: dict[str, str] = {}  # noqa: RUF012
    """For an x or a control, the value at which its slope changes, or `auto` to find it."""
    intervention: str | None = None
    """A time. The rows before it are fitted, and the rest are compared with that baseline."""
    pool: bool = False
    """Let small groups borrow from the rest."""
    intercept: bool = True
    """False forces the line through the origin."""
    log: OneOrMore[str] = ()
    """Take the natural logarithm of these columns."""
    degree: int = Field(default=1, ge=1, le=6)
    """Fit a polynomial of this degree in the single x."""
    trend: bool = False
    """Add time as a term."""
    season: Season | None = None
    """Add a term for each part of the cycle, or smooth yearly waves for `week`."""
    form: Literal["auto"] | None = None
    """`auto` adopts the logs, curve, bend or terms of time that predict best, if any clearly do."""
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    """The level of every interval. One minus it is the false discovery rate of `significant`."""
    intervals: Intervals = "auto"
    """The interval that the report leads with. `auto` allows for unequal spread and autocorrelation."""

    @property
    def responses(self) -> tuple[str, ...]:
        return response_names(dict(self))

    @property
    def response(self) -> str:
        """The one y of a config from `Config.for_each_response`."""
        (name,) = self.responses
        return name

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a row or a point has beside y and the time. They are `x_0`, `x_1`, ... in our tables."""
        return input_names(dict(self))

    @field_validator("y")
    @classmethod
    def _a_list_of_one_is_one(cls, y: str | tuple[str, ...]) -> str | tuple[str, ...]:
        return y[0] if isinstance(y, tuple) and len(y) == 1 else y

    @model_validator(mode="after")
    def _terms_make_sense(self) -> Self:
        if problems := [*self._role_problems(), *self._term_problems()]:
            raise ValueError("\n".join(problems))
        return self

    def _role_problems(self) -> Iterator[str]:
        roles = [*self.responses, *self.x, *self.controls, *self.by]
        for name in dict.fromkeys(roles):
            if roles.count(name) > 1:
                yield f"{name!r} is used twice among y, x, controls and by; keep one"
        for key in ("weights", "cluster"):
            if getattr(self, key) in self.responses:
                yield f"`{key}` is also y; name another column"
        if self.cluster in self.by:
            yield "`cluster` is also under `by`, so each group would be one cluster; remove it from one"
        if self.weights and self.weights in (self.cluster, *self.categories):
            yield "`weights` must be a column of numbers, not one of labels"
        terms = (*self.x, *self.controls)
        for key in ("log", "categories", "baseline", "lags", "carryover", "bend"):
            choices = (*self.responses, *terms) if key == "log" else terms
            role = "y, an x or a control" if key == "log" else "an x or a control"
            for name in (name for name in getattr(self, key) if name not in choices):
                yield f"`{key}` names {name!r}, which is not {role}; choose from {', '.join(map(repr, choices))}"

    def _term_problems(self) -> Iterator[str]:
        needs_time = {key: getattr(self, key) for key in ("trend", "season", "lags", "carryover", "intervention")}
        for key, is_set in (needs_time | {"intervals: hac": self.intervals == "hac"}).items():
            if is_set and not self.time:
                yield f"`{key}` needs `time`; name the date column"
        for name in (*self.x, *self.controls):
            shapes = [key for key in ("categories", "lags", "carryover", "bend") if name in getattr(self, key)]
            if self.degree > 1 and name in self.x:
                shapes.append("degree")
            if len(shapes) > 1:
                yield f"`{shapes[0]}` and `{shapes[1]}` both shape {name!r}; keep one"
        if self.time in (*self.lags, *self.carryover):
            yield f"{self.time!r} is the time itself, so it has no lags or carry-over"
        for key in (key for key in ("categories", "baseline") if self.time in getattr(self, key)):
            yield (
                f"`{key}` names {self.time!r}, which as `time` is read as a number or a date. For an effect of each "
                "period, remove `time`, or copy the column under another name in `data.query` and list the copy"
            )
        if self.degree > 1 and len(self.x) > 1:
            yield "`degree` needs a single x; move the others to `controls`"
        if self.trend and self.time in (*self.x, *self.controls):
            role = "an x" if self.time in self.x else "a control"
            yield f"{self.time!r} is already {role}, so it is the trend; remove `trend`"
        if self.cluster and self.intervals != "auto":
            yield "`cluster` sets the intervals itself; remove `intervals`"


def response_names(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """`ModelSettings.responses`, also of the settings that a stored run records."""
    y = settings["y"]
    return (y,) if isinstance(y, str) else tuple(y)


def narrowed(settings: Mapping[str, Any], response: str) -> dict[str, Any]:
    """The settings that differ when one of several y is fitted alone."""
    others = set(response_names(settings)) - {response}
    return {"y": response, "log": tuple(name for name in settings["log"] if name not in others)}


def input_names(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """`ModelSettings.inputs`, also of the settings that a stored run records."""
    names = (*settings["x"], *settings.get("controls", ()), settings.get("weights"), settings.get("cluster"))
    return tuple(dict.fromkeys(filter(None, names)))


class Predict(Section):
    at: OneOrMore[dict[str, str]] = ()
    """Values of the x columns to predict at, for every group."""
    path: str | None = None
    """A file of planned values: the `by` columns and the x columns."""
    horizon: int = Field(default=0, ge=0, le=1000)
    """Forecast this many periods ahead. `model.time` must be the only x, with no `intervention`."""
    totals: bool = False
    """Sum the forecast or the plan, and show what each x contributes. Writing `false` gives means."""
    scenarios: dict[str, Annotated[dict[str, _Change], Field(min_length=1)]] = Field(
        default={}, max_length=MOST_SCENARIOS
    )
    """Named changes to the plan or else to the rows used, such as `{dearer: {price: +5%}}`."""
    absent: Literal["unknown", "zero"] = "unknown"
    """Whether the forecast takes a period without a row as `unknown` or as `zero`."""


class CheckSettings(Section):
    outlier_rule: Literal["robust", "bonferroni", "residual"] = "robust"
    """`robust` judges rows against a high-breakdown fit. `bonferroni` is R's `outlierTest`; `residual` is Minitab's."""
    false_alarm_rate: float = Field(default=0.04, gt=0, lt=1)
    """The share of clean groups in which the `robust` or `bonferroni` rule may flag a row."""
    residual_limit: PositiveFloat = 2
    """The standardised residual beyond which the `residual` rule flags a row."""
    influence_rule: Literal["slope", "cooks"] = "slope"
    """`slope` marks the rows and clusters that move a slope. `cooks` is the textbook rule."""
    slope_change: PositiveFloat = 0.1
    """The share by which rows must move a slope, besides one standard error, to be influential."""
    cooks_limit: PositiveFloat | None = None
    """The Cook's distance beyond which the `cooks` rule marks a row. The default is 4 / n."""
    significance: float = Field(default=0.005, gt=0, lt=1)
    """The p-value below which a check believes a departure. It is strict, since every group faces many checks."""
    pattern_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of the residual variance from which `linearity` and `seasonality` warn."""
    spread_ratio: float = Field(default=2, gt=1)
    """The ratio of the errors' sizes from which `equal_variance` warns."""
    skewness: PositiveFloat = 1
    """The skewness of the residuals from which `normality` warns."""
    autocorrelation: float = Field(default=0.3, gt=0, lt=1)
    """The correlation between successive errors from which `independence` warns."""
    shift_size: PositiveFloat = 1
    """The size of a lasting step, in typical errors, from which `level_shift` warns."""
    vif: float = Field(default=10, gt=1)
    """The variance inflation factor from which `collinearity` warns."""
    gap_size: PositiveFloat = 0.5
    """A prediction is in a `gap` if no row lies within this many standard deviations; small groups get more room."""
