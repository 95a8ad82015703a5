"""Tries the label columns that the config does not use: as controls, and as clusters."""

from dataclasses import replace

import numpy as np

from fitsheet.fit.forms.reforming import reformed
from fitsheet.fit.forms.search import LEAST_GAIN
from fitsheet.fit.spare.clustering import with_unit
from fitsheet.fit.spare.hiding import with_hidden_slopes
from fitsheet.fit.spare.holding import with_categories
from fitsheet.fit.spare.parting import with_parted_slopes
from fitsheet.fit.spare.refits import refit_with
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.form_choice import FormChoice
from fitsheet.tables.spare import SpareLessons


@np.errstate(all="ignore")
def learn_from_spare(dataset: Dataset) -> SpareLessons:
    sample = dataset.spare
    if not sample.labels:
        return SpareLessons(is_unreadable=sample.is_unreadable)
    plain = refit_with(sample.rows, dataset.study)
    if plain is None:
        return SpareLessons(has_labels=True)
    lessons = with_categories(SpareLessons(has_labels=True), plain, sample.labels)
    lessons = with_hidden_slopes(lessons, plain, sample.labels)
    lessons = with_parted_slopes(lessons, plain, sample.labels)
    lessons = with_unit(lessons, plain, sample.labels)
    ids, sizes = dataset.labels["group_id"].to_numpy(), dataset.labels["n"].to_numpy()
    sampled = np.bincount(sample.rows["group_id"].to_numpy(), minlength=len(ids))[ids]
    if (sampled == sizes).all() or not (lessons.categories or lessons.unit):
        return lessons
    thinned = set(ids[sampled < sizes].tolist())
    return replace(
        lessons,
        seen=frozenset(plain.group_ids.tolist()),
        held={group: one._replace(is_sampled=group in thinned) for group, one in lessons.held.items()},
        hidden={group: one._replace(is_sampled=group in thinned) for group, one in lessons.hidden.items()},
        clustered={group: one._replace(is_sampled=group in thinned) for group, one in lessons.clustered.items()},
    )


@np.errstate(all="ignore")
def stands_for_labels(form: FormChoice, dataset: Dataset, lessons: SpareLessons) -> bool:
    """The better form gains nothing once the advised labels are held fixed: its bend was a step between kinds."""
    study, sample = dataset.study, dataset.spare
    labels = [label for label in sample.labels if label.name in lessons.categories]
    # A log of y puts the errors on another scale.
    if not (lessons.held and form.best.edits) or form.best.sets("log", column=study.model.response.name):
        return False
    straight = refit_with(sample.rows, study, labels)
    shaped = refit_with(sample.rows, reformed(study, form.configured, form.best), labels)
    if straight is None or shaped is None:
        return False
    ratios = np.sqrt(straight.like(shaped, shaped.rss / shaped.df) * straight.df / straight.rss)
    return bool(np.average(np.nan_to_num(ratios, nan=1), weights=straight.n) > 1 - LEAST_GAIN)
