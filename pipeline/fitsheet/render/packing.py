"""The groups without a page, compressed for the HTML file. `templates/scripts/views.js` unpacks the one asked for.

Vega takes five times as long over a chart as all the rest of its view. So where there are many, the file carries Vega
and the compiled Altair charts, and the reader's browser draws the few that are looked at.
"""

import base64
import gzip
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from fitsheet.render.charts.drawing import Recipes, draw
from fitsheet.render.charts.plot import Plot
from fitsheet.render.document import Document
from fitsheet.render.pdf.vectors import converter

_MOST_DRAWN_NOW = 75  # Drawing these takes as long as bundling Vega does, about a second.
_VIEWS_PER_PACKET = 100  # Enough to compress well, and few enough to unpack at a click.
_VEGA_NOTICE = "/* Vega, Vega-Lite and Vega-Embed: (c) University of Washington Interactive Data Lab, BSD-3-Clause */\n"


def packed_views(documents: Sequence[Document]) -> dict[str, Any]:
    """`places` gives each anchor's place among the `packets`. It is empty if every group has a page."""
    count, accent = sum(each.report.view_count for each in documents), documents[0].report.settings.accent
    recipes = Recipes(accent) if count > _MOST_DRAWN_NOW else None
    places: dict[str, int] = {}
    packets: list[str] = []
    waiting: list[tuple[str, str, Plot | None]] = []
    for document in documents:
        for anchor, markup, plot in document.views():
            places[anchor] = len(packets)
            waiting.append((anchor, markup, plot))
            if len(waiting) == _VIEWS_PER_PACKET or len(places) == count:
                packets.append(_packet(waiting, recipes, accent))
                waiting = []
    if not recipes:
        return {"places": places, "packets": packets}
    return {"places": places, "packets": packets, "specs": _packed(recipes.specs), "vega": _vega()}


def _packet(views: list[tuple[str, str, Plot | None]], recipes: Recipes | None, accent: str) -> str:
    plots = {place: plot for place, (_, _, plot) in enumerate(views) if plot}
    if recipes:
        charts = {place: recipes.add(plot) for place, plot in plots.items()}
    else:
        charts = {place: {"shapes": shapes} for place, shapes in draw(plots, accent).items()}
    return _packed({anchor: {"markup": markup, **charts.get(at, {})} for at, (anchor, markup, _) in enumerate(views)})


@cache
def _vega() -> str:
    return _packed(_VEGA_NOTICE + converter().javascript_bundle("window.vegaEmbed = vegaEmbed;"))


def _packed(content: object) -> str:
    text = json.dumps(content, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()
