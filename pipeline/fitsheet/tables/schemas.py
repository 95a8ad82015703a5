"""Every table's grain, key and columns.

Inside fitsheet a group is its `group_id`, the predictors are `x_0`, `x_1`, ... in config order, and a date or
timestamp is a float of days since 1970. The user's names and types come back on export.
"""

from dataclasses import dataclass

import polars as pl

from fitsheet.model.regression import x_column as x_column

FLOAT, COUNT, TEXT, FLAG, ID = pl.Float64(), pl.Int64(), pl.String(), pl.Boolean(), pl.UInt32()
WORD = pl.Categorical(pl.Categories("words", "fitsheet", pl.UInt8))
"""One of a few words of ours, in one byte and not sixteen. It is exported as text."""


@dataclass(frozen=True)
class TableSchema:
    """`columns` maps a name to its type and meaning. Each table starts with `group_id`."""

    name: str
    grain: str
    key: tuple[str, ...]
    columns: dict[str, tuple[pl.DataType, str]]
    has_x: bool = False

    def schema(self, predictors: int = 0) -> pl.Schema:
        x = {x_column(index): FLOAT for index in range(predictors if self.has_x else 0)}
        return pl.Schema({"group_id": ID, **x, **{name: dtype for name, (dtype, _) in self.columns.items()}})

    def verify(self, frame: pl.DataFrame) -> None:
        """A key that repeats is a bug of ours. Hashes are far quicker to count than the keys themselves."""
        if frame.select(pl.struct("group_id", *self.key).hash().n_unique()).item() != frame.height:
            raise TypeError(f"{self.name} has more than one row for a {self.grain}")

    def conform(self, frame: pl.DataFrame, predictors: int = 0) -> pl.DataFrame:
        """The frame in this table's column order and types. Absent columns are null; unknown ones are a bug."""
        schema = self.schema(predictors)
        if unknown := set(frame.columns) - set(schema):
            raise TypeError(f"{self.name} has no columns {sorted(unknown)}")
        present = {column.name: column.cast(schema[column.name]) for column in frame}
        absent = [pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in present]
        if not present:
            return pl.DataFrame(schema=schema)
        return pl.DataFrame(list(present.values())).with_columns(absent)[schema.names()]


GROUPS = TableSchema(
    "groups",
    "group, fitted or not",
    (),
    {
        "status": (TEXT, "`fitted` or `skipped`."),
        "reason": (TEXT, "Why the group was skipped, or the main reason for its verdict."),
        "verdict": (TEXT, "`sound`, `caution` or `unreliable`."),
        "verdict_check": (TEXT, "The check behind the main reason."),
        "attention_rank": (COUNT, "1 for the fitted group that most needs attention."),
        "n": (COUNT, "Usable rows, less those set aside."),
        "rows_set_aside": (COUNT, "Further rows that lack their lags, or that follow the intervention."),
        "residual_df": (COUNT, "Rows less estimated coefficients."),
        "time_min": (FLOAT, "The first time."),
        "time_max": (FLOAT, "The last time."),
        "r_squared": (FLOAT, "R²; uncentred without an intercept."),
        "adj_r_squared": (FLOAT, "Adjusted R²."),
        "sigma": (FLOAT, "Residual standard deviation, on the model's scale."),
        "typical_error": (FLOAT, "The same for a row of mean weight."),
        "f_statistic": (FLOAT, "The overall F statistic."),
        "f_p_value": (FLOAT, "Its p-value."),
        "press": (FLOAT, "Sum of squared leave-one-out errors."),
        "durbin_watson": (FLOAT, "Durbin-Watson statistic, in time order or else file order."),
        "breusch_pagan_p": (FLOAT, "Koenker's studentised Breusch-Pagan test."),
        "reset_p": (FLOAT, "RESET with the second and third powers of the fitted values."),
        "shapiro_p": (FLOAT, "Shapiro-Wilk test of the residuals, for up to 5,000 rows."),
        "breusch_godfrey_p": (FLOAT, "Breusch-Godfrey test of order 1."),
        "y_mean": (FLOAT, "Mean of y in its own units."),
        "outlier_count": (COUNT, "Rows flagged as outliers."),
        "influential_count": (COUNT, "Rows flagged as influential."),
        "autocorrelation": (FLOAT, "Bias-corrected correlation of each residual with the one before."),
        "time_step": (TEXT, "The inferred frequency, such as `month`, `week` or `5 years`."),
        "missing_periods": (COUNT, "Periods with no usable row between the first and the last."),
        "repeated_periods": (COUNT, "Rows that share a period with an earlier row."),
        "stopped_reporting": (FLAG, "The series ends well before the latest time in the data."),
        "shift_time": (FLOAT, "The first period after a level shift."),
        "unfinished_time": (FLOAT, "The latest period, if it looks unfinished and the forecast leaves it out."),
        "backtest_periods": (COUNT, "The periods held out and predicted from earlier ones, over all origins."),
        "backtest_error": (FLOAT, "Mean absolute error over them, in y's units."),
        "backtest_naive_error": (FLOAT, "The same for the naive forecast."),
        "backtest_naive_method": (TEXT, "`naive` (the last value) or `seasonal naive` (the value a cycle earlier)."),
        "backtest_coverage": (FLOAT, "The share of them inside the forecast's interval, or the line's symmetric one."),
    },
)

