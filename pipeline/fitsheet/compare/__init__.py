"""What changed since the previous run."""

from fitsheet.compare.contents import Means
from fitsheet.compare.rows import Refit
from fitsheet.compare.runs import compare, nothing_compared
from fitsheet.compare.settings import fits_same_model
from fitsheet.compare.share import share_of, slope_history

__all__ = ["Means", "Refit", "compare", "fits_same_model", "nothing_compared", "share_of", "slope_history"]
