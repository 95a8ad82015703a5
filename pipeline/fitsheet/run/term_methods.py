"""The methods behind the model's optional settings, in words."""

from collections.abc import Iterator

from fitsheet.config.model import ModelSettings
from fitsheet.fit.whitening import STRONG_CARRYOVER
from fitsheet.model.configured import MOST_LEVELS_LISTED
from fitsheet.model.terms.carryover import LARGEST_SHARE

_CONTROLS = (
    "A category has a coefficient for each level but its baseline, and one test as a whole. A control of more than "
    f"{MOST_LEVELS_LISTED} levels is absorbed: each level's mean is taken out, which gives the same slopes and errors "
    "(Frisch and Waugh, 1933). A prediction for a level that the group lacks is an extrapolation."
)
_WEIGHTS = (
    "As in R's `lm`, a row of twice the weight has half the variance. The checks judge the weighted residuals. Rows of "
    "weight zero are left out. A prediction that names no weight is for a row of the group's mean weight."
)
_CLUSTER = (
    "The slopes' intervals come from leaving out one cluster at a time (MacKinnon, Nielsen and Webb, 2023), and are "
    "never narrower than the classical ones. They have one degree of freedom less than there are clusters, or fewer "
    "where a few clusters hold most of the evidence."
)
_LAGS = (
    "Each earlier period has a coefficient of its own, and the total effect is their sum. A row that lacks one of its "
    "earlier periods is set aside."
)
_CARRYOVER = (
    "Each period's value adds to a stock, of which a share lasts into the next period (Broadbent, 1979). The stock "
    "opens at nothing, unless the first rows plainly show one from before the data. A missing period adds the mean. "
    "The total effect is the stock's slope divided by one minus the share. `auto` takes the share up to "
    f"{LARGEST_SHARE:g} that fits best, and the intervals allow for that search, as in R's `nls`."
)
_BEND = (
    "Two straight lines meet at the bend. `auto` takes the place that fits best with a tenth of the rows or more on "
    "each side, and the intervals allow for that search (Muggeo, 2003)."
)
_POOL = (
    "Each group's coefficients are drawn towards those of all groups, the more so the less its rows can tell: a mixed "
    "model with random intercepts and slopes (Laird and Ware, 1982), by restricted likelihood. A group's level may go "
    "with its mean x, its error variance is partly its own, and one that is plainly unlike the rest borrows less. The "
    "intervals allow for the doubt about how far groups differ and, in series, for errors that carry over and for "
    "shocks that the groups share. Only a group's own rows can make its slope clear, and the common slope and the test "
    "of whether slopes differ use the groups' own slopes."
)
_REFIT = (
    f"Where successive errors have a correlation of {STRONG_CARRYOVER:g} or more, the reported slopes come from a "
    "second fit, to what is new in each period (Prais and Winsten, 1954). It takes the correlation one standard error "
    "above its estimate, and half the degrees of freedom, so that two unrelated series are seldom linked. A share is "
    "searched for in the same way. There is no refit for time alone, repeated periods, a bend in x, a cluster or an "
    "absorbed control."
)


def term_methods(model: ModelSettings | None) -> Iterator[tuple[str, str]]:
    """Those that these settings use; with None, all."""
    paragraphs = (
        ("Categories and controls", _CONTROLS, model is None or model.controls or model.categories),
        ("Weights", _WEIGHTS, model is None or model.weights),
        ("Clusters", _CLUSTER, model is None or model.cluster),
        ("Lags", _LAGS, model is None or model.lags),
        ("Carry-over", _CARRYOVER, model is None or model.carryover),
        ("Bends", _BEND, model is None or model.bend),
        ("Pooling", _POOL, model is None or model.pool),
        ("Wandering series", _REFIT, model is None or _may_refit(model)),
    )
    return ((title, text) for title, text, is_used in paragraphs if is_used)


def _may_refit(model: ModelSettings) -> bool:
    is_excluded = set(model.x) == {model.time} or model.cluster or not set(model.x).isdisjoint(model.bend)
    return bool(model.time) and model.intervals == "auto" and not is_excluded
