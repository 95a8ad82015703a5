"""Fixtures that run a job into an output folder, as a schedule would."""

import json
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from fitsheet.cli import commands
from fitsheet.config import make_config
from fitsheet.run.stages import run_config

MODEL = {"y": "sales", "x": "spend", "by": "store", "time": "month"}


@pytest.fixture(scope="session")
def stores():
    """Three stores over 60 months, sales = 100 + 3 spend. The noise is bounded, so no row is an outlier by chance."""
    draw = np.random.default_rng(1)
    months = pl.DataFrame({"month": pl.date_range(date(2020, 1, 1), date(2024, 12, 1), "1mo", eager=True)})
    rows = pl.DataFrame({"store": ["East", "North", "West"]}).join(months, how="cross", maintain_order="left_right")
    spend = draw.uniform(10, 50, rows.height).round(2)
    sales = (100 + 3 * spend + draw.uniform(-4, 4, rows.height)).round(2)
    return rows.with_columns(spend=spend, sales=sales, order=pl.format("o{}", pl.int_range(pl.len())))


@dataclass
class Job:
    """Runs in this process, into one output folder."""

    folder: Path

    @property
    def output(self):
        return self.folder / "out"

    def settings(self, model=None, **settings):
        return {"model": MODEL | (model or {}), "report": {"formats": []}} | settings

    def run(self, frame, progress=None, **settings):
        return run_config(make_config(self.settings(**settings)), self.output, frame=frame, progress=progress)

    def table(self, name):
        return pl.read_parquet((self.output / "latest" / f"{name}.parquet").read_bytes())

    def changes(self, *frames, **settings):
        """Run on each frame in turn. Gives the last run's messages by (store, kind)."""
        for frame in frames:
            self.run(frame, **settings)
        return {(row.get("store"), row["kind"]): row["message"] for row in self.table("changes").to_dicts()}

    def config_file(self, frame, name="job", **settings):
        frame.write_csv(self.folder / f"{name}.csv")
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps({"data": {"path": f"{name}.csv"}} | self.settings(**settings)))
        return path

    def command(self, *arguments):
        return CliRunner().invoke(commands, list(map(str, arguments)), prog_name="fitsheet", catch_exceptions=False)

    def kept(self):
        return sorted(path.name for path in (self.output / "runs").iterdir())


@pytest.fixture
def spill(monkeypatch):
    """After `spill()`, even the smallest input waits on disk."""
    return lambda: monkeypatch.setattr("fitsheet.run.analyse._MOST_HELD_BYTES", 0)


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """`first_runs(frame, **settings)` is an output folder with that one run, which is made once."""
    made = {}

    def output(frame, **settings):
        job = Job(tmp_path_factory.mktemp("first"))
        key = json.dumps(job.settings(**settings), sort_keys=True), str(frame.schema), frame.write_csv()
        if key not in made:
            job.run(frame, **settings)
            made[key] = job.output
        return made[key]

    return output


@pytest.fixture
def later_job(tmp_path, first_runs):
    """A job for tests of what follows a first run. Those that start from the same one each get a copy of it."""

    class LaterJob(Job):
        def run(self, frame, **settings):
            if self.output.exists() or "report" in settings:
                return super().run(frame, **settings)
            shutil.copytree(first_runs(frame, **settings), self.output, symlinks=True)
            return None

    return LaterJob(tmp_path)


@pytest.fixture(scope="session")
def edited():
    """`edited(frame, "East", date(...), sales=5)` sets one row's values."""

    def edit(frame, store, month, **values):
        chosen = (pl.col("store") == store) & (pl.col("month") == month)
        return frame.with_columns(pl.when(chosen).then(new).otherwise(name).alias(name) for name, new in values.items())

    return edit
