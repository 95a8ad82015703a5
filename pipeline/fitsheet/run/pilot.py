"""The step before the main fit, in which the groups learn from one another and from the previous run."""

from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.config.form import Form
from fitsheet.examine import examine
from fitsheet.fit.bounds import learn_bounds
from fitsheet.fit.error_shape import learn_errors
from fitsheet.fit.forms.reforming import reformed
from fitsheet.fit.forms.search import choose_form
from fitsheet.fit.pooling.pooling_trial import score_pooling
from fitsheet.fit.pooling.prior import required_prior
from fitsheet.fit.replay import has_whole_periods
from fitsheet.fit.spare import learn_from_spare, stands_for_labels
from fitsheet.fit.tails import learn_tails
from fitsheet.fit.trial import Trial, draw_trial
from fitsheet.fit.unfinished import learn_cut
from fitsheet.publish.stored_runs import StoredRun
from fitsheet.run.baseline import verdicts_to_keep
from fitsheet.tables.analysis import Part
from fitsheet.tables.dataset import Dataset, no_logarithm
from fitsheet.tables.form_choice import FormChoice
from fitsheet.tables.lessons import Lessons
from fitsheet.tables.spare import SpareSample

_LARGE_GAIN = 0.1  # Of the held-out error. It outweighs a verdict or two, so those need not be found.


def with_lessons(dataset: Dataset, rows: pl.LazyFrame, previous: StoredRun | None) -> Dataset:
    """`rows` are all the usable ones, and `previous` is the run before this one, as if it had this y alone."""
    trial = draw_trial(rows, dataset)
    form = choose_form(trial, dataset, rows, previous.record.form if previous else None)
    spare = learn_from_spare(dataset)
    if stands_for_labels(form, dataset, spare):
        form = FormChoice(form.configured, Form(), ())
    if form.is_adopted:
        dataset = replace(dataset, study=reformed(dataset.study, form.configured, form.best))
        trial = Trial(trial.rows, dataset.study)
        spare = learn_from_spare(dataset)
    with np.errstate(all="ignore"):
        model, cut = trial.study.model, learn_cut(trial.fits, trial.study)
        rests_on_latest = model.is_forecast or model.intervention is not None
        lessons = Lessons(
            prior=required_prior(trial.attempts, trial.study, dataset.labels),
            pooling=score_pooling(trial, dataset.labels),
            form=form,
            errors=learn_errors(trial.fits),
            spare=spare,
            bounds=learn_bounds(rows, trial.study),
            tails=learn_tails(trial.fits, trial.study.config.checks),
            has_whole_periods=rests_on_latest and not cut and has_whole_periods(trial.rows),
            cut=cut,
            lost_zeros=_lost_zeros(dataset),
            last_verdicts=verdicts_to_keep(previous, dataset),
        )
    if _costs_soundness(form, trial, dataset, lessons):
        lessons = replace(lessons, form=replace(form, best=Form()))
    return replace(dataset, study=replace(trial.study, lessons=lessons), spare=SpareSample())


def _lost_zeros(dataset: Dataset) -> dict[int, tuple[int, float]]:
    unusable = dataset.ledger.dropped.filter(~pl.col("deliberate")).join(dataset.labels, on="group_id")
    unusable = unusable.with_columns(share=pl.col("rows") / (pl.col("n") + pl.sum("rows").over("group_id")))
    lost = unusable.filter(reason=no_logarithm(dataset.study.model.response.name))
    return {key: (rows, share) for key, rows, share in lost.select("group_id", "rows", "share").iter_rows()}


def as_if_pasted(form: FormChoice, dataset: Dataset, rows: pl.DataFrame) -> Part:
    """What a run on these rows would find, with the better form's lines in its config."""
    pasted = replace(dataset, study=reformed(dataset.study, form.configured, form.best))
    return examine(rows, dataset.points.clear(), with_lessons(pasted, rows.lazy(), None).study)


def _costs_soundness(form: FormChoice, trial: Trial, dataset: Dataset, lessons: Lessons) -> bool:
    """A small gain that leaves fewer groups sound is no clear win."""
    if not form.is_advised or 1 - (form.error_ratio or 0) >= _LARGE_GAIN:
        return False
    unadvised = replace(trial.study, lessons=replace(lessons, form=None, last_verdicts=None))
    parts = examine(trial.rows, dataset.points.clear(), unadvised), as_if_pasted(form, dataset, trial.rows)
    before, after = (part.groups.filter(verdict="sound").height for part in parts)
    return after < before
