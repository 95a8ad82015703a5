"""Learns from all the groups whether the input stops within its last period."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.timeline import PeriodGrid, lay_out
from fitsheet.forecast.spikes import is_short
from fitsheet.stats.calendar import infer_calendar
from fitsheet.tables.dataset import Study
from fitsheet.tables.lessons import CutPeriod

_PLAIN_IN = 1 / 3  # Of the series. A season can shorten them all, but then none looks unfinished by itself.


def up_to_the_end(fit: LeastSquares, study: Study) -> PeriodGrid:
    """With the rows since an intervention too."""
    time = fit.model.time
    assert time is not None
    whole = fit.batch.whole if fit.model.intervention is not None else None
    batch = whole or fit.batch
    calendar = infer_calendar(batch.values[time.column], batch.real, time.is_date)
    return lay_out(fit, calendar, np.zeros(len(batch), dtype=np.int64), study, whole)


def learn_cut(fits: Sequence[LeastSquares], study: Study) -> CutPeriod | None:
    """The period in which most series end, if most of those fall short in it."""
    model, study = study.model, replace(study, lessons=replace(study.lessons, cut=None))
    if not fits or model.time is None or not (model.looks_ahead or model.intervention is not None):
        return None
    ends = [(fit.batch.whole or fit.batch).range_of(model.time)[1] for fit in fits]
    times, counts = np.unique(np.concatenate(ends), return_counts=True)
    time, count = times[counts == counts.max()][-1], counts.max()
    grids = [
        up_to_the_end(fit, study).take(np.flatnonzero(end == time))
        for fit, end in zip(fits, ends, strict=True)
        if time in end
    ]
    if 2 * sum(is_short(grid.past.values).sum() for grid in grids) <= count:
        return None
    shares = np.concatenate([grid.unfinished_shares() for grid in grids])
    shares = shares[~np.isnan(shares)]
    return CutPeriod(float(time), float(np.median(shares))) if len(shares) >= _PLAIN_IN * count else None
