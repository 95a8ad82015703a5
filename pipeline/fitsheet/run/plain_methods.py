"""The methods as a report's reader needs them. The manual has the rules, thresholds and sources."""

from fitsheet.fit.whitening import may_refit
from fitsheet.model.terms.bend import Bend
from fitsheet.tables.dataset import Study

_FIT = (
    "Each group gets the line that lies closest to its rows: ordinary least squares, with the same results as R's "
    "`lm`. Rows that are flagged stay in the fit."
)
_CONTROLS = (
    "The effect is measured among rows that are alike in what is held fixed. A category's levels are each compared "
    "with one of them, the baseline."
)
_WEIGHTS = "A row of twice the weight counts twice as much, and is expected to lie closer to the line."
_CLUSTERS = (
    "Rows of one cluster tend to miss in the same direction, so they tell less than as many separate rows would. The "
    "intervals allow for that, and are wide if the clusters are few."
)
_LASTING = (
    "What happens in one period may go on acting in the next. The total effect adds up all those periods. Rows whose "
    "earlier periods are needed but missing are set aside."
)
_BEND = "Two straight lines meet at the bend. If its place was searched for, the intervals allow for that."
_POOLING = (
    "Each group's line is drawn towards that of all groups, the more so the less its own rows can tell. Only its own "
    "rows can make a group's slope clear."
)
_WANDERING = (
    "Two series that drift can look linked by accident. Where a period's error carries over strongly into the next, "
    "the slope therefore comes from a second fit, to what is new in each period."
)
_SLOPE_INTERVALS = {
    "auto": "A slope's interval is widened where the errors are uneven in size or carry over between periods.",
    "classical": "A slope's interval assumes that the errors are independent and alike in size.",
    "hc3": "A slope's interval allows for errors of uneven size (HC3).",
    "hac": "A slope's interval allows for errors that carry over (Newey–West). In a short series it may be too narrow.",
}
_NEW_ROWS = (
    "A prediction's interval follows the errors that the fit makes on rows that it has not seen, so it may be "
    "lopsided. It stops at zero if the outcome is never negative. With few rows it assumes a bell curve."
)
_CLAIMS = (
    "Among many groups, some would show a slope by chance alone. A slope is called clear only after allowing for that, "
    "so a group's own interval may exclude zero while nothing is claimed. The common slope is an average of the "
    "groups' slopes, in which the surer ones count for more."
)
_ADVICE = (
    "Other forms of the model, such as logs or a curve, are tried on rows that they were not fitted to. One is advised "
    "only if it predicts those clearly better."
)
_VERDICTS = (
    "A check warns when a fault is both sizeable and unlikely to be chance. That calls for caution only if it could "
    "change a slope or a prediction that this report gives, and makes a fit unreliable if it could overturn one. A "
    "verdict that is close to the line stays as it was in the last run."
)
_FLAGS = (
    "A row is an outlier if it lies further from the pattern of the others than their own scatter explains. The larger "
    "the group, the further it must lie, so clean data seldom get a flag. A row is influential if the slope is clearly "
    "different without it."
)
_FORECASTS = (
    "A forecast starts from the series' trend and seasons, and corrects them by each period's miss, so that recent "
    "periods count most (exponential smoothing). It is tried on earlier periods, beside last year's value. It cannot "
    "foresee what has not happened before."
)
_TOTALS = (
    "Errors partly cancel in a sum, and partly run together across periods and groups. A total's interval allows for "
    "both, so it is not the sum of its parts' intervals."
)
_INTERVENTION = (
    "The rows before the date give a baseline: what was to be expected had nothing changed. The difference is what "
    "happened since, less that baseline. Anything else that changed at the same time is part of it."
)
_SCENARIOS = (
    "A scenario applies the reported slopes to the change. It holds only if the links in the data are causes, and if "
    "they go on as they have."
)
_MANUAL = "The Methods page of the fitsheet manual gives the main rules, with their thresholds and sources."


def plain_methods(study: Study) -> tuple[tuple[str, str], ...]:
    """A title and a paragraph for each method that this study uses."""
    model, config = study.model, study.config
    has_levels = any(x.is_category for x in model.x)
    paragraphs = (
        ("The fit", _FIT, True),
        ("Like with like", _CONTROLS, model.controls or has_levels),
        ("Weights", _WEIGHTS, model.weights),
        ("Clusters", _CLUSTERS, model.cluster),
        ("Effects that last", _LASTING, model.has_memory),
        ("Bends", _BEND, any(isinstance(term, Bend) for term in model.terms)),
        ("Pooling", _POOLING, config.model.pool),
        ("Wandering series", _WANDERING, may_refit(model)),
        ("Intervals", f"{_SLOPE_INTERVALS[model.intervals]} {_NEW_ROWS}", True),
        ("Many groups", _CLAIMS, study.by),
        ("Flagged rows", _FLAGS, config.checks.outlier_rule == "robust" and config.checks.influence_rule == "slope"),
        ("Verdicts", _VERDICTS, True),
        ("Advice", _ADVICE, not model.is_forecast),
        ("Forecasts", _FORECASTS, model.looks_ahead),
        ("Totals", _TOTALS, config.predict.totals),
        ("Before and after", _INTERVENTION, model.intervention is not None),
        ("Scenarios", _SCENARIOS, study.scenarios),
        ("In full", _MANUAL, True),
    )
    return tuple((title, text) for title, text, is_used in paragraphs if is_used)
