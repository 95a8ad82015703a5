"""Page one's word on a form that predicts better, with the rows under each form."""

from dataclasses import replace
from functools import partial

from fitsheet.language.report.borrowing import pooling_advice
from fitsheet.language.report.form_story import form_story, picture_titles
from fitsheet.language.wording import Wording
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import variable_axis
from fitsheet.render.charts.layers import layer, within
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.plot import Plot, Size
from fitsheet.render.gallery import Heights, Place, side_by_side
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.form_choice import BeforeAndAfter, FormPicture

_HEIGHTS = Heights(112, 112)
_ALIKE = 0.95  # Of the error. With so small a gain, the two charts look the same.


class BetterForm:
    def __init__(self, context: ReportContext) -> None:
        self._context, self._shown = context, context.input.before_and_after
        shown = self._shown
        self.text = form_story(context.words, shown.error_ratio if shown else None, shown.tally if shown else None)
        self.has_charts = bool(self.text and shown and _is_plain_to_see(shown))
        choice = context.study.lessons.form
        self.heading = "A better form" if choice and choice.is_advised else "The model’s form"
        if advice := pooling_advice(context.words):
            self.heading = self.heading if self.text else "Small groups"
            self.text = f"{self.text} {advice}" if self.text else advice

    def charts(self) -> list[Place]:
        context, shown, choice = self._context, self._shown, self._context.study.lessons.form
        assert shown and choice
        titles = list(picture_titles(choice))
        if not context.is_single:
            titles[0] += f": {context.groups.filter(group_id=shown.group_id)['label'].item()}"
        width = (theme.TEXT_WIDTH - theme.CHART_GAP) // 2
        makers = (
            partial(_chart, picture, title, context.words)
            for picture, title in zip((shown.before, shown.after), titles, strict=True)
        )
        return side_by_side([context.gallery.reserve(make, width, _HEIGHTS) for make in makers])


def _is_plain_to_see(shown: BeforeAndAfter) -> bool:
    mends_a_fit = shown.tally is not None and shown.tally.sound_after > shown.tally.sound_before
    return mends_a_fit or shown.error_ratio is None or shown.error_ratio < _ALIKE


def _chart(picture: FormPicture, title: str, words: Wording, size: Size) -> Plot:
    x_axis = variable_axis(picture.across or picture.response, picture.x)
    y_axis = variable_axis(picture.response, picture.y, picture.fitted)
    drawn = [
        layer(layers.ROWS, x=picture.x, y=picture.y),
        layer(layers.LINE, x=picture.x, y=within(y_axis, picture.fitted)),
    ]
    across = x_axis.title if picture.across else "its fitted value"
    x_axis = replace(x_axis, title=f"{y_axis.title} against {across}")
    description = f"{title}. {x_axis.title}, with the fitted line."
    return arranged(size, x_axis, replace(y_axis, title=title), drawn, description, words.numbers)
