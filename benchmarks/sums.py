"""How often the 95% interval of a sum holds the truth, in simulation.  Usage: sums.py [SEED]"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.signal import lfilter

import fitsheet
from fitsheet.stats.algebra import Floats

GROUPS, PERIODS, CUT = 1000, 104, 78
WEEKS = pl.date_range(date(2022, 1, 3), date(2025, 1, 1), "1w", eager=True)[:PERIODS]
MODEL = {"y": "y", "x": "x", "by": "g", "time": "week"}
Trial = tuple[str, pl.DataFrame, Floats | float]


def panel(x: Floats, y: Floats) -> pl.DataFrame:
    groups = np.repeat(np.arange(GROUPS), PERIODS)
    return pl.DataFrame({"g": groups, "week": pl.concat([WEEKS] * GROUPS), "x": x.ravel(), "y": y.ravel()})


def carried(values: Floats, share: float) -> Floats:
    return np.asarray(lfilter([1], [1, -share], values))


def placebos(x: Floats, noise: Floats, other: Floats) -> Iterator[Trial]:
    cases: dict[str, tuple[Floats, dict[str, Any]]] = {
        "independent errors": (x + noise, {}),
        **{f"errors keep {share}": (x + carried(noise, share), {}) for share in (0.5, 0.9)},
        "a random walk": (x + carried(noise, 1), {}),
        "a walk under noise": (x + 0.3 * carried(noise, 1) + other, {}),
        "time alone, a walk": (carried(noise, 1), {"x": "week"}),
        "log of y, errors keep 0.7": (np.exp(x / 2 + carried(noise, 0.7) / 5), {"log": "y"}),
    }
    for name, (y, model) in cases.items():
        result = fitsheet.analyse(panel(x, y), model=MODEL | model | {"intervention": str(WEEKS[CUT])})
        yield f"Intervention: {name}", result.totals, 0


def scenarios(x: Floats, noise: Floats) -> Iterator[Trial]:
    price, stock = np.exp(carried(x, 0.8) / 5), carried(np.exp(x), 0.6)
    units = np.exp(carried(noise, 0.9) / 10) / price
    cases: dict[str, tuple[Floats, Floats, Floats, dict[str, Any]]] = {
        "elasticity, errors keep 0.9": (price, units, units / 1.05 - units, {"log": ["x", "y"]}),
        "carry-over searched for": (np.exp(x), stock + 2 * noise, 0.05 * stock, {"carryover": {"x": "auto"}}),
    }
    for name, (values, y, change, model) in cases.items():
        result = fitsheet.analyse(panel(values, y), model=MODEL | model, predict={"scenarios": {"it": {"x": "+5%"}}})
        yield f"Scenario: {name}", result.totals, change.sum(axis=1)


def plans(x: Floats, noise: Floats, path: Path) -> Iterator[Trial]:
    cases: dict[str, tuple[Floats, dict[str, Any]]] = {
        "no time, log of y": (np.exp(x + noise / 2), {"log": "y", "time": None}),
        "dated, errors keep 0.7": (50 + x + carried(noise, 0.7), {}),
    }
    for name, (y, model) in cases.items():
        data, is_planned = panel(x, y), pl.col("week") >= WEEKS[CUT]
        data.filter(is_planned).drop("y").write_csv(path)
        predict = {"path": str(path), "totals": True}
        result = fitsheet.analyse(data.filter(~is_planned), model=MODEL | model, predict=predict)
        yield f"Plan: {name}", result.totals, y[:, CUT:].sum(axis=1)


def main(seed: int) -> None:
    x, noise, other = np.random.default_rng(seed).normal(size=(3, GROUPS, PERIODS))
    with tempfile.TemporaryDirectory() as folder:
        trials = [*placebos(x, noise, other), *scenarios(x, noise), *plans(x, noise, Path(folder, "plan.csv"))]
    for name, totals, truth in trials:
        low, high = totals.drop_nulls("g").select("reported_low", "reported_high").to_numpy().T
        print(f"| {name} | {np.mean((low <= truth) & (truth <= high)):.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
