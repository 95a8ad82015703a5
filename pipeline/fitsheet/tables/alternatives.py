"""The table of the forms that were tried."""

import polars as pl

from fitsheet.config.yaml_text import config_lines
from fitsheet.tables.lessons import Lessons
from fitsheet.tables.schemas import FLAG, FLOAT, TEXT, TableSchema

ALTERNATIVES = TableSchema(
    "alternatives",
    "form of the model that was tried, the best first, then `pool: true`",
    ("config",),
    {
        "config": (TEXT, "The lines to set under `model`, one to a line. Empty for the configured model."),
        "error_ratio": (FLOAT, "Its root mean square error on held-out rows, over that of the configured model."),
        "recommended": (FLAG, "It clearly predicts better: one form at most, and perhaps `pool: true`."),
        "adopted": (FLAG, "`form: auto` fitted it in place of the configured model."),
    },
)


def alternatives_table(lessons: Lessons) -> pl.DataFrame:
    rows, choice = [], lessons.form
    for form, ratio in choice.tried if choice else ():
        assert choice
        lines = "\n".join(config_lines(form.settings(choice.configured)))
        is_best = bool(form.edits) and form == choice.best
        rows.append((None, lines, ratio, is_best, is_best and choice.is_adopted))
    if score := lessons.pooling:
        rows.append((None, "pool: true", score.error_ratio, score.is_recommended, False))
    return pl.DataFrame(rows, ALTERNATIVES.schema(), orient="row")