HOLDS_ZERO = ("negligible", "unclear", "curved")
CLAIMS = ("clear", *HOLDS_ZERO, "uneven", "shared_trend", "chance", "borrowed", "unmeasured")

COEFFICIENTS = TableSchema(
    "coefficients",
    "group and term",
    ("term",),
    {
        "term": (
            TEXT,
            "Such as `intercept`, `x`, `log(x)`, `x^2`, `trend`, `month[Feb]`, `sex[Female]`, `lag(x, 1)`, "
            "`carryover(x)` or `bend(x)`, the change of slope. `total(x)` adds up all periods, and `above(x)` is the "
            "slope past a bend.",
        ),
        "term_kind": (
            TEXT,
            "`intercept`, `predictor`, `control`, `power`, `trend`, `season`, `level`, `lag`, `carryover`, `total`, "
            "`bend` or `above`.",
        ),
        "x_index": (COUNT, "For a term of an x, that x's place in `model.x`, from 0."),
        "estimate": (FLOAT, "The least-squares coefficient. For a date it is per day."),
        "std_error": (FLOAT, "Classical standard error."),
        "t_value": (FLOAT, "Classical t statistic."),
        "p_value": (FLOAT, "Classical two-sided p-value."),
        "ci_low": (FLOAT, "Classical confidence interval, lower end."),
        "ci_high": (FLOAT, "Classical confidence interval, upper end."),
        "std_error_hc3": (FLOAT, "HC3 standard error."),
        "std_error_hac": (FLOAT, "Newey-West standard error, for a time series."),
        "vif": (FLOAT, "Variance inflation factor, with two or more terms beside the intercept."),
        "parameter": (FLOAT, "A bend's place, in its column's units, or a carry-over's share."),
        "reported_estimate": (FLOAT, "The reported coefficient: `estimate`, unless it is refitted or pooled."),
        "joint_p_value": (FLOAT, "The test of all the levels of a category at once, or of all the powers of x."),
        "reported_std_error": (FLOAT, "The standard error behind the reported interval."),
        "df": (FLOAT, "Its degrees of freedom."),
        "reported_p_value": (FLOAT, "The p-value behind `q_value`."),
        "reported_low": (FLOAT, "The reported interval, lower end."),
        "reported_high": (FLOAT, "The reported interval, upper end."),
        "interval_method": (
            TEXT,
            "`classical`, `hc3`, `hac`, `ar1`, `ar1+hc3`, `cluster`, `prais-winsten` or `pooled`.",
        ),
        "borrowed": (FLOAT, "Under `pool`, the weight of the other groups in `reported_estimate`, from 0 to 1."),
        "own_std_error": (FLOAT, "Under `pool`, what `reported_std_error` would be without it."),
        "own_df": (FLOAT, "The same for `df`."),
        "q_value": (FLOAT, "Benjamini-Hochberg adjusted p-value for this term across groups."),
        "significant": (FLAG, "The report claims that the coefficient is not zero."),
        "claim": (
            TEXT,
            "`clear`, or why not: `negligible` (the interval holds only zero and small effects), `unclear` (it "
            "holds zero and large ones), `curved` (it holds zero, but the link bends), `uneven` (it moved with time, "
            "but unsteadily), `shared_trend`, `chance` (among so many groups), `borrowed` (from other groups) or "
            "`unmeasured`.",
        ),
        "estimate_without_influential": (FLOAT, "The coefficient without the influential rows, if there are any."),
        "interpretable": (FLAG, "False for an intercept whose zero point lies outside the data."),
        "x_min": (FLOAT, "For a predictor, its smallest value in its own units (days since 1970 for a date)."),
        "x_max": (FLOAT, "For a predictor, its largest value."),
    },
)

