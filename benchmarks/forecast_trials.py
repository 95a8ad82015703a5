"""Tries the forecast on Texas home sales, and on simulated series whose future is known.

Usage: forecast_trials.py [SEED]   Prints the figures behind docs/accuracy.md, and fails if a target is missed.
"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import fitsheet
from fitsheet.run.own_share import subset

HORIZON = 12
MODEL = {"y": "y", "x": "t", "time": "t", "by": "g"}
ACTUAL = pl.col("y")
HOLDS = ACTUAL.is_between("reported_low", "reported_high")
FEWEST_JULYS_HELD, LEAST_COVERAGE = 4, 0.9
GROUPS, WORLDS, GROUPS_IN_A_WORLD = 500, 300, 20


def texas() -> bool:
    path = Path(__file__).parents[1] / "configs/data/txhousing.csv"
    data = pl.read_csv(path, try_parse_dates=True).select(g="city", t="month", y="sales").drop_nulls()
    last_year = data.select("g", pl.col("t").dt.offset_by("1y"), naive="y")
    print("| From July | Mean error | Last year's value | Coverage | All cities | Forecast | Interval |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    errors, held = [], 0
    for year in range(2010, 2015):
        past = data.filter(pl.col("t") <= date(year, 7, 1))
        result = fitsheet.analyse(past, model=MODEL | {"season": "month"}, predict={"horizon": HORIZON, "totals": True})
        made = result.predictions.join(data, ["g", "t"])
        ours, naive = (
            made.join(last_year, ["g", "t"]).select((pl.col("reported_estimate", "naive") - ACTUAL).abs().mean()).row(0)
        )
        totals = result.totals.filter(kind="forecast")
        actual = made.join(totals, "g", "semi")["y"].sum()
        estimate, low, high = totals.filter(pl.col("g").is_null()).select(pl.col("^reported_.*$")).row(0)
        errors.append((ours, naive))
        held += low <= actual <= high
        print(
            f"| {year} | {ours:.1f} | {naive:.1f} | {made.select(HOLDS.mean()).item():.0%} | {actual:,.0f} "
            f"| {estimate:,.0f} | {low:,.0f} to {high:,.0f} |"
        )
    ours, naive = np.mean(errors, axis=0)
    print(f"\nMean error {ours:.1f} against {naive:.1f}. The total's interval held {held} times.\n")
    return ours < naive and held >= FEWEST_JULYS_HELD


def as_rows(y: np.ndarray, **more: np.ndarray) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Monthly series, one in each row of the arrays, as their past and their future."""
    groups, periods = y.shape
    months = (np.datetime64("2025-01") + np.arange(HORIZON - periods, HORIZON)).astype("datetime64[D]")
    columns = {"g": np.repeat(np.arange(groups), periods).astype(str), "t": np.tile(months, groups)}
    rows = pl.DataFrame(columns | {name: values.ravel() for name, values in {"y": y, **more}.items()}).drop_nans()
    return rows.filter(pl.col("t").dt.year() < 2025), rows.filter(pl.col("t").dt.year() == 2025)


def grand_totals(rng: np.random.Generator) -> bool:
    """Many worlds are forecast in one run, and each is then summed as a split report is."""
    shape, common = (WORLDS, GROUPS_IN_A_WORLD, 60 + HORIZON), (WORLDS, 1, 60 + HORIZON)
    shocks = {
        "Nothing": 0,
        "Noise, as large as each group's own": rng.normal(0, 10, common),
        "A shock that fades, AR(0.8)": lfilter([1], [1, -0.8], rng.normal(0, 5, common)),
        "A random walk, too faint to see in one group": rng.normal(0, 2, common).cumsum(axis=2),
        "A strong random walk": rng.normal(0, 10, common).cumsum(axis=2),
    }
    print("| What the groups share | Coverage of the grand total |\n| --- | --- |")
    shares = []
    for name, shared in shocks.items():
        own = rng.normal(0, 2, shape).cumsum(axis=2) + rng.normal(0, 10, shape)
        season = 40 * np.sin(np.arange(shape[2]) * np.pi / 6)
        y = rng.lognormal(0, 0.5, (*shape[:2], 1)) * (600 + season + own + shared)
        past = as_rows(y.reshape(-1, shape[2]))[0]
        analysis = fitsheet.analyse(past, model=MODEL, predict={"horizon": HORIZON, "totals": True})._analyses["y"]
        worlds = analysis.dataset.labels["group_id"].to_numpy().reshape(shape[:2])
        held = 0
        for ids, actual in zip(worlds.tolist(), y[:, :, -HORIZON:].sum(axis=(1, 2)), strict=True):
            whole = subset(analysis, ids).results.totals.filter(pl.col("group_id").is_null(), kind="forecast")
            held += whole.with_columns(y=actual).select(HOLDS).item()
        shares.append(held / WORLDS)
        print(f"| {name} | {shares[-1]:.0%} |")
    print()
    return min(shares) >= LEAST_COVERAGE


