"""Sets the better form beside the configured one, for a report. Only a report needs it, so the pilot does not."""

from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.config.form import SHAPES, Form
from fitsheet.execution.blas import one_blas_thread
from fitsheet.fit.forms.held_out import HeldOut, Scored
from fitsheet.fit.forms.reforming import reformed
from fitsheet.fit.trial import Trial, draw_trial
from fitsheet.model import Model, Variable
from fitsheet.run.pilot import as_if_pasted
from fitsheet.tables.analysis import Analysis, Part, among
from fitsheet.tables.form_choice import BeforeAndAfter, FormPicture, VerdictTally
from fitsheet.tables.schemas import OBSERVATIONS

_MOST_ROWS_DRAWN = 400


def before_and_after(analysis: Analysis) -> BeforeAndAfter | None:
    """None unless a form has won, and these groups can show it."""
    dataset, choice = analysis.dataset, analysis.dataset.study.lessons.form
    if not (choice and choice.best.edits):
        return None
    configured, better = (reformed(dataset.study, choice.configured, form) for form in (Form(), choice.best))
    rows = analysis.rows.select(OBSERVATIONS.schema(len(configured.model.inputs)).names())
    trial = draw_trial(rows, replace(dataset, study=configured))
    with np.errstate(all="ignore"), one_blas_thread():
        held_out = HeldOut(trial)
        scored = held_out.score(better.model) if held_out.is_scored.any() else None
        if scored is None:
            return None
        group_id = _typical_group(trial, held_out, scored)
        pictures = (_picture(one, group_id, choice.best) for one in (held_out.configured, scored))
        if choice.error_ratio is None:  # That of a split report.
            return BeforeAndAfter(held_out.error_ratio(scored), None, group_id, *pictures)
        tally = _tally(analysis, as_if_pasted(choice, dataset, trial.rows), better.model) if choice.is_advised else None
        return BeforeAndAfter(choice.error_ratio, tally, group_id, *pictures)


def _tally(analysis: Analysis, pasted: Part, better: Model) -> VerdictTally:
    fitted, after = analysis.results.groups.filter(status="fitted"), pasted.groups
    before = fitted.filter(among(after["group_id"].to_list()))
    after = after.filter(among(before["group_id"].to_list()))
    sound_before, sound_after = (groups.filter(verdict="sound").height for groups in (before, after))
    lost = after.filter(status="skipped").height
    is_sample = before.height < fitted.height
    sign, moved = _clear_sign(pasted, better), _moved_slope(analysis, pasted, better)
    return VerdictTally(before.height, sound_before, sound_after, lost, is_sample, sign, moved)


def _moved_slope(analysis: Analysis, pasted: Part, better: Model) -> float | None:
    study, groups = analysis.dataset.study, analysis.results.groups
    is_same_question = better.questions == study.model.questions and len(better.slopes) == 1
    if not (is_same_question and groups.height == 1 and pasted.rows.height == analysis.dataset.labels["n"].sum()):
        return None
    name = better.slopes[0].name
    both = analysis.results.coefficients.filter(term=name).join(pasted.coefficients, "term", suffix="_after")
    before, after = pl.col("reported_estimate"), pl.col("reported_estimate_after")
    least = pl.max_horizontal(study.config.checks.slope_change * before.abs(), "reported_std_error")
    return next(iter(both.filter((after - before).abs() > least)["reported_estimate_after"]), None)


def _clear_sign(pasted: Part, better: Model) -> int:
    slopes = pasted.coefficients.filter(pl.col("term").is_in([slope.name for slope in better.slopes]))
    is_clear = slopes["reported_p_value"].fill_null(1) < better.rate
    signs = (slopes["reported_estimate"].sign() * is_clear).unique()
    return int(signs.item() or 0) if len(signs) == 1 and better.degree == 1 else 0


def _typical_group(trial: Trial, held_out: HeldOut, scored: Scored) -> int:
    """Of the groups that are not small, the one in the middle by what it gains."""
    errors = pl.DataFrame({"new": scored.errors, "old": held_out.configured.errors, "id": trial.rows["group_id"]})
    groups = errors.filter(held_out.is_scored).group_by("id").agg((pl.col("new", "old") ** 2).sum(), pl.len())
    usable = np.concatenate([fit.batch.group_ids[fit.usable] for fit in scored.fits])
    groups = groups.filter(pl.col("id").is_in(usable.tolist()))
    large = groups.filter(pl.col("len") >= pl.col("len").median()).sort(pl.col("new") / pl.col("old"), "id")
    return int(large["id"][(large.height - 1) // 2])


def _picture(scored: Scored, group_id: int, form: Form) -> FormPicture:
    fit = next(fit for fit in scored.fits if group_id in fit.batch.group_ids)
    batch, model = fit.batch, fit.model
    g = int(np.argmax(batch.group_ids == group_id))
    fitted = model.response.in_units(fit.solution.fitted[g, : batch.n[g]])
    across = _across(model, form)
    x = fitted if across is None else batch.values[across.column][g, : batch.n[g]]
    spaced = np.linspace(0, len(x) - 1, min(len(x), _MOST_ROWS_DRAWN)).round().astype(np.int64)
    drawn = np.argsort(x, kind="stable")[spaced]
    return FormPicture(model.response, across, x[drawn], batch.y[g, drawn], fitted[drawn])


def _across(model: Model, form: Form) -> Variable | None:
    if any(edit.key not in SHAPES for edit in form.edits):
        return model.time
    return None if model.has_other_terms or model.x[0].is_category else model.x[0]
