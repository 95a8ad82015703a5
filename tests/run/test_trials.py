"""Real processes and real signals. benchmarks/trials.py runs the same trials at length."""

import json
import os
import random
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The trials read /proc.")
trials = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "trials.py")))

# Publishes and prunes again and again, each time dying at one later call to the file system.
DIE_AT_EVERY_STEP = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from fitsheet.publish.folder import hold
from fitsheet.publish.record import read_record

output = Path(sys.argv[1])
model = shutil.copytree(output / "latest", output.with_name("model"))
record = read_record(model)
for fatal in itertools.count():
    if not os.fork():
        steps = itertools.count()
        is_step = lambda event: event == "open" or event.startswith(("os.", "shutil.")) and event != "os.kill"
        sys.addaudithook(lambda event, _: is_step(event) and next(steps) == fatal and os.kill(os.getpid(), 9))
        with hold(output) as folder:
            for name in record.files:
                folder.write(name, (model / name).read_bytes())
            fresh = record.model_copy(update={"run_id": folder.new_id(record.created), "files": folder.seal()})
            folder.prune(1, folder.publish(fresh))
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    for run in [output / "latest", *(output / "runs").iterdir()]:
        assert {name: (run / name).stat().st_size for name in record.files} == read_record(run).files
    if status != -signal.SIGKILL:
        print(fatal)
        sys.exit(status)
    for run in set((output / "runs").iterdir()) - {(output / "latest").resolve()}:
        shutil.rmtree(run)  # Or each death would add more steps to the next try than it is allowed.
"""


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    job = trials.Job(folder, folder / "out")
    job.succeed()
    return job


def test_a_kill_at_every_step_of_publishing(job, stores):
    job.run(stores)
    command = [sys.executable, "-c", DIE_AT_EVERY_STEP, job.output]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 40
    assert len(job.kept()) == 1


def test_kills_at_random_moments(trial):
    assert trials.kills(trial, 2, random.Random(0)).total() == 2


def test_overlapping_runs(trial):
    assert trials.overlaps(trial, 1, random.Random(0), at_once=2).total() == 2


def test_no_room_to_write(trial):
    assert trials.file_size_limits(trial, [120_000]) == {"after load": 1}


@pytest.mark.parametrize("victim", ["run", "worker"])
def test_a_stopped_run_or_a_dead_worker_leaves_no_process_and_no_harm(trial, victim):
    before = trial.check()
    with subprocess.Popen(trial.command("report.formats=pdf", "execution.workers=2"), **trials.PIPES) as process:
        process.stderr.readline()
        workers = trials.children(process)
        for pid in workers if victim == "worker" else [process.pid]:
            os.kill(pid, signal.SIGTERM)
        last = json.loads(process.stderr.read().splitlines()[-1])
    expected = (1, "A worker process died") if victim == "worker" else (143, "Stopped by SIGTERM")
    assert (process.returncode, last["message"][: len(expected[1])]) == expected
    assert workers
    trials.require_gone(workers)
    assert trial.check() == before
    assert not (trial.output / ".fitsheet" / "work").exists()
