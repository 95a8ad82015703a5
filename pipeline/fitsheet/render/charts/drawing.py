"""Draws the report's plots by the batch: each kind's Altair chart is compiled once, and Vega repeats it."""

import json
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import compress, groupby
from typing import Any

from fitsheet.render.charts.plot import SHORT_FORMAT, TITLE_ROOM, Layer, Plot
from fitsheet.render.charts.shortcuts import cloud_path, thinned
from fitsheet.render.charts.svg import pictures
from fitsheet.render.pdf.vectors import ChartText, Picture, converter, to_forms

Vega = dict[str, Any]
_Part = Callable[[Vega, list[Plot]], tuple[Vega, list[Vega]]]
"""Of a compiled chart and some plots of its kind: the part of the chart to draw, and each plot's data for it."""

_PLOTS_PER_CALL = 48  # More is no quicker, and makes V8 grow its heap by hundreds of megabytes.
_MOST_CAPTIONS_KEPT = 1000
_COMPILED: dict[Hashable, tuple[Vega, Vega]] = {}
_DRAWN_CAPTIONS: dict[Hashable, Picture] = {}
_CAPTIONS = ("title", "legends")


@dataclass(frozen=True)
class Drawings:
    pictures: dict[int, Picture]
    """By figure number."""
    shapes: bytes
    """For the PDF: a form of each picture without its text, in that order."""

    @property
    def svgs(self) -> dict[int, str]:
        """To go inside `svg` elements."""
        return {number: picture.svg for number, picture in self.pictures.items()}

    @property
    def texts(self) -> list[tuple[ChartText, float, float]]:
        return [placed for picture in self.pictures.values() for placed in picture.texts]


@dataclass(frozen=True)
class DrawTask:
    plots: dict[int, Plot]
    accent: str
    for_pdf: bool

    def run(self) -> Drawings:
        """Titles and legends are drawn apart. They take Vega a third of its time, and most charts share theirs."""
        numbers = sorted(self.plots, key=lambda number: (hash(_kind(self.plots[number])), _used(self.plots[number])))
        plots = [self.plots[number] for number in numbers]
        layers = zip(self._drawn(plots, _bodies), self._captions_of(plots), strict=True)
        whole = {number: body.under(caption) for number, (body, caption) in zip(numbers, layers, strict=True)}
        drawn = {number: whole[number] for number in self.plots}
        shapes = to_forms("".join(one.shapes) for one in drawn.values()) if drawn and self.for_pdf else b""
        return Drawings(drawn, shapes)

    def _captions_of(self, plots: list[Plot]) -> list[Picture]:
        keys = [(self.accent, _caption_key(plot)) for plot in plots]
        known = dict(_DRAWN_CAPTIONS)
        new = {key: plot for key, plot in zip(keys, plots, strict=True) if key not in known}
        known |= zip(new, self._drawn(list(new.values()), _captions), strict=True)
        if len(known) <= _MOST_CAPTIONS_KEPT:
            _DRAWN_CAPTIONS.update(known)
        return [known[key] for key in keys]

    def _drawn(self, plots: list[Plot], part: _Part) -> Iterator[Picture]:
        for start in range(0, len(plots), _PLOTS_PER_CALL):
            spec = _specification(plots[start : start + _PLOTS_PER_CALL], self.accent, part)
            yield from pictures(converter().vega_to_svg(json.dumps(spec, allow_nan=False), allowed_base_urls=[]))


class Recipes:
    """The same compiled charts, for Vega in the reader's browser to draw."""

    def __init__(self, accent: str) -> None:
        self.specs: list[Vega] = []
        self._accent = accent
        self._places: dict[Hashable, int] = {}

    def add(self, plot: Plot) -> dict[str, Any]:
        """The plot is drawn by putting its `panel` in place of the data of its `spec`."""
        if (kind := (_kind(plot), *_used(plot))) not in self._places:
            self._places[kind] = len(self.specs)
            self.specs.append(_specification([plot], self._accent, _whole))
        return {"spec": self._places[kind], "panel": _panel(plot)}


