"""What a run knows of one y, once it is fitted and compared."""

from dataclasses import dataclass

from fitsheet.compare import share_of
from fitsheet.language.closing_words import closing_words
from fitsheet.language.grammar import with_single_stops
from fitsheet.run.baseline import Baseline
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import Differences


@dataclass(frozen=True)
class Response:
    analysis: Analysis
    baseline: Baseline
    """The earlier runs, each as if it had this y alone."""
    differences: Differences
    warnings: tuple[str, ...]
    """Those of the guards."""

    @property
    def name(self) -> str:
        return self.analysis.dataset.study.config.model.response

    def closing_lines(self) -> tuple[str, ...]:
        lines = closing_words(self.analysis, share_of(self.differences, self.analysis.dataset))
        return tuple(map(with_single_stops, lines))
