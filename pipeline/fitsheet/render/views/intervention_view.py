"""An intervention in one group, or in all together."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from fitsheet.language.report import intervention_story as story
from fitsheet.language.report import sum_notes
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Record
from fitsheet.render.charts import sum_charts
from fitsheet.render.gallery import Maker
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.analysis import among
from fitsheet.tables.interventions import within_bounds

_EARLY = 0.25  # Of the periods since. It is fixed, as a search for the clearest stretch would always find one.
_PAST_PER_PERIOD_SINCE, _FEWEST_PAST, _MOST_PAST = 3, 48, 600


@dataclass(frozen=True)
class InterventionView:
    context: ReportContext
    total: Record
    step: str | None

    @classmethod
    def of(cls, context: ReportContext, group: Record | None) -> "InterventionView | None":
        """None if there is nothing to compare. Without a group it is of them all."""
        if context.model.intervention is None:
            return None
        own = _own(context.results.totals, group["group_id"] if group else None).drop_nulls("reported_estimate")
        step = group["time_step"] if group else context.time_step
        return cls(context, own.row(0, named=True), step) if own.height else None

    @classmethod
    def of_report(cls, context: ReportContext) -> "InterventionView | None":
        return cls.of(context, context.fitted.row(0, named=True) if context.is_single else None)

    @property
    def early(self) -> Record | None:
        """The same columns as `total`, over the first part of the time."""
        path = self._path()
        place = int(path["periods"].searchsorted(_EARLY * self.total["periods"]))
        periods = int(path["periods"][place])
        early = {name: values[place].item() for name, values in path.items()}
        return early | {"periods": periods} if periods > 1 else None

    @property
    def members(self) -> pl.DataFrame:
        """The groups' own totals, each with its `label` and `verdict`."""
        own = self.context.results.totals.filter(kind="intervention").drop_nulls(["group_id", "reported_estimate"])
        return own.join(self.context.fitted.select("group_id", "label", "verdict"), "group_id", maintain_order="left")

    @property
    def finding(self) -> str:
        context, words, looked_at = self.context, self.context.words, self.early
        if context.is_single:
            label, verdict = context.fitted.select("label", "verdict").row(0)
            whose = f" in {label}" if context.groups.height > 1 else ""
            parts = [story.finding(words, self.total, looked_at, self.step, whose), story.trust(verdict)]
        else:
            members = self.members
            unreliable = members.filter(verdict="unreliable").height
            parts = [
                story.finding(words, self.total, looked_at, self.step, story.of_all_groups(words)),
                story.among_groups(words, members),
                sum_notes.members(words, context.groups.height - members.height, unreliable).replace(
                    "It ", f"The {story.whole(words)} "
                ),
            ]
        return " ".join(filter(None, parts))

    @property
    def key_figures(self) -> list[KeyFigure]:
        return story.figures(self.context.words, self.total, self.step)

    def cumulative_chart(self) -> Maker:
        words = self.context.words
        return partial(sum_charts.cumulative, self._path(), self.total, story.since(words, self.step), words)

    def baseline_chart(self) -> Maker:
        """Several groups are summed or averaged over the periods that they all have."""
        context, time = self.context, pl.col("time_value")
        ids = self.members["group_id"].to_numpy()
        fitted = pl.col("fitted").exp() if context.model.response.is_logged else pl.col("fitted")
        floor, ceiling, _ = context.study.lessons.bounds
        parts = pl.len() if context.study.is_averaged else pl.lit(1)
        sums = {
            "actual": pl.sum("y_value") / parts,
            "base": fitted.clip(floor, ceiling).sum() / parts,
            "groups": pl.col("group_id").n_unique(),
        }
        past = context.analysis.rows.filter("in_fit", among(ids)).group_by(time=time).agg(**sums)
        shown = np.clip(_PAST_PER_PERIOD_SINCE * self.total["periods"], _FEWEST_PAST, _MOST_PAST)
        before = past.filter(groups=len(ids)).sort("time").tail(int(shown)).collect(engine="streaming")
        columns = {column.name: column.to_numpy() for column in before}
        return partial(sum_charts.against_baseline, columns, self._path(), context.words)

    def _path(self) -> sum_charts.Path:
        trace = _own(self.context.results.traces, self.total["group_id"]).drop("group_id", "kind", "name", "shocks")
        path = {name: np.array(values, dtype=float) for name, values in trace.row(0, named=True).items()}
        path = within_bounds(path, self.context.study)
        periods = np.nan_to_num(path["periods"])
        is_last_of_its_period = (np.diff(periods, append=np.inf) > 0) & (periods > 0)
        return {name: values[is_last_of_its_period] for name, values in path.items()}


def _own(table: pl.DataFrame, group_id: int | None) -> pl.DataFrame:
    return table.filter(pl.col("group_id").eq_missing(group_id), kind="intervention")
