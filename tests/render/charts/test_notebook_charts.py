"""The Altair charts that the Python API hands out."""

import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pytest
import vl_convert

from fitsheet.render import group_charts


def layer(chart, name):
    (found,) = (one for one in chart.layer if one.description == name)
    return found


def by_role(svg, role):
    groups = [group for group in ElementTree.fromstring(svg).iter() if role in group.get("class", "").split()]
    return [item for group in groups for item in group]


def saved(chart, folder):
    chart.save(folder / "chart.svg")
    return (folder / "chart.svg").read_text(encoding="utf-8")


def test_a_saved_chart_has_axes_a_legend_and_a_point_for_each_row(advertising, tmp_path):
    chart = group_charts(advertising, 0)["fit"]
    rows = layer(chart, "rows")
    assert rows.mark.type == "point"
    assert rows.data.select("x", "y").rows() == advertising.rows.collect().select("x_0", "y_value").rows()
    assert [tip["field"] for tip in rows.encoding.to_dict()["tooltip"]] == ["x", "y", "row"]

    svg = saved(chart, tmp_path)
    assert [text.text for text in by_role(svg, "role-axis-title")] == ["Advertising spend ($)"]
    assert [text.text for text in by_role(svg, "role-title-text")] == ["Sales ($)"]
    assert {"200", "300", "400"} <= {text.text for text in by_role(svg, "role-axis-label")}
    assert "95% for the line" in [text.text for text in by_role(svg, "role-legend-label")]
    assert len(by_role(svg, "mark-symbol")) - len(by_role(svg, "role-legend-symbol")) == 4 + 2


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("html", b"<!DOCTYPE")])
def test_a_chart_can_be_changed_and_saved(advertising, tmp_path, suffix, start):
    group_charts(advertising, 0)["residuals"].properties(width=600).interactive().save(tmp_path / f"chart.{suffix}")
    assert (tmp_path / f"chart.{suffix}").read_bytes().startswith(start)


def test_charts_can_be_joined_without_their_config(advertising, tmp_path):
    fit, residuals, *_ = group_charts(advertising, 0).values()
    fit.config = residuals.config = alt.Undefined
    titles = by_role(saved(fit | residuals, tmp_path), "role-title-text")
    assert [title.text for title in titles] == ["Sales ($)", "Residuals ($)"]


def test_every_chart_of_a_series_is_valid_and_has_real_dates(housing, tmp_path):
    charts = group_charts(housing, 0)
    assert list(charts) == [
        "forecast",
        "over_time",
        "residuals_over_time",
        "residuals",
        "normal_quantiles",
        "influence",
    ]
    for chart in charts.values():
        chart.to_dict(validate=True)
    assert layer(charts["over_time"], "rows").data["time"][0] == datetime(2000, 1, 1, tzinfo=UTC)
    assert layer(charts["residuals"], "rows").data.columns == ["fitted", "residual", "row"]
    assert "2010" in [text.text for text in by_role(saved(charts["over_time"], tmp_path), "role-axis-label")]


def test_several_predictors_get_their_partial_effects(fitted):
    a, b, noise = np.random.default_rng(11).normal(size=(3, 40))
    charts = group_charts(fitted({"a": a, "b": b, "y": a - b + noise / 10}, {"x": ["a", "b"]}), 0)
    assert list(charts)[:3] == ["actual_against_fitted", "effect_of_a", "effect_of_b"]
    line = layer(charts["effect_of_b"], "line").data
    assert np.polyfit(line["x"], line["y"], 1)[0] == pytest.approx(-1, abs=0.1)


def test_users_text_is_in_no_field_name_or_expression(fitted, tmp_path):
    x, noise = np.random.default_rng(1).normal(size=(2, 30))
    noise[4] = 40
    frame = {"theirs.x[0]": x, "y": x + noise, "id": [f"theirs'\\{n}" for n in range(30)]}
    analysis = fitted(frame, {"x": "theirs.x[0]", "id": "id"}, columns={"y": {"label": 'theirs "y" \\'}})
    chart, code = group_charts(analysis, 0)["fit"], []

    def collect(node):
        code.extend(node[key] for key in ("signal", "expr", "test", "field") if key in node)

    json.loads(json.dumps(vl_convert.vegalite_to_vega(chart.to_dict())), object_hook=collect)
    assert code
    assert "theirs" not in str(code)
    shown = {text.text for text in ElementTree.fromstring(saved(chart, tmp_path)).iter()}
    assert {"theirs.x[0]", 'theirs "y" \\', "theirs'\\4"} <= shown
