"""Parts of the report for the Python API."""

from dataclasses import replace
from html import escape

import altair as alt
import polars as pl

from fitsheet.language.report.phrases import Phrases
from fitsheet.render import theme
from fitsheet.render.charts.drawing import draw
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.plot import Layer, Plot
from fitsheet.render.charts.specification import altair_chart
from fitsheet.render.document import Document
from fitsheet.render.group_data import gather
from fitsheet.render.templating import environment
from fitsheet.render.views.report_view import ReportView
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.report_input import ReportInput

_CHART_SIZE = (theme.MAIN_WIDTH, 300)
_FRAME_HEIGHT = 900


def charts_of(analysis: Analysis, group_id: int) -> dict[str, alt.LayerChart]:
    labels = analysis.dataset.labels.select("group_id", "label")
    facts = analysis.results.groups.filter(pl.col("group_id") == group_id).join(labels, on="group_id")
    (group,) = gather(analysis, facts.to_dicts())
    study = analysis.dataset.study
    makers = GroupCharts(group, Phrases(study)).makers()
    return {name: _with_data(make(_CHART_SIZE), study.config.report.accent) for name, make in makers.items()}


def summary_frame(report_input: ReportInput) -> str:
    """In a frame of its own, so that its styles and the notebook's leave each other alone."""
    report = ReportView(report_input, sections=("summary",))
    document = Document(report, environment(report.settings))
    stretches = list(document.stretches())
    report.gallery.size_for_screen()
    page = document.for_screen(stretches, draw(report.gallery.take(), report.settings.accent))
    style = f"width: 100%; height: {_FRAME_HEIGHT}px; border: 0; background: white"
    return f'<iframe title="Summary" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _with_data(plot: Plot, accent: str) -> alt.LayerChart:
    """Each layer that holds something, with a frame of its own."""

    def frame(layer: Layer) -> pl.DataFrame:
        places = {field: plot.axes[column] for column, field in plot.fields(layer).items() if column in plot.axes}
        dates = [field for field, axis in places.items() if axis.ruler == "date"]
        return pl.DataFrame(plot.table(layer)).with_columns(pl.col(dates).cast(pl.Datetime("ms", "UTC")))

    return altair_chart(replace(plot, layers=[layer for layer in plot.layers if layer]), accent, frame)
