"""The study that another form would give."""

from dataclasses import replace

from fitsheet.config.form import Form
from fitsheet.config.model import ModelSettings
from fitsheet.tables.dataset import Study


def reformed(study: Study, configured: ModelSettings, form: Form) -> Study:
    """As if the form's lines had been pasted into the `configured` settings."""
    settings = ModelSettings.model_validate(dict(configured) | form.settings(configured))
    bends = {edit.name: float(edit.value) for edit in form.edits if edit.key == "bend"}
    marks = replace(study.marks, bends={**study.marks.bends, **bends})
    return replace(study, config=study.config.model_copy(update={"model": settings}), marks=marks)