def draw(plots: dict[int, Plot], accent: str) -> dict[int, str]:
    """Each plot's shapes, by the same numbers."""
    return DrawTask(plots, accent, for_pdf=False).run().svgs


def _specification(plots: list[Plot], accent: str, part: _Part) -> Vega:
    spec: Vega = {"autosize": "none", "data": [], "marks": []}
    for _, of_a_kind in groupby(plots, lambda plot: (_kind(plot), _used(plot))):
        alike, name = list(of_a_kind), f"panels_{len(spec['data'])}"
        if (kind := (accent, _kind(alike[0]))) not in _COMPILED:
            _COMPILED[kind] = _compiled(alike[0], accent)
        spec["config"], group = _COMPILED[kind]  # The config is the same throughout a report.
        mark, panels = part(group, alike)
        spec["data"].append({"name": name, "values": panels})
        spec["marks"].append(mark | {"from": {"data": name}})
    return spec


def _whole(group: Vega, plots: list[Plot]) -> tuple[Vega, list[Vega]]:
    used = {part: list(compress(group[part], _used(plots[0]))) for part in ("data", "marks")}
    return group | used, [_panel(plot) for plot in plots]


def _bodies(group: Vega, plots: list[Plot]) -> tuple[Vega, list[Vega]]:
    body = {part: value for part, value in group.items() if part not in _CAPTIONS}
    body["scales"] = [scale for scale in group["scales"] if scale["name"] in ("x", "y")]
    body["axes"] = [_plain_if_possible(axis, plots) for axis in group["axes"]]
    return _whole(body, plots)


def _plain_if_possible(axis: Vega, plots: list[Plot]) -> Vega:
    """Vega compiles the wording of short numbers anew for each chart, and few have any."""
    if any(plot.guides[axis["scale"]].get("format") == SHORT_FORMAT for plot in plots):
        return axis
    return {key: value for key, value in axis.items() if key != "encode"}


def _captions(group: Vega, plots: list[Plot]) -> tuple[Vega, list[Vega]]:
    scales = [scale for scale in group["scales"] if scale["name"] not in ("x", "y")]
    return group | {"scales": scales, "axes": [], "data": [], "marks": []}, [_caption_panel(plot) for plot in plots]


def _caption_panel(plot: Plot) -> Vega:
    """Both start at the chart's left edge, however wide the y axis' labels are."""
    title, legend = plot.guides["title"], plot.guides["legend"]
    return {"area": (0, 0), "title": title | {"dx": 0}, "legend": legend | {"legendX": 0}}


def _caption_key(plot: Plot) -> Hashable:
    return tuple(plot.keys.items()), json.dumps(_caption_panel(plot))


def _kind(plot: Plot) -> Hashable:
    """All that shapes a chart and is not in its `_panel`."""
    axes = tuple((axis.ruler, axis.field) for axis in plot.axes.values())
    layers = tuple((layer.style, *layer.columns) for layer in plot.layers)
    return axes, layers, tuple(plot.keys.items()), plot.guides["x"]["labelOverlap"], plot.locale["name"]


def _used(plot: Plot) -> list[bool]:
    return [bool(layer) for layer in plot.layers]


def _panel(plot: Plot) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for layer in filter(None, plot.layers):
        if layer.style.mark == "dots":
            data[layer.style.name] = [{"path": cloud_path(plot, layer), "diameter": round(layer.style.size**0.5, 1)}]
        else:
            table = plot.table(thinned(plot, layer))
            data[layer.style.name] = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    sizes = {layer.style.name: layer.style.size for layer in plot.layers}
    domains = {name: plot.axes[name].domain for name in ("x", "y")}
    return {"area": plot.area, "domains": domains, "sizes": sizes, "data": data, **plot.guides}


