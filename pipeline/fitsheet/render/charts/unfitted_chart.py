"""The rows of a group that could not be fitted, which often show why."""

from collections.abc import Sequence

from fitsheet.language.report import captions
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around, variable_axis
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.plot import Plot, Size


def rows_alone(rows: Sequence[Record], label: str, words: Phrases, size: Size) -> Plot:
    first, y = words.model.x[0], [row["y_value"] for row in rows]
    if first.is_category:
        x = list(range(1, len(rows) + 1))
        x_axis = around(x, 0, ruler="count", title="Rows, in order")
    else:
        x = [row[first.column] for row in rows]
        x_axis = variable_axis(first, x)
    drawn = [layers.layer(layers.ROWS, x=x, y=y)]
    y_axis = variable_axis(words.model.response, y)
    return arranged(size, x_axis, y_axis, drawn, captions.of_unfitted(words, label), words.numbers)
