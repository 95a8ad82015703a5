import operator
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from fitsheet.errors import SystemFaultError
from fitsheet.execution.pool import Pool, pool
from fitsheet.execution.processes import ProcessExecutor


@pytest.fixture
def workers(tmp_path):
    with pool(ProcessExecutor(2, os.getpid, tmp_path), 2) as started:
        yield started


def has_ended(pid):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_outcomes_come_in_task_order_whatever_a_task_prints(workers):
    assert list(workers.map(operator.neg, range(50))) == [-number for number in range(50)]
    assert list(workers.map(partial(os.write, 1), [b"noise"])) == [5]


def test_tasks_are_drawn_only_as_they_are_needed():
    tasks = iter(range(1000))
    with pool(ThreadPoolExecutor(2), 2) as threads:
        assert next(threads.map(abs, tasks)) == 0
    assert next(tasks) < 20


def test_a_tasks_error_arrives_with_its_traceback_and_the_worker_lives_on(workers):
    with pytest.raises(ValueError, match="invalid literal") as caught:
        list(workers.map(int, ["x"]))
    assert "In a worker process" in caught.value.__notes__[0]
    assert list(workers.map(int, ["1", "2", "3"])) == [1, 2, 3]


def test_a_dead_worker_is_a_clear_fault(workers):
    with pytest.raises(SystemFaultError, match=r"A worker process died \(signal 9"):
        list(workers.map(signal.raise_signal, [signal.SIGKILL]))


def test_a_failed_preparation_is_reported(tmp_path):
    with pool(ProcessExecutor(1, partial(int, "x"), tmp_path), 1) as workers, pytest.raises(ValueError, match="'x'"):
        list(workers.map(abs, [1]))


def test_another_process_starts_only_when_tasks_queue_up(tmp_path):
    with ProcessExecutor(2, os.getpid, tmp_path) as executor:
        assert len({future.result() for future in [executor.submit(os.getpid) for _ in range(3)]}) == 1
        executor.submit(time.sleep, 3600)
        behind_it = [executor.submit(abs, -number) for number in range(5)]
        assert [future.result(timeout=20) for future in behind_it] == list(range(5))
    with pytest.raises(SystemFaultError, match="stopped"):
        executor.submit(os.getpid)


def test_a_start_that_fails_leaves_no_process(tmp_path, monkeypatch):
    started, start = [], subprocess.Popen

    def only_once(*arguments, **options):
        if started:
            raise BlockingIOError
        started.append(start(*arguments, **options))
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", only_once)
    with pytest.raises(BlockingIOError):
        ProcessExecutor(2, os.getpid, tmp_path, early=2)
    assert started[0].returncode == -signal.SIGKILL


def test_the_first_tasks_start_before_any_outcome_is_asked_for():
    done = []
    with ThreadPoolExecutor(1) as thread:
        outcomes = Pool(thread.submit, 1).map(done.append, "ab")
    assert done == ["a", "b"]
    assert len(list(outcomes)) == 2


def test_leaving_kills_busy_workers(tmp_path):
    executor = ProcessExecutor(1, os.getpid, tmp_path)
    with pool(executor, 1):
        pid = executor.submit(os.getpid).result()
        executor.submit(time.sleep, 3600)
    assert not psutil.pid_exists(pid)


def test_a_busy_worker_dies_with_a_parent_that_is_killed(tmp_path):
    script = (
        "import os, pathlib, time; from fitsheet.execution.processes import ProcessExecutor\n"
        "executor = ProcessExecutor(1, os.getpid, pathlib.Path.cwd())\n"
        "pid = executor.submit(os.getpid).result()\n"
        "executor.submit(time.sleep, 60); time.sleep(0.2); print(pid, flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
    assert has_ended(worker)


def test_a_finished_outcome_does_not_wait_for_a_full_queue():
    drawn = []

    def done_at_once(call):
        future = Future()
        future.set_result(call())
        return future

    outcomes = Pool(done_at_once, 2).map(operator.neg, (drawn.append(task) or task for task in range(1, 100)))
    assert next(outcomes) == -1
    assert len(drawn) <= 4
    assert list(outcomes) == list(range(-2, -100, -1))
