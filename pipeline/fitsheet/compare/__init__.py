"""What changed since the previous run."""

from fitsheet.compare.report_share import share_of, slope_history
from fitsheet.compare.runs import compare, nothing_compared
from fitsheet.compare.settings import model_edits, moved_baselines

__all__ = ["compare", "model_edits", "moved_baselines", "nothing_compared", "share_of", "slope_history"]