OBSERVATIONS = TableSchema(
    "observations",
    "usable input row",
    ("row",),
    {
        "row": (COUNT, "The data row of the input, from 1."),
        "row_label": (TEXT, "The value of `model.id`."),
        "time_value": (FLOAT, "The value of `model.time`."),
        "y_value": (FLOAT, "y in its own units."),
        "acknowledged": (TEXT, "The note that the config gives for a known outlier."),
    },
    has_x=True,
)

SHOWN = "shown"
ROWS = TableSchema(
    "rows",
    "usable row of a fitted group",
    ("row",),
    {
        **OBSERVATIONS.columns,
        "in_fit": (FLAG, "False for a row that lacks its lags, or that follows the intervention."),
        "fitted": (FLOAT, "The fitted value, on the model's scale."),
        "residual": (FLOAT, "Actual minus fitted, on the model's scale."),
        "leverage": (FLOAT, "The hat value."),
        "studentized_residual": (FLOAT, "Externally studentised residual."),
        "cooks_distance": (FLOAT, "Cook's distance."),
        "dffits": (FLOAT, "DFFITS."),
        "outlier": (FLAG, "Far from the pattern that the other rows follow."),
        "influential": (FLAG, "Drives the result, alone or with the other influential rows."),
        "y_expected": (
            FLOAT,
            "What the reported fit expects, in y's units. A flagged row's is from the other rows.",
        ),
        "outlier_score": (FLOAT, "For a flagged row, its distance from that in typical errors, with sign."),
        SHOWN: (pl.List(TEXT), "The cells of `report.show`. In an export, each has a column of its own name."),
    },
    has_x=True,
)

POINTS = TableSchema(
    "points",
    "group and point to predict at",
    ("point_number",),
    {
        "point_number": (COUNT, "Counts the points of a group, from 1."),
        "point_source": (TEXT, "`at`, `path` or `horizon`."),
        "time_value": (FLOAT, "The time predicted for, where there is one."),
    },
    has_x=True,
)

PREDICTIONS = TableSchema(
    "predictions",
    "group and point",
    ("point_number",),
    {
        **POINTS.columns,
        "fitted": (FLOAT, "The prediction in y's units; under a log of y, the median."),
        "ci_low": (FLOAT, "Classical confidence interval for the line, lower end."),
        "ci_high": (FLOAT, "Classical confidence interval for the line, upper end."),
        "pi_low": (FLOAT, "Classical prediction interval, lower end."),
        "pi_high": (FLOAT, "Classical prediction interval, upper end."),
        "reported_estimate": (FLOAT, "The reported prediction: the forecast, where there is one."),
        "reported_low": (FLOAT, "The reported prediction interval, lower end."),
        "reported_high": (FLOAT, "The reported prediction interval, upper end."),
        "is_forecast": (FLAG, "The reported values follow the series' recent errors, and not the line."),
        "leverage": (FLOAT, "The point's leverage."),
        "extrapolation": (TEXT, "`none`, `gap`, `hidden` or `outside`."),
        "distance_outside": (FLOAT, "How far outside the data, in the units of the column that is furthest out."),
        "impossible": (FLAG, "The line is where y never is, such as at negative sales."),
        "risk_message": (TEXT, "The extrapolation or impossibility in words."),
    },
    has_x=True,
)

EXTRAPOLATES = (pl.col("extrapolation") != "none") & (pl.col("point_source") != "horizon")
"""Of `PREDICTIONS`. A forecast lies beyond the data by its nature, which is no news."""

_END = pl.col("time_value").max().over("group_id")
ENDS_WITH_MOST = _END.eq(_END.mode().max())
"""Of `PREDICTIONS` for later periods: the group's forecast ends when most do."""

