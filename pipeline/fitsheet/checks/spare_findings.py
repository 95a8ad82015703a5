"""What the checks of the unused columns share."""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Findings


def skip_untried(fitted: Fitted, findings: Findings, *, has_lesson: bool) -> None:
    """Where no column matters in the sample, that stands for all groups. Where one does, the others cannot pass."""
    spare = fitted.lessons.spare
    findings.skip_unjudged()
    findings.skip(spare.is_unreadable, "unreadable_columns")
    findings.skip(not spare.has_labels, "no_labels")
    if has_lesson and spare.seen is not None:
        findings.skip(~np.isin(fitted.batch.group_ids, list(spare.seen)), "not_sampled")
