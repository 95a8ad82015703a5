"""The regression, its predictions and the rules that judge it."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from fitsheet.config.section import OneOrMore, Section

MOST_PREDICTORS = 100
Intervals = Literal["auto", "classical", "hc3", "hac"]
Season = Literal["quarter", "month", "week", "weekday", "hour"]


class Column(Section):
    label: str | None = None
    """The name that the report shows."""
    unit: str | None = None
    """The unit, such as `$` or `sq ft`."""


class ModelSettings(Section):
    y: str
    """The column to explain."""
    x: OneOrMore[str] = Field(min_length=1, max_length=MOST_PREDICTORS)
    """The columns that explain it: numbers or dates."""
    by: OneOrMore[str] = ()
    """Fit one regression for each combination of these columns."""
    time: str | None = None
    """A date, a timestamp or a number that makes the data a time series. It may also be an x."""
    id: str | None = None
    """The column that names a row in the report."""
    intercept: bool = True
    """False forces the line through the origin."""
    log: OneOrMore[str] = ()
    """Take the natural logarithm of these columns."""
    degree: int = Field(default=1, ge=1, le=6)
    """Fit a polynomial of this degree in the single x."""
    trend: bool = False
    """Add time as a term."""
    season: Season | None = None
    """Add a term for each quarter, month, weekday or hour, or smooth yearly waves for `week`."""
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    """The level of every interval. One minus it is the false discovery rate of `significant`."""
    intervals: Intervals = "auto"
    """The interval that the report leads with. `auto` allows for unequal spread and autocorrelation."""

    @model_validator(mode="after")
    def _terms_make_sense(self) -> Self:
        needs_time = {"trend": self.trend, "season": self.season, "intervals: hac": self.intervals == "hac"}
        problems = [
            f"`{key}` needs `time`; name the date column" for key, on in needs_time.items() if on and not self.time
        ]
        roles = [self.y, *self.x, *self.by]
        problems += [
            f"{name!r} is used twice among y, x and by; keep one"
            for name in dict.fromkeys(roles)
            if roles.count(name) > 1
        ]
        problems += [
            f"`log` names {name!r}, which is not y or an x; choose from {', '.join(map(repr, (self.y, *self.x)))}"
            for name in self.log
            if name not in (self.y, *self.x)
        ]
        if self.degree > 1 and len(self.x) > 1:
            problems.append("`degree` needs a single x; make the powers in `data.query`")
        if self.trend and self.time in self.x:
            problems.append(f"{self.time!r} is already an x, so it is the trend; remove `trend`")
        if problems:
            raise ValueError("\n".join(problems))
        return self


class Predict(Section):
    at: OneOrMore[dict[str, str]] = ()
    """Values of the x columns to predict at, for every group."""
    path: str | None = None
    """A file of planned values: the `by` columns and the x columns."""
    horizon: int = Field(default=0, ge=0, le=1000)
    """Forecast this many periods ahead, where the terms are all made of time."""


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
    """The share of the residual variance that a curve or a season must explain for a warning."""
    spread_ratio: float = Field(default=2, gt=1)
    """How many times wider the errors must be at one end than at the other for a warning."""
    skewness: PositiveFloat = 1
    """The skewness of the residuals from which `normality` warns. Excess kurtosis warns from three times this."""
    autocorrelation: float = Field(default=0.3, gt=0, lt=1)
    """The correlation between successive errors from which `independence` warns."""
    shift_size: PositiveFloat = 1
    """The size of a lasting step, in typical errors, from which `level_shift` warns."""
    vif: float = Field(default=10, gt=1)
    """The variance inflation factor from which `collinearity` warns."""
    gap_size: PositiveFloat = 0.5
    """A prediction is in a `gap` if no row lies within this many standard deviations; small groups get more room."""
