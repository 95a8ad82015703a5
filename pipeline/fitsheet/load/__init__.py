"""Reads the input into usable rows, and accounts for the rest."""

from pathlib import Path

import polars as pl

from fitsheet.config import Config
from fitsheet.tables.dataset import ColumnKind, Dataset, InputFile, Ledger, RowSink, Study, by_column
from fitsheet.tables.schemas import POINTS, x_column


def load(config: Config, sink: RowSink, *, scratch: Path, memory: int, threads: int, frame: object = None) -> Dataset:
    """Reads one clean CSV or Parquet file."""
    model = config.model
    path = config.origin.folder / (config.data.path or ("frame",))[0]
    if isinstance(frame, pl.DataFrame):
        table = frame
    elif path.suffix == ".parquet":
        table = pl.read_parquet(path)
    else:
        table = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None, null_values=["NA"])
    measures = {"y_value": model.y} | {x_column(i): x for i, x in enumerate(model.x)}
    measures |= {"time_value": model.time} if model.time else {}
    kinds: dict[str, ColumnKind] = {n: "date" if table[n].dtype == pl.Date else "number" for n in measures.values()}
    by = [by_column(i) for i in range(len(model.by))]
    rows = table.select(
        pl.int_range(1, pl.len() + 1).alias("row"),
        *(pl.col(name).to_physical().cast(pl.Float64).alias(ours) for ours, name in measures.items()),
        *(pl.col(name).cast(pl.String).alias(ours) for ours, name in zip(by, model.by, strict=True)),
        *([pl.col(model.id).cast(pl.String).alias("row_label")] if model.id else []),
    ).with_columns(label=pl.concat_str(by, separator=" / ") if by else pl.lit("All data"))
    logged = [pl.col(ours) > 0 for ours, name in measures.items() if name in model.log]
    usable = pl.all_horizontal(pl.col(*measures).is_finite(), *logged).fill_null(False)
    rows = rows.with_columns(group_id=(pl.col("label").rank("dense") - 1).cast(pl.UInt32))
    labels = rows.group_by("group_id", *by, "label").agg(n=usable.sum().cast(pl.Int64)).sort("group_id")
    dropped = (
        rows.filter(~usable)
        .group_by("group_id")
        .agg(reason=pl.lit("missing"), rows=pl.len().cast(pl.Int64), first_rows=pl.col("row").head(5), deliberate=False)
    )
    kept = rows.filter(usable).drop("label", *by)
    sink.append(kept)
    at = [
        {x_column(i): float(p[x]) for i, x in enumerate(model.x)} | {"point_number": n + 1, "point_source": "at"}
        for n, p in enumerate(config.predict.at)
    ]
    points = labels.select("group_id").join(pl.DataFrame(at), how="cross") if at else labels.select("group_id").clear()
    origins = pl.DataFrame({"first_row": [1], "source_file": [path.name], "first_line": [2]})
    ledger = Ledger((InputFile(str(path), None, None, None),), (), dict(kinds), dropped, origins)
    times = kept.select(pl.min("time_value"), last=pl.max("time_value")).row(0) if model.time else None
    return Dataset(Study(config, kinds), labels, POINTS.conform(points, len(model.x)), ledger, times)
