"""What a brief's chart shows."""

import numpy as np
import pytest

from fitsheet.render.brief.sheet import briefs
from fitsheet.render.charts import layers
from pictures import Drawn

X = np.linspace(-2, 2, 150)
NOISE = np.random.default_rng(1).normal(0, 0.3, X.size)


@pytest.fixture
def chart(fitted, edition_of):
    def chart(columns, model=None):
        ((_, (answer,)),) = briefs([[edition_of(fitted(columns, model, report={"audience": "manager"}))]])
        return Drawn(answer.chart((600, 260)))

    return chart


def test_a_valley_is_not_crossed_by_a_flat_typical_line(chart):
    valley = {"x": X, "y": X * X + NOISE}
    drawn = chart(valley)
    assert drawn.paths(layers.ROWS)
    assert not drawn.paths(layers.LINE)
    assert "typical line" not in " ".join(drawn.texts)
    heights = chart(valley, {"degree": 2}).values(layers.LINE)[:, 1]
    assert heights.min() == pytest.approx(0, abs=0.2)
    assert heights[[0, -1]] == pytest.approx([4, 4], abs=0.3)


def test_an_axis_of_zeros_and_ones_has_no_tick_between(chart):
    is_on = (X > 0) * 1.0
    drawn = chart({"x": is_on, "y": 3 * is_on + NOISE})
    assert list(drawn.x_ticks) == ["0", "1"]
    assert drawn.texts.count("1") == 1 + ("1" in drawn.y_ticks)
    assert drawn.values(layers.LINE)[[0, -1]] == pytest.approx(np.array([[0, 0], [1, 3]]), abs=0.1)
