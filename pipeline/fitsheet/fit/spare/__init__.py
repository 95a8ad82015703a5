"""Tries the label columns that the config does not use: as controls, and as clusters."""

from dataclasses import replace

import numpy as np

from fitsheet.fit.spare.clustering import with_unit
from fitsheet.fit.spare.holding import with_categories
from fitsheet.fit.spare.refits import refit_with
from fitsheet.tables.dataset import Dataset, Study
from fitsheet.tables.spare import SpareLessons


def learn_from_spare(dataset: Dataset, study: Study) -> SpareLessons:
    sample = dataset.spare
    if not sample.labels:
        return SpareLessons(is_unreadable=sample.is_unreadable)
    plain = refit_with(sample.rows, study)
    if plain is None:
        return SpareLessons(has_labels=True)
    lessons = with_categories(SpareLessons(has_labels=True), plain, sample.labels)
    lessons = with_unit(lessons, plain, sample.labels)
    ids, sizes = dataset.labels["group_id"].to_numpy(), dataset.labels["n"].to_numpy()
    sampled = np.bincount(sample.rows["group_id"].to_numpy(), minlength=len(ids))[ids]
    if (sampled == sizes).all() or not (lessons.categories or lessons.unit):
        return lessons
    is_thinned = (sampled > 0) & (sampled < sizes)
    return replace(lessons, seen=frozenset(plain.group_ids.tolist()), thinned=frozenset(ids[is_thinned].tolist()))