TOTALS = TableSchema(
    "totals",
    "group and sum, and one with null `by` columns for all groups",
    ("kind", "name"),
    {
        "kind": (
            TEXT,
            "`forecast` for the whole horizon, `year` for a calendar year's actuals and forecast, or `plan`. "
            "The others are differences: `intervention`, `scenario`, `scenario_part` for one of its changes alone, "
            "and `contribution` for one x. For a share or a rate, these have means of rows in place of sums.",
        ),
        "name": (TEXT, "`horizon`, the year, `plan`, the intervention's time, the scenario, or the x."),
        "time_min": (FLOAT, "The first period in the sum."),
        "time_max": (FLOAT, "The last."),
        "reported_estimate": (FLOAT, "The sum or the difference, in y's units. Null if the group's rows cannot tell."),
        "reported_low": (FLOAT, "Its interval, lower end."),
        "reported_high": (FLOAT, "Its interval, upper end."),
        "actual": (FLOAT, "The sum of the y that are known. In a year, an unfinished period counts as a usual one."),
        "base": (FLOAT, "The sum that a difference is from: the baseline, the plan or the rows used."),
        "previous": (FLOAT, "The same periods a year earlier, if the data or the forecast have them."),
        "growth": (FLOAT, "A difference's share of `base`, or a sum's rise on `previous` in the groups that have it."),
        "complete": (FLAG, "False for a year of which the data and the horizon cover only a part."),
        "input_sum": (FLOAT, "Where a difference comes from one amount alone, the summed difference in that amount."),
        "periods": (COUNT, "The periods in a plan or a difference."),
        "rows": (COUNT, "Its rows."),
        "rows_outside": (COUNT, "Those of them with a value outside the range that the fit has seen."),
        "rows_left_out": (COUNT, "Rows of a level or a season that the fit has not seen."),
        "unfinished_time": (
            FLOAT,
            "A last period that looks unfinished. An intervention counts it only if it has no other.",
        ),
    },
)
IS_OF_FORECAST = pl.col("kind").is_in(["forecast", "year"])
"""Of `TOTALS`."""

TRACES = TableSchema(
    "traces",
    "plan or difference in `TOTALS`",
    ("kind", "name"),
    {
        "kind": TOTALS.columns["kind"],
        "name": TOTALS.columns["name"],
        "shocks": (pl.List(FLOAT), "The part of its error that groups share, as a vector of length one at most."),
        **{
            name: (
                pl.List(FLOAT),
                "For an intervention, the same column of `TOTALS` up to moments that all share. The difference and its "
                "interval are not yet `within_bounds`.",
            )
            for name in (
                *("time_max", "periods", "rows", "actual", "base"),
                *("reported_estimate", "reported_low", "reported_high"),
            )
        },
    },
)

COURSES = TableSchema(
    "courses",
    "group with a forecast to sum",
    (),
    {
        "cycles": (pl.Array(pl.Float64, 2), "The periods in its seasonal cycles, or zero."),
        "steady": (pl.List(pl.Float64), "Its latest values, without gaps or spikes."),
    },
)

FINDINGS = TableSchema(
    "findings",
    "group and check",
    ("check",),
    {
        "check": (WORD, "The check's name."),
        "level": (WORD, "`pass`, `note`, `warning` or `skipped`."),
        "bearing": (
            WORD,
            "A warning `counts` against the verdict, is `allowed_for` by intervals, or is `harmless`.",
        ),
        "message": (TEXT, "What was seen and whether it matters. Null for a pass."),
        "advice": (TEXT, "What to do."),
        "measured": (FLOAT, "The size of the departure, as the Methods page defines it."),
        "threshold": (FLOAT, "The size from which it matters."),
    },
)

CHANGES = TableSchema(
    "changes",
    "change since the previous run",
    (),
    {
        "kind": (TEXT, "The kind of change."),
        "message": (TEXT, "The change in words."),
    },
)

CURVES = TableSchema(
    "curves",
    "group, predictor and grid point; the other terms are held at their means, and values are in y's units",
    ("x_index", "x_value"),
    {
        "x_index": (COUNT, "The predictor that varies."),
        "x_value": (FLOAT, "Its value, ascending, over the data and the predictions."),
        "fitted": (FLOAT, "The line."),
        "fitted_plain": (FLOAT, "The line of the plain fit, where `fitted` is pooled or that of a refit."),
        "band_low": (FLOAT, "The reported confidence band, lower edge."),
        "band_high": (FLOAT, "The reported confidence band, upper edge."),
        "reported_low": (FLOAT, "The reported prediction band, lower edge."),
        "reported_high": (FLOAT, "The reported prediction band, upper edge."),
        "fitted_without_influential": (FLOAT, "The line without the influential rows, if there are any."),
    },
)
