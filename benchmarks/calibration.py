"""Measures false alarms, detection and coverage on simulated data whose truth is known.

Usage: calibration.py [SEED] [SCENARIO ...]   Prints the figures behind docs/accuracy.md.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.signal import lfilter

import fitsheet

SLOPE = 2.0


@dataclass
class Sample:
    """One group per array row. The last column of each is held back and predicted."""

    x: np.ndarray
    y: np.ndarray
    slope: float | None = SLOPE
    planted: int = 0
    months: np.ndarray | None = None
    model: dict = field(default_factory=dict)


def cross_sections(rng: np.random.Generator) -> dict[str, Callable[[], Sample]]:
    def make(n, groups=1000, k=1, x=None, noise=None, outliers=0, by=0.0, far=False, slope=SLOPE):
        def sample():
            shape = (groups, n + 1)
            xs = (x or (lambda size: rng.uniform(1, 10, size)))((k, *shape))
            y = slope * xs.sum(axis=0) + (noise or (lambda x: rng.normal(size=shape)))(xs[0])
            if far:
                xs[0, :, :outliers] = 20 + 0.3 * rng.normal(size=(groups, outliers))
            elif outliers:
                y[:, :outliers] = slope * xs.sum(axis=0)[:, :outliers] + by
            return Sample(xs, y, None if outliers else slope, outliers)

        return sample

    def skewed(size):
        return rng.lognormal(0, 1, size)

    def fan(x):
        return 0.3 * x * rng.normal(size=x.shape)

    def counts(rate):
        def sample():
            x = rng.integers(1, 6, (1, 1000, 101)).astype(float)
            return Sample(x, rng.poisson(rate * x[0]).astype(float), rate)

        return sample

    return {
        **{f"clean, {n} rows": make(n) for n in (8, 12, 20, 40, 100)},
        "clean, 1,000 rows": make(1000, 500),
        "clean, 100,000 rows": make(100_000, 40),
        "unrelated": make(100, slope=0),
        "five predictors, 20 rows": make(20, k=5),
        "five predictors, 100 rows": make(100, k=5),
        "skewed x": make(100, x=skewed),
        "fan, 30 rows": make(30, noise=fan),
        "fan, 100 rows": make(100, noise=fan),
        "fan, three predictors": make(100, k=3, noise=fan),
        "fan on skewed x": make(100, x=skewed, noise=fan),
        "t(5) errors, 100 rows": make(100, noise=lambda x: rng.standard_t(5, x.shape)),
        "t(3) errors, 100 rows": make(100, noise=lambda x: rng.standard_t(3, x.shape)),
        "t(5) errors, 100,000 rows": make(100_000, 20, noise=lambda x: rng.standard_t(5, x.shape)),
        "skewed errors": make(100, noise=lambda x: rng.exponential(size=x.shape)),
        "counts, mostly zero": counts(0.1),
        "counts near 3": counts(1.0),
        "one 6σ outlier in 100": make(100, outliers=1, by=6),
        "one of 12σ among t(5) errors": make(100, noise=lambda x: rng.standard_t(5, x.shape), outliers=1, by=15.5),
        "one 10σ outlier in 8": make(8, outliers=1, by=10),
        "three 10σ outliers in 20": make(20, outliers=3, by=10),
        "30 8σ outliers in 100": make(100, outliers=30, by=8),
        "100 7σ outliers in 100,000": make(100_000, 20, outliers=100, by=7),
        "ten masked in 100": make(100, outliers=10, far=True),
        "ten masked, five predictors": make(100, k=5, outliers=10, far=True),
        "thirty predictors, 500 rows": make(500, 200, k=30),
        "fifty masked, thirty predictors": make(500, 200, k=30, outliers=50, far=True),
    }


def time_series(rng: np.random.Generator) -> dict[str, Callable[[], Sample]]:
    def sticky(rho, n, groups=1000):
        return lfilter([1], [1, -rho], rng.normal(size=(groups, n + 100)))[:, 100:]

    def make(n=60, x=0.0, errors=0.0, slope=SLOPE, extra=None, kept=1.0, repeats=1, model=None):
        def sample():
            span = round(n / kept)
            months = np.sort(rng.random((1000, span)).argsort(axis=1)[:, :n], axis=1)
            months = np.column_stack([np.repeat(months, repeats, axis=1), months[:, -1] + 1])

            def at(rho):
                return np.take_along_axis(sticky(rho, span + 1), months, 1)

            xs = months.astype(float) if x == "time" else at(x)
            y = slope * xs + at(errors) + (extra(months) if extra else 0)
            return Sample(xs[None], y, slope, months=months, model=model or {})

        return sample

    def white(months):
        return rng.normal(size=months.shape)

    def season(months):
        return 2 * np.sin(months * np.pi / 6)

    return {
        "clean, 24 months": make(24),
        "clean, 60 months": make(),
        "clean trend": make(x="time"),
        "trend, AR(0.7), 24 months": make(24, "time", 0.7),
        "trend, AR(0.7)": make(x="time", errors=0.7),
        "trend, AR(0.9)": make(x="time", errors=0.9),
        "trend, AR(0.7), 30% missing": make(x="time", errors=0.7, kept=0.7),
        "AR(0.7) x and errors": make(x=0.7, errors=0.7),
        "the same, five rows a month": make(x=0.7, errors=0.7, repeats=5, extra=white),
        "drift under noise, 120 months": make(120, "time", 0.95, extra=lambda months: 3 * white(months)),
        "unrelated walks": make(x=1, errors=1, slope=0),
        "related walks": make(x=1),
        "seasonal, not modelled": make(extra=season),
        "seasonal, modelled, 36 months": make(36, extra=season, model={"season": "month"}),
        "a 3σ step": make(extra=lambda months: 3 * (months >= 35)),
    }


def measure(sample: Sample) -> dict[str, str]:
    k, groups, n = sample.x.shape[0], sample.y.shape[0], sample.y.shape[1] - 1
    names = [f"x{j}" for j in range(k)]
    columns = {"g": np.repeat(np.arange(groups), n + 1).astype(str), "y": sample.y.ravel()}
    columns |= dict(zip(names, sample.x.reshape(k, -1), strict=True))
    model = {"y": "y", "x": names, "by": "g", **sample.model}
    if sample.months is not None:
        columns["month"] = (np.datetime64("2015-01") + sample.months.ravel()).astype("datetime64[D]")
        model["time"] = "month"
    table, is_new = pl.DataFrame(columns), pl.int_range(pl.len()) % (n + 1) == n
    with tempfile.TemporaryDirectory() as folder:
        table.filter(is_new).drop("y").write_parquet(planned := f"{folder}/planned.parquet")
        result = fitsheet.analyse(table.filter(~is_new), model=model, predict={"path": planned})
    slopes = result.coefficients.filter(term="x0")
    planted = (pl.col("row") - 1) % n < sample.planted
    flags = result.rows.filter("outlier")
    warnings = result.findings.filter(level="warning")
    common = warnings["check"].value_counts(sort=True).filter(pl.col("count") >= groups / 20)
    new = result.predictions.join(table.filter(is_new).select("g", "y"), on="g")

    def share(count: float, of: int = groups) -> str:
        return f"{count / of:.1%}"

    covered = slopes.filter(pl.lit(sample.slope, pl.Float64).is_between("reported_low", "reported_high")).height
    return {
        "Groups with a false flag": share(flags.filter(~planted)["g"].n_unique()),
        "Outliers found": share(flags.filter(planted).height, groups * sample.planted) if sample.planted else "",
        "Slope covered": "" if sample.slope is None else share(covered),
        "New row covered": ""
        if sample.planted
        else share(new["y"].is_between(new["reported_low"], new["reported_high"]).sum()),
        "Significant": share(slopes["significant"].sum()),
        "Significant alone": share((slopes["reported_p_value"] < 0.05).sum()),
        "Any warning": share(warnings["g"].n_unique()),
        "Common warnings": ", ".join(f"{check} {count / groups:.0%}" for check, count in common.rows()),
    }


def main(seed: str = "1", *wanted: str) -> None:
    rng = np.random.default_rng(int(seed))
    for title, scenarios in (("Cross-section", cross_sections(rng)), ("Time series", time_series(rng))):
        chosen = [name for name in scenarios if not wanted or any(word in name for word in wanted)]
        for place, name in enumerate(chosen):
            figures = measure(scenarios[name]())
            if not place:
                print(f"\n| {title} | {' | '.join(figures)} |\n| --- |{' ---: |' * (len(figures) - 1)} --- |")
            print(f"| {name} | {' | '.join(figures.values())} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
