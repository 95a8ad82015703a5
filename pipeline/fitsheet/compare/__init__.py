"""What changed since the previous run."""

from fitsheet.compare.last_verdicts import last_verdicts
from fitsheet.compare.report_share import news_alone, share_of, slope_history
from fitsheet.compare.runs import compare, nothing_compared
from fitsheet.compare.settings import model_edits, moved_baselines

__all__ = [
    "compare",
    "last_verdicts",
    "model_edits",
    "moved_baselines",
    "news_alone",
    "nothing_compared",
    "share_of",
    "slope_history",
]
