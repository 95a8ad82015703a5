"""One table that suits every kind of model, and a model of each kind."""

from datetime import date

import numpy as np
import polars as pl

LAST = date(2024, 12, 1)
MODELS = {
    "controls": {"controls": ["price", "kind"]},
    "category": {"x": "kind", "controls": "spend"},
    "absorbed": {"controls": "clerk"},
    "weights": {"weights": "size"},
    "cluster": {"cluster": "clerk"},
    "lags": {"lags": {"spend": 2}},
    "carryover": {"carryover": {"spend": "auto"}},
    "bend": {"bend": {"spend": "auto"}},
    "several": {"y": ["sales", "price"], "controls": "kind"},
}
SUMS = {
    "model": {"x": ["spend", "price"], "carryover": {"spend": 0.3}, "intervention": "2024-01-01"},
    "predict": {"scenarios": {"more": {"spend": "+5%", "price": "-1"}}},
}


def shops():
    """Two stores over 120 months, sales = 100 + 3 spend + 10 where kind is b. Each has 20 clerks of its own."""
    draw = np.random.default_rng(3)
    months = pl.DataFrame({"month": pl.date_range(date(2015, 1, 1), LAST, "1mo", eager=True)})
    rows = pl.DataFrame({"store": ["East", "Yonder"]}).join(months, how="cross", maintain_order="left_right")
    spend, price = draw.uniform(10, 50, (2, rows.height)).round(2)
    kind = draw.choice(["a", "b", "c"], rows.height, p=[0.5, 0.25, 0.25])
    sales = (100 + 3 * spend + 10 * (kind == "b") + draw.uniform(-6, 6, rows.height)).round(2)
    clerk = pl.format("{} {}", "store", pl.int_range(pl.len()) % 20)
    return rows.with_columns(
        spend=spend, price=price, kind=kind, sales=sales, clerk=clerk, size=draw.uniform(1, 2, rows.height)
    )
