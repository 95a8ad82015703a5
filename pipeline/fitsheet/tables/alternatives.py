"""The table of the forms that were tried."""

import polars as pl

from fitsheet.config.yaml_text import config_lines
from fitsheet.tables.form_choice import FormChoice
from fitsheet.tables.schemas import FLAG, FLOAT, TEXT, TableSchema

ALTERNATIVES = TableSchema(
    "alternatives",
    "form of the model that was tried, the best first",
    ("config",),
    {
        "config": (TEXT, "The lines to set under `model`, one to a line. Empty for the configured model."),
        "error_ratio": (FLOAT, "Its root mean square error on held-out rows, over that of the configured model."),
        "recommended": (FLAG, "It is the one form that clearly predicts better."),
        "adopted": (FLAG, "`form: auto` fitted it in place of the configured model."),
    },
)


def alternatives_table(choice: FormChoice | None) -> pl.DataFrame:
    rows = []
    for form, ratio in choice.tried if choice else ():
        assert choice
        lines = "\n".join(config_lines(form.settings(choice.configured)))
        is_best = bool(form.edits) and form == choice.best
        rows.append((None, lines, ratio, is_best, is_best and choice.is_adopted))
    return pl.DataFrame(rows, ALTERNATIVES.schema(), orient="row")
