"""Measures "what changed": a replay of real data, and false and true alarms on simulated data.

python benchmarks/changes.py replay [--show] [--set KEY=VALUE ...]
python benchmarks/changes.py slopes [--runs 200] [--seed 0] [--only NAME]
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

from fitsheet.config import make_config, read_config
from fitsheet.resources import bundled
from fitsheet.run.stages import run_config

MONTHS_REPLAYED = 24
BROKEN_CITY, BREAKS = "Austin", {"Austin, halved": 0.5, "Austin, doubled": 2}
RUNS_PER_SERIES = 5


def with_breaks(sales: pl.DataFrame, start: str) -> pl.DataFrame:
    """Beside the real cities, copies of one whose sales change for good at `start`."""
    copies = [
        sales.filter(city=BROKEN_CITY).with_columns(
            city=pl.lit(name), sales=pl.when(pl.col("month") >= start).then(pl.col("sales") * factor).otherwise("sales")
        )
        for name, factor in BREAKS.items()
    ]
    return pl.concat([sales, *copies], how="vertical_relaxed")


def replay(overrides: list[str], show: bool) -> None:
    """Run the Texas example as of each of its last 24 months, after one run to start from."""
    example = bundled("configs") / "housing-trend.yaml"
    sales = pl.read_csv(example.parent / "data/txhousing.csv")
    months = sales["month"].unique().sort().tail(MONTHS_REPLAYED + 1)
    start = months[MONTHS_REPLAYED // 2]
    sales, runs = with_breaks(sales, start), []
    with tempfile.TemporaryDirectory() as output:
        for month in months:
            config = read_config(example, ["report.formats=[]", *overrides, f"data.as_of={month}"])
            outcome = run_config(config, Path(output), frame=sales)
            if outcome.record.previous_run:
                runs.append(pl.read_parquet(outcome.folder / "changes.parquet").with_columns(month=pl.lit(month)))
    changes, is_planted = pl.concat(runs), pl.col("city").is_in(list(BREAKS))
    real = changes.remove(is_planted)
    if show:
        for month, city, message in changes.select("month", "city", "message").iter_rows():
            print(f"{month} {city}: {message}")
    print(f"The real cities: {real.height} changes in {len(runs)} runs, {dict(Counter(real['kind']))}")
    for name in BREAKS:
        told = changes.filter(city=name).group_by("kind", maintain_order=True).agg(pl.first("month"))
        print(f"{name} from {start}, first told as: {dict(told.iter_rows())}")


@dataclass(frozen=True)
class Scenario:
    groups: int = 40
    periods: int = 60
    added: int = 1
    """Periods added between runs."""
    rolling: bool = False
    persistence: float = 0
    trend: bool = False
    """x is the time itself."""
    errors: str = "normal"
    change: float = 0
    """Added to the first group's slope in the new periods. The slope is 1, and x and the errors have unit spread."""


YEARLY, AR = Scenario(added=12), Scenario(persistence=0.7)
STABLE = {
    "one new period": Scenario(),
    "twelve new periods": YEARLY,
    "one group": replace(YEARLY, groups=1),
    "1,000 groups": replace(YEARLY, groups=1000),
    "twelve periods, then three more": Scenario(periods=12, added=3),
    "rolling window": Scenario(periods=36, rolling=True),
    "rolling window, twelve new": replace(YEARLY, periods=36, rolling=True),
    "no row shared": Scenario(added=60, rolling=True),
    "AR(0.7)": AR,
    "AR(0.7), twelve new": replace(AR, added=12),
    "AR(0.7) trend, twelve new": replace(AR, added=12, trend=True),
    "AR(0.7) trend, rolling window": replace(AR, periods=36, added=6, trend=True, rolling=True),
    "fan-shaped spread": replace(YEARLY, errors="fan"),
    "heavy tails": Scenario(errors="t5"),
    "heavy tails, twelve new": replace(YEARLY, errors="t5"),
}
MOVED = {
    "slope triples for twelve periods": replace(YEARLY, change=2),
    "slope doubles for thirty": Scenario(added=30, change=1),
    "slope triples, rolling window": replace(YEARLY, periods=36, rolling=True, change=2),
    "slope triples for thirty, AR(0.7)": replace(AR, added=30, change=2),
    "slope doubles, no row shared": Scenario(added=60, rolling=True, change=1),
}


def simulate(scenario: Scenario, periods: int, draw: np.random.Generator) -> pl.DataFrame:
    shape, rho = (scenario.groups, periods + 50), scenario.persistence

    def persistent(shocks: np.ndarray) -> np.ndarray:
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[:, 50:]

    group, time = np.indices((scenario.groups, periods))
    x = time / 20 if scenario.trend else persistent(draw.normal(size=shape))
    errors = persistent(draw.standard_t(5, shape) if scenario.errors == "t5" else draw.normal(size=shape))
    errors *= np.exp(x / 2) if scenario.errors == "fan" else 1
    slope = 1 + scenario.change * ((group == 0) & (time >= scenario.periods))
    return pl.DataFrame({"g": group.ravel(), "t": time.ravel(), "x": x.ravel(), "y": (slope * x + errors).ravel()})


def share_with_a_move(scenario: Scenario, runs: int, draw: np.random.Generator) -> float:
    """Of runs with a `slope_moved`: in any group on stable data, and in the changed group otherwise."""
    config = make_config({"model": {"y": "y", "x": "x", "by": "g", "time": "t"}, "report": {"formats": []}})
    steps, alarms = 1 if scenario.change else RUNS_PER_SERIES, []
    while len(alarms) < runs:
        data = simulate(scenario, scenario.periods + steps * scenario.added, draw)
        with tempfile.TemporaryDirectory() as output:
            for step in range(steps + 1):
                end = scenario.periods + step * scenario.added
                seen = data.filter(pl.col("t").is_between(end - scenario.periods if scenario.rolling else 0, end - 1))
                changes = pl.read_parquet(run_config(config, Path(output), frame=seen).folder / "changes.parquet")
                moved = changes.filter(kind="slope_moved")["g"]
                alarms += [("0" in moved if scenario.change else not moved.is_empty())] if step else []
    return float(np.mean(alarms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["replay", "slopes"])
    parser.add_argument("--show", action="store_true", help="print every change")
    parser.add_argument("--set", action="append", default=[], help="override a key of the replayed config")
    parser.add_argument("--runs", type=int, default=200, help="for each stable scenario; a quarter for the others")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the scenarios whose names hold this text")
    arguments = parser.parse_args()
    if arguments.measure == "replay":
        replay(arguments.set, arguments.show)
        return
    for title, scenarios, runs in (("False alarms", STABLE, arguments.runs), ("Found", MOVED, arguments.runs // 4)):
        for name, scenario in scenarios.items():
            if arguments.only in name:
                share = share_with_a_move(scenario, runs, np.random.default_rng([arguments.seed, *name.encode()]))
                print(f"{title}, {name}: {share:.1%} of {runs} runs", flush=True)


if __name__ == "__main__":
    main()
