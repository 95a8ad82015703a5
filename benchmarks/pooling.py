"""Measures `model.pool`.  Usage: pooling.py [FOLDER]

It gives the coverage of pooled intervals on simulated groups. With a folder of regressions (an `index.json` that gives
each CSV's `y`, `x` and `by`) it instead compares held-out errors with those of R's lme4.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import fitsheet

GROUPS_PER_CELL = 360
SIZES = (8, 4, 12, 8, 1)  # Rows, for each group in turn.
KNOWN_ROWS, LEAST_UNSEEN, MOST_UNSEEN, FEWEST_GROUPS, DRAWS = 8, 5, 40, 3, 3


def pooled(known: pl.DataFrame, unseen: pl.DataFrame, x: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The coefficients, and the unseen rows beside their predictions."""
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.parquet")
        unseen.select("g", *x).write_parquet(plan)
        model = {"y": "y", "x": x, "by": "g", "pool": True}
        result = fitsheet.analyse(known.select("g", "y", *x), model=model, predict={"path": str(plan)})
    points = unseen.drop(x).with_columns(point_number=pl.int_range(1, pl.len() + 1).over("g"))
    return result.coefficients, points.join(result.predictions, on=["g", "point_number"])


def simulated(groups: int, slope_spread: float, rng: np.random.Generator) -> pl.DataFrame:
    """Each group's slope and one new row: whether they lie in their intervals. Groups differ in their noise too."""
    sizes = np.resize(SIZES, groups)
    slope, level, noise = (
        1 + slope_spread * rng.normal(size=groups),
        rng.normal(size=groups),
        rng.lognormal(0, 0.3, groups),
    )
    g = np.append(np.repeat(np.arange(groups), sizes), np.arange(groups))
    x = rng.normal(size=len(g))
    rows = pl.DataFrame({"g": g, "x": x, "y": level[g] + slope[g] * x + noise[g] * rng.normal(size=len(g))})
    rows = rows.with_columns(g=pl.format("g{}", "g"), slope=slope[g], size=sizes[g])
    coefficients, points = pooled(rows[:-groups], rows[-groups:], ["x"])
    ends = pl.col("reported_low"), pl.col("reported_high")
    points = points.select("g", "slope", "size", new_row=pl.col("y").is_between(*ends))
    both = coefficients.filter(term="x").join(points, on="g")
    return both.select("size", "new_row", slope=pl.col("slope").is_between(*ends))


def coverage() -> pl.DataFrame:
    rng, cells = np.random.default_rng(1), []
    for groups in (3, 5, 10, 40):
        for spread in (0.0, 0.3, 1.5):
            runs = pl.concat(simulated(groups, spread, rng) for _ in range(GROUPS_PER_CELL // groups))
            cells.append(runs.with_columns(groups=groups, spread=spread))
    shares = pl.col("slope", "new_row")
    of_one_row = shares.filter(pl.col("size") == 1).mean().name.suffix("_of_one_row")
    return pl.concat(cells).group_by("groups", "spread", maintain_order=True).agg(shares.mean(), of_one_row)


def against_lme4(folder: Path) -> pl.DataFrame:
    """For each case, the held-out error over that of the groups' own lines."""
    made, inputs = [], {}
    for name, case in json.loads((folder / "index.json").read_bytes()).items():
        if not case["by"]:
            continue
        data = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None).drop_nulls([case["y"], *case["x"]])
        x = {f"x{index}": pl.col(column).cast(pl.Float64) for index, column in enumerate(case["x"])}
        data = data.select(
            g=pl.format("g{}", pl.col(case["by"][0]).rank("dense").fill_null(0)),
            y=pl.col(case["y"]).cast(pl.Float64),
            **x,
        )
        data = data.filter(pl.len().over("g") >= KNOWN_ROWS + LEAST_UNSEEN)
        for draw in range(DRAWS if data["g"].n_unique() >= FEWEST_GROUPS else 0):
            rows = data.sample(fraction=1, shuffle=True, seed=draw).with_columns(place=pl.int_range(pl.len()).over("g"))
            rows = rows.filter(pl.col("place") < KNOWN_ROWS + MOST_UNSEEN)
            rows = rows.with_columns(known=pl.col("place") < KNOWN_ROWS, case=pl.lit(name), draw=draw)
            _, points = pooled(rows.filter("known"), rows.filter(~pl.col("known")), list(x))
            made.append(points.select("case", "draw", "g", "place", "y", "fitted", ours="reported_estimate"))
            inputs[f"{name}-{draw}.csv"] = rows
    with tempfile.TemporaryDirectory() as scratch:
        for file, rows in inputs.items():
            rows.write_csv(Path(scratch, file))
        script = Path(__file__).parent / "peers" / "mixed_model.R"
        theirs = pl.read_csv(subprocess.run(["Rscript", script, scratch], capture_output=True, check=True).stdout)
    both = pl.concat(made).drop_nulls().join(theirs, on=["case", "draw", "g", "place"])
    errors = {name: (pl.col(name) - pl.col("y")).pow(2).mean().sqrt() for name in ("fitted", "ours", "lme4")}
    ratios = both.group_by("case").agg(groups=pl.n_unique("g"), **errors).sort("case")
    return ratios.select("case", "groups", pl.col("ours", "lme4") / pl.col("fitted"))


if __name__ == "__main__":
    pl.Config.set_tbl_rows(-1).set_float_precision(3)
    if len(sys.argv) > 1:
        cases = against_lme4(Path(sys.argv[1]))
        print(cases, cases.select(pl.col("ours", "lme4").log().mean().exp()), sep="\n")
    else:
        print(coverage())
