"""A real scheduler and two worker processes, all on loopback."""

import os
import signal
import socket
import sys
import time

import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

from fitsheet.errors import ConfigError, SetupError, SystemFaultError
from fitsheet.execution import cluster as pools
from fitsheet.execution.machine import execution
from fitsheet.run.analyse import analyse, read_inputs
from fitsheet.run.stages import run_config
from questions import LAST, MODELS, SUMS, shops

# Even with no dashboard, a scheduler would take port 8787, which a developer's own may hold.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "threads_per_worker": 1,
}
FORECAST = {"model": {"x": "month", "season": "month"}, "predict": {"horizon": 6, "totals": True}}
POOLED = {
    "model": {"y": "curved", "pool": True, "form": "auto"},
    "predict": {"at": [{"spend": 30}], "scenarios": {"more": {"spend": "+5%"}}},
}


def chain():
    """Four stores, and one that is too new for a line of its own."""
    others = shops().with_columns(pl.col("store") + " Park", sales=pl.col("sales") + pl.col("price") / 5)
    opened = shops().tail(1).with_columns(store=pl.lit("New"))
    return pl.concat([shops(), others, opened]).with_columns(curved=(pl.col("sales") / 30).exp())


@pytest.fixture(scope="class")
def cluster():
    with LocalCluster(n_workers=2, **LOOPBACK) as started:
        yield started


class TestWithTwoWorkers:
    def test_a_cluster_writes_the_report_and_the_very_same_tables(self, cluster, example, tmp_path, small_tasks):
        report = "report.group_pages=2", "report.formats=pdf"
        there = example("sales", f"execution.scheduler={cluster.scheduler_address}", *report)
        remote = run_config(there, tmp_path / "there").folder
        local = run_config(example("sales", "report.formats=[]"), tmp_path / "here").folder
        assert (remote / "report.pdf").read_bytes().startswith(b"%PDF")
        for name in ("groups", "coefficients", "rows", "predictions", "findings"):
            assert_frame_equal(*(pl.read_parquet(run / f"{name}.parquet") for run in (remote, local)), check_exact=True)

    @pytest.mark.parametrize(
        "kinds",
        [("category", "cluster"), ("absorbed", "weights", "carryover"), ("several", "lags"), ("bend",)],
        ids=str,
    )
    def test_a_cluster_fits_and_compares_every_kind_of_model(self, cluster, job, tmp_path, small_tasks, kinds):
        model = {key: value for kind in kinds for key, value in MODELS[kind].items()}
        frames = shops().filter(pl.col("month") < LAST), shops().reverse()
        local = type(job)(tmp_path / "here")
        local.changes(*frames, model=model)
        job.changes(*frames, model=model, execution={"scheduler": cluster.scheduler_address})
        assert job.table("new_rows").height >= 2
        for name in ("groups", "coefficients", "rows", "changes", "new_rows"):
            assert_frame_equal(job.table(name), local.table(name), check_row_order=False)

    @pytest.mark.parametrize("question", [SUMS, FORECAST, POOLED], ids=["sums", "forecast", "pooled"])
    def test_a_cluster_gives_the_same_predictions_and_totals(self, cluster, job, tmp_path, small_tasks, question):
        local = type(job)(tmp_path / "here")
        local.run(chain(), **question)
        job.run(chain(), **question, execution={"scheduler": cluster.scheduler_address})
        assert job.table("totals").height > 1
        assert job.table("alternatives")["adopted"].any() == (question is POOLED)
        for name in ("groups", "coefficients", "rows", "predictions", "totals", "findings", "alternatives"):
            assert_frame_equal(job.table(name), local.table(name))

    def test_a_worker_killed_mid_run_changes_nothing(
        self, cluster, example, analysed, tmp_path, small_tasks, assert_same_tables
    ):
        with Client(cluster, set_as_default=False) as client:
            victims = list(client.run(os.getpid).values())[:1]

        def kill_one(done, total):
            if victims:
                assert done < total / 2
                os.kill(victims.pop(), signal.SIGKILL)

        config = example("housing-trend", f"execution.scheduler={cluster.scheduler_address}")
        with execution(config, tmp_path) as means:
            assert means.analysis_workers.count == 2
            remote = analyse(*read_inputs(config, means)[0], means, kill_one)
        assert not victims
        assert_same_tables(remote, analysed(example("housing-trend")), check_exact=True)

    def test_workers_must_see_the_scratch_folder(self, cluster, tmp_path):
        with (
            pytest.raises(SetupError, match=r"cannot see .*absent"),
            pools.cluster(cluster.scheduler_address, tmp_path / "absent", None),
        ):
            pass

    def test_losing_the_scheduler_mid_run_is_a_clear_fault(self, cluster, tmp_path):
        with (
            pytest.raises(SystemFaultError, match="went away during the run"),
            pools.cluster(cluster.scheduler_address, tmp_path, None) as workers,
        ):
            for _ in workers.map(time.sleep, [0] + [0.1] * 50):
                cluster.close()


def test_a_cluster_without_workers_is_a_clear_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "WORKERLESS_SECONDS", 0.2)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(SystemFaultError, match="has had no worker"),
        pools.cluster(empty.scheduler_address, tmp_path, None),
    ):
        pass


def test_an_unreachable_scheduler_is_a_clear_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(SystemFaultError, match="No Dask scheduler answered"),
            pools.cluster(address, tmp_path, None),
        ):
            pass


def test_an_address_without_a_port_is_a_config_error(tmp_path):
    with pytest.raises(ConfigError, match="not an address"), pools.cluster("tcp://127.0.0.1", tmp_path, None):
        pass


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match="pip install distributed"), pools.cluster("unused", tmp_path, None):
        pass