def _compiled(plot: Plot, accent: str) -> tuple[Vega, Vega]:
    """Vega's config, and the chart as a group mark that takes from each panel whatever was this plot's own."""
    import altair as alt

    from fitsheet.render.charts.specification import altair_chart

    with alt.utils.schemapi.debug_mode(False):  # Validating takes longer than drawing. The tests do it.
        chart = altair_chart(plot, accent, lambda layer: alt.NamedData(layer.style.name, format={"parse": None}))
        # The chart's own `to_dict` would copy every layer twice, and apply any theme that a notebook has set.
        lite = alt.SchemaBase.to_dict(chart, validate=False, context={"top_level": False, "datasets": {}})
    vega = converter().vegalite_to_vega(lite)

    for scale in vega["scales"]:
        if scale["name"] in ("x", "y"):
            scale |= {"domain": _own(f"domains.{scale['name']}"), "clamp": True}  # Cheaper than a clipping path.
            scale["zero"] = False  # Vega-Lite sets it if this plot's domain holds zero, as the next one's may not.
    # One y axis draws its own grid, where Vega-Lite has a second one for that.
    vega["axes"] = [{**axis, "grid": axis["scale"] == "y"} for axis in vega["axes"] if axis.get("labels", True)]
    guides = [(axis["scale"], axis) for axis in vega["axes"]]
    guides += [("title", vega["title"]), *(("legend", legend) for legend in vega.get("legends", []))]
    for name, guide in guides:
        guide |= {key: _own(f"{name}.{key}") for key in plot.guides[name] if key != "labelOverlap"}
        guide["aria"] = False  # The page gives the whole chart one alternative text.

    # Measuring text would double the time that Vega takes, and it skips text of no size. It needs to measure only the
    # legend and crowded ticks. The size that text is shown in is set by `Picture`.
    vega["title"]["fontSize"] = 0
    for axis in vega["axes"]:
        axis["titleFontSize"] = 0
        if not plot.guides[axis["scale"]].get("labelOverlap"):
            axis["labelFontSize"] = 0

    signals = {"panel": "parent", "width": "parent.area[0]", "height": "parent.area[1]"}
    box = {"x": {"signal": "-datum.title.dx"}, "y": {"value": TITLE_ROOM}}
    box |= {"width": {"signal": "datum.area[0]"}, "height": {"signal": "datum.area[1]"}}
    group = {
        "type": "group",
        "role": "panel",
        "encode": {"update": box},
        "signals": [{"name": name, "update": value} for name, value in signals.items()],
        "data": [{"name": layer.style.name, "values": _own(f"data.{layer.style.name}")} for layer in plot.layers],
        "marks": [_repeatable(mark, plot, layer) for mark, layer in zip(vega["marks"], plot.layers, strict=False)],
    }
    parts = {part: vega[part] for part in ("scales", "axes", "legends", "title") if part in vega}
    return vega["config"], group | parts


def _repeatable(mark: Vega, plot: Plot, layer: Layer) -> Vega:
    encoding = mark["encode"]["update"]
    if layer.style.mark == "dots":
        pen = {"path": {"field": "path"}, "strokeWidth": {"field": "diameter"}, "strokeCap": {"value": "round"}}
        return {"type": "path", "from": mark["from"], "encode": {"update": pen | {"stroke": encoding["fill"]}}}
    encoding.pop("tooltip", None)  # An SVG has none; the tips come from `description`.
    if layer.style.mark == "point":
        encoding["size"] = _own(f"sizes.{layer.style.name}")
    for column, field in plot.fields(layer).items():
        if column in plot.axes:  # A tenth of a pixel is enough, and keeps the files small.
            encoding[column] = {"signal": f"round(10 * scale('{column[0]}', datum.{field})) / 10"}
    return mark | {"clip": False}


def _own(path: str) -> Vega:
    return {"signal": f"panel.{path}"}
