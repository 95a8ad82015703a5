"""Times single stages in this process, after their imports."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

from fitsheet.config import read_config
from fitsheet.execution.machine import execution
from fitsheet.render import warm_ups
from fitsheet.run.analyse import analyse, read_inputs


def load_beside_duckdb(folder: Path, repeats: int) -> dict[str, str]:
    """Our load, which ends with the usable rows kept, against DuckDB's read into a table."""
    config = read_config(folder / "config.yaml")

    def ours() -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch, execution(config, Path(scratch)) as means:
            read_inputs(config, means)

    def theirs() -> None:
        with duckdb.connect() as connection:
            connection.execute(
                "CREATE TABLE data AS FROM read_csv(?, header = true, columns = {g: VARCHAR, x: DOUBLE, y: DOUBLE})",
                [str(folder / "data.csv")],
            )

    our_seconds, their_seconds = (statistics.median(_seconds(read) for _ in range(repeats)) for read in (ours, theirs))
    return {
        "fitsheet's load": f"{our_seconds:.2f} s",
        "DuckDB's typed read": f"{their_seconds:.2f} s",
        "Ratio": f"{our_seconds / their_seconds:.2f}",
    }


def partition_costs(folder: Path) -> dict[str, str]:
    """Each task's share: divide the spilled rows, read a partition, fit and check it, and write its rows."""
    config = read_config(folder / "config.yaml")
    warm = warm_ups(config.report)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, execution(config, Path(scratch), warm) as means:
        dataset, store = read_inputs(config, means)[0]
        marks = [time.process_time()]
        analyse(dataset, store, means, lambda done, total: marks.append(time.process_time()))
        written = sum(path.stat().st_size for path in Path(scratch).rglob("*"))
    tasks, rows, cpu_seconds = len(marks) - 1, int(dataset.labels["n"].sum()), marks[-1] - marks[0]
    return {
        "Partitions": f"{tasks:,}",
        "Rows in each": f"{rows // tasks:,}",
        "CPU for each": f"{cpu_seconds / tasks:.2f} s",
        "CPU per billion rows": f"{cpu_seconds / rows * 1e9 / 60:.0f} min",
        "Scratch per billion rows": f"{written / rows:.0f} GB",
    }


def _seconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