def hard_cases(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, dict[str, np.ndarray]]]:
    shape = (GROUPS, 60 + HORIZON)

    def wandering() -> np.ndarray:
        season = 20 * np.sin(np.arange(shape[1]) * np.pi / 6)
        return 300 + season + rng.normal(0, 4, shape).cumsum(axis=1) + rng.normal(0, 6, shape)

    is_past = np.arange(shape[1]) < 60
    yield "A wandering level with a season", wandering(), {}
    yield (
        "A third of the months missing",
        np.where(is_past & (rng.random(shape) < 1 / 3) & (np.arange(shape[1]) != 59), np.nan, wandering()),
        {},
    )
    yield "The last value doubled", wandering() * np.where(np.arange(shape[1]) == 59, 2, 1), {}
    yield "The last but one doubled", wandering() * np.where(np.arange(shape[1]) == 58, 2, 1), {}
    yield "The last month a third done", wandering() * np.where(np.arange(shape[1]) == 59, 1 / 3, 1), {}
    yield "A step up, six months before the end", wandering() + 100 * (np.arange(shape[1]) >= 54), {}
    price, promo = 10 + lfilter([1], [1, -0.7], rng.normal(0, 1, shape)), 1.0 * (rng.random(shape) < 0.15)
    yield (
        "Planned prices and promotions",
        wandering() - 12 * (price - 10) + 60 * promo,
        {"price": price, "promo": promo},
    )
    yield "Eight months of data", (300 + rng.normal(0, 4, shape).cumsum(axis=1) + rng.normal(0, 6, shape))[:, -20:], {}
    yield "Sparse counts, 0.3 a month", rng.poisson(0.3, shape).astype(np.float64), {}


def simulated(rng: np.random.Generator, folder: Path) -> bool:
    print("| Series | Error over the line's | Bias | Coverage |\n| --- | --- | --- | --- |")
    coverages = []
    for name, y, more in hard_cases(rng):
        past, future = as_rows(y, **more)
        model, predict = MODEL | ({"season": "month"} if y.shape[1] > 2 * HORIZON else {}), {"horizon": HORIZON}
        if more:
            future.drop("y").write_csv(folder / "plan.csv")
            model, predict = model | {"x": "price", "controls": "promo"}, {"path": str(folder / "plan.csv")}
        made = fitsheet.analyse(past, model=model, predict=predict).predictions
        made = made.join(future.select("g", "y", time_value="t"), ["g", "time_value"])
        ours, line = made.select((pl.col("reported_estimate", "fitted") - ACTUAL).pow(2).mean().sqrt()).row(0)
        bias, coverage = made.select(bias=pl.sum("reported_estimate") / ACTUAL.sum() - 1, coverage=HOLDS.mean()).row(0)
        coverages.append(coverage)
        print(f"| {name} | {ours / line:.2f} | {bias:+.1%} | {coverage:.0%} |")
    print()
    return min(coverages) >= LEAST_COVERAGE


def main(seed: str = "1") -> None:
    rng = np.random.default_rng(int(seed))
    with tempfile.TemporaryDirectory() as folder:
        held = [texas(), simulated(rng, Path(folder)), grand_totals(rng)]
    sys.exit(not all(held))


if __name__ == "__main__":
    main(*sys.argv[1:])
