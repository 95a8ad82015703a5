"""Finds the form that clearly predicts best, if one does."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from fitsheet.config.form import Form
from fitsheet.fit.forms.held_out import HeldOut, Scored, has_clumps
from fitsheet.fit.forms.proposals import Candidates
from fitsheet.fit.trial import Trial
from fitsheet.stats.algebra import Floats
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.form_choice import Alternative, FormChoice

# These were set by cross-validation on published regressions.
LEAST_GAIN = 0.02  # Of the held-out error.
CLEAR = 2.0  # Standard errors.
_MORE_FOR_A_BEND = 0.25  # Its place was chosen on the same rows.
# Without the rows far out in x, a new term must still gain, and logs must not lose. Any form can be made
# to pass through a clump of such rows, so there the rest must show it by themselves.
_TERM_IN_BULK, _LOGS_IN_BULK, _BESIDE_CLUMPS = 1.0, -1.0, 2.5
# What an edit must save to be taken. A log adds no term, and a curve swings wildly just beyond the data.
_COSTS = {"log": 1.005, "degree": 1.04}
_COST_OF_A_TERM = 1.02
_NEARLY_AS_GOOD = 1.05  # Times the best error.
_MOST_STEPS = 4
_CONFIGURED = Form()
_ErrorsOf = Callable[[Scored, Scored], tuple[Floats, Floats]]


@np.errstate(all="ignore")
def choose_form(
    trial: Trial, dataset: Dataset, rows: pl.LazyFrame, previous: Mapping[str, Any] | None = None
) -> FormChoice:
    """`rows` are all the usable ones, and `previous` is what the last run added to its config."""
    configured, held_out = trial.study.config.model, HeldOut(trial)
    # A forecast weighs logs and seasons for itself, whatever the line's form.
    if trial.study.model.is_forecast or not held_out.is_scored.any():
        return FormChoice(configured, _CONFIGURED, ())
    search = _Search(Candidates(trial, dataset, rows), held_out, is_series=configured.time is not None)
    best = fresh = search.best()
    if previous and configured.form == "auto":
        last = Form.of_additions(previous)
        if search.is_safe(last) and not (search.beats(fresh, last) or search.beats(_CONFIGURED, last)):
            best = last
    tried = sorted(map(Alternative, search.ratios, search.ratios.values()), key=lambda one: one.error_ratio)
    return FormChoice(configured, best, tuple(tried), is_kept=best != fresh)


class _Search:
    def __init__(self, candidates: Candidates, held_out: HeldOut, *, is_series: bool) -> None:
        self._candidates, self._held_out, self._is_series = candidates, held_out, is_series
        self._scored: dict[Form, Scored | None] = {_CONFIGURED: held_out.configured}
        self.ratios = {_CONFIGURED: 1.0}

    def best(self) -> Form:
        self._descend(_CONFIGURED)
        # Logs that suit most rows may miss the largest by far, until a bend or a curve is added.
        logs = self._candidates.all_logs
        if self._ratio(logs) < math.inf and self._evidence(logs, _CONFIGURED) >= CLEAR:
            self._descend(logs)
        hopeful = (form for form in sorted(self.ratios, key=self._cost) if self._cost(form) < 1)
        return self._simplest_like(next(filter(self._wins, hopeful), _CONFIGURED))

    def is_safe(self, form: Form) -> bool:
        return self._ratio(form) < math.inf and self._candidates.keeps_every_group(form)

    def beats(self, new: Form, old: Form, errors_of: _ErrorsOf | None = None) -> bool:
        needed = CLEAR + _MORE_FOR_A_BEND * sum(edit.key == "bend" for edit in new.edits - old.edits)
        gains_enough = self._ratio(new) <= (1 - LEAST_GAIN) * self._ratio(old)
        return gains_enough and self._evidence(new, old, errors_of) >= needed

    def _descend(self, reached: Form) -> None:
        """Scores the forms on the way, for as long as a step lowers the cost."""
        for _ in range(_MOST_STEPS):
            step = min([reached, *self._candidates.after(reached)], key=self._cost)
            if step == reached:
                return
            reached = step

    def _wins(self, form: Form) -> bool:
        if not self.beats(form, _CONFIGURED):
            return False
        needed = _TERM_IN_BULK if form.added_terms else _LOGS_IN_BULK
        if (scored := self._scored[form]) and has_clumps(scored):
            needed = _BESIDE_CLUMPS
        holds_in_bulk = self._evidence(form, _CONFIGURED, self._held_out.in_bulk) >= needed
        return holds_in_bulk and self._needs_no_wild_row(form) and self._needs_each_term(form) and self.is_safe(form)

    def _needs_no_wild_row(self, form: Form) -> bool:
        scored = self._scored[form]
        if scored is None or not self._held_out.wild_rows(scored).any():
            return True
        return self._evidence(form, _CONFIGURED, self._held_out.without_wild_rows) >= CLEAR

    def _needs_each_term(self, form: Form) -> bool:
        """A series is scored on a few stretches only, where a useless term can gain much by luck, or by a step."""
        if not self._is_series:
            return True
        rivals = (Form(form.edits - {edit}) for edit in sorted(form.edits) if edit.key != "log")
        return all(self.beats(form, rival, self._held_out.beside_steps) for rival in rivals)

    def _simplest_like(self, best: Form) -> Form:
        """A winner with fewer terms that it does not clearly beat: its own logs alone, or one nearly as good."""
        logs = Form(frozenset(edit for edit in best.edits if edit.key == "log"))
        rivals = [logs, *self.ratios, *(Form(best.edits - {edit}) for edit in sorted(best.edits) if edit.key != "log")]
        simpler = [form for form in rivals if form.added_terms < best.added_terms]
        for form in sorted(simpler, key=lambda form: (form.added_terms, self._cost(form))):
            is_rival = form == logs or self._ratio(form) <= _NEARLY_AS_GOOD * self._ratio(best)
            if is_rival and not self.beats(best, form) and self._wins(form):
                return form
        return best

    def _score(self, form: Form) -> Scored | None:
        if form not in self._scored:
            model = self._candidates.model_of(form)
            self._scored[form] = scored = self._held_out.score(model) if model else None
            if scored and math.isfinite(ratio := self._held_out.error_ratio(scored)):
                self.ratios[form] = ratio
        return self._scored[form]

    def _ratio(self, form: Form) -> float:
        """Infinite for a form that cannot be fitted."""
        self._score(form)
        return self.ratios.get(form, math.inf)

    def _cost(self, form: Form) -> float:
        return self._ratio(form) * math.prod(sorted(_COSTS.get(edit.key, _COST_OF_A_TERM) for edit in form.edits))

    def _evidence(self, new: Form, old: Form, errors_of: _ErrorsOf | None = None) -> float:
        ours, theirs = self._score(new), self._score(old)
        assert ours
        if theirs is None:
            return math.inf
        errors = errors_of(ours, theirs) if errors_of else (ours.errors, theirs.errors)
        is_periodic = all(edit.key == "season" for edit in new.edits ^ old.edits)
        return self._held_out.evidence(*errors, is_periodic=is_periodic)
