"""Seeded data for the benchmarks. Each writer takes the groups' sizes and returns its part of the config."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

Settings = dict[str, Any]
Writer = Callable[[Path, np.ndarray, np.random.Generator], Settings]

_ROWS_PER_BLOCK = 5_000_000
_LINE = {"y": "y", "x": "x", "by": "g"}


def around(groups: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Sizes from half of `rows` to one and a half times it."""
    return rng.integers(rows // 2, rows * 3 // 2 + 1, groups)


def equal(groups: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.full(groups, rows)


def uneven(groups: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Sizes by Zipf's law: the largest group holds over a quarter of the rows, and most have very few."""
    weights = np.arange(1, groups + 1) ** -1.3
    return rng.permutation(np.maximum(weights / weights.sum() * groups * rows, 5).astype(int))


def csv(folder: Path, sizes: np.ndarray, rng: np.random.Generator, predictors: int = 1) -> Settings:
    with (folder / "data.csv").open("wb") as file:
        for place, block in enumerate(_blocks(sizes, rng, predictors)):
            block.write_csv(file, float_precision=3, include_header=place == 0)
    return {"data": {"path": "data.csv"}, "model": _LINE | {"x": block.columns[1:-1]}}


def with_model(**keys: object) -> Writer:
    """`csv`, under these further keys of `model`."""

    def write(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
        settings = csv(folder, sizes, rng)
        return settings | {"model": settings["model"] | keys}

    return write


def with_levels(folder: Path, sizes: np.ndarray, rng: np.random.Generator, rows_each: int = 500) -> Settings:
    """One regression, in which each level has rows of its own and is held fixed."""
    levels = np.full(max(sizes.sum() // rows_each, 2), rows_each)
    return csv(folder, levels, rng) | {"model": {"y": "y", "x": "x", "controls": "g"}}


def with_responses(folder: Path, sizes: np.ndarray, rng: np.random.Generator, count: int) -> Settings:
    rows = pl.concat(_blocks(sizes, rng))
    responses = {f"y{index}": rows["y"] + rng.normal(0, 40, rows.height) for index in range(count)}
    rows.drop("y").with_columns(**responses).write_csv(folder / "data.csv", float_precision=3)
    return {"data": {"path": "data.csv"}, "model": _LINE | {"y": list(responses)}}


def with_recipients(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
    """One for each group. The command sets `SMTP_URL`."""
    readers = {"g": [f"Store {g}" for g in range(len(sizes))], "email": [f"{g}@example.com" for g in range(len(sizes))]}
    pl.DataFrame(readers).write_csv(folder / "readers.csv")
    mail = {"server": "${SMTP_URL}", "from": "reports@example.com", "recipients": "readers.csv"}
    return csv(folder, sizes, rng) | {"deliver": {"mail": mail}}


def with_unused_labels(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
    rows = pl.concat(_blocks(sizes, rng))
    labels = {f"kind_{levels}": rng.integers(levels, size=rows.height) for levels in (2, 5, 30, 500)}
    rows = rows.with_columns(**labels).with_columns(pl.format("Kind {}", name).alias(name) for name in labels)
    rows.write_csv(folder / "data.csv", float_precision=3)
    return {"data": {"path": "data.csv"}, "model": _LINE}


def messy_csv(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
    """As a German spreadsheet saves it: cp1252, a title, semicolons, decimal commas, a currency and missing values."""
    rows = pl.concat(_blocks(sizes, rng)).with_columns(
        pl.col("x", "y").round(2).cast(pl.String).str.replace(".", ",", literal=True)
    )
    rows = rows.with_columns(
        y=pl.when(pl.int_range(pl.len()) % 97 > 0).then(pl.col("y") + " €").otherwise(pl.lit("n/a"))
    )
    text = "Umsätze\r\n\r\n" + rows.write_csv(separator=";", line_terminator="\r\n")
    (folder / "data.csv").write_bytes(text.encode("cp1252"))
    return {"data": {"path": "data.csv"}, "model": _LINE}


def workbook(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
    pl.concat(_blocks(sizes, rng)).write_excel(folder / "data.xlsx")
    return {"data": {"path": "data.xlsx"}, "model": _LINE}


def monthly(folder: Path, sizes: np.ndarray, rng: np.random.Generator) -> Settings:
    """A trend, a yearly wave and autocorrelated noise."""
    groups, months = len(sizes), np.arange(sizes.max())
    noise = rng.normal(0, 20, (groups, len(months)))
    for month in months[1:]:
        noise[:, month] += 0.5 * noise[:, month - 1]
    y = 1000 + rng.normal(2, 1, (groups, 1)) * months + 80 * np.sin(months * np.pi / 6) + noise
    dates = (np.datetime64("2010-01") + months).astype("datetime64[D]")
    rows = pl.DataFrame(
        {"g": np.repeat(np.arange(groups), len(months)), "month": np.tile(dates, groups), "y": y.ravel()}
    )
    rows.with_columns(g=pl.format("Store {}", "g")).write_csv(folder / "data.csv", float_precision=3)
    model = {"y": "y", "x": "month", "by": "g", "time": "month", "season": "month"}
    return {"data": {"path": "data.csv"}, "model": model, "predict": {"horizon": 6}}


def _blocks(sizes: np.ndarray, rng: np.random.Generator, predictors: int = 1) -> Iterator[pl.DataFrame]:
    """Shuffled rows with a skewed x, a slope for each group, and one gross error in 200."""
    slopes, count = rng.normal(2, 1, len(sizes)), -(-sizes.sum() // _ROWS_PER_BLOCK)
    for block in range(count):
        share = (sizes + (block + np.arange(len(sizes))) % count) // count
        group = rng.permutation(np.repeat(np.arange(len(sizes)), share))
        x = {f"x{index or ''}": rng.lognormal(5, 0.5, group.size) for index in range(predictors)}
        noise = rng.normal(0, 40, group.size) * np.where(rng.random(group.size) < 0.005, 8, 1)
        rows = pl.DataFrame({"g": group, **x, "y": 500 + slopes[group] * sum(x.values()) + noise})
        yield rows.with_columns(g=pl.format("Store {}", "g"))
