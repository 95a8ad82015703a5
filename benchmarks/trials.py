"""Tries to break `latest/` with kills, a full disk and overlapping runs. The tests run a short form of each trial.

    python benchmarks/trials.py [--kills 200] [--overlaps 20] [--seed 0]

Linux only. The full-disk trial mounts a small tmpfs, which needs root; without one it limits the size of files.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl

FITSHEET = Path(sys.executable).with_name("fitsheet")
TABLES = ("groups", "coefficients", "rows", "predictions", "findings", "changes", "new_rows")
STAGES = ("load", "fit", "compare", "render", "publish")
PIPES = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
WITH_REPORTS = ("report.formats=[html, pdf]", "report.group_pages=2")


class Job:
    """A config whose every run sees another number of periods, so that the files of two runs cannot pass for one."""

    def __init__(self, folder: Path, output: Path, groups: int = 5, periods: int = 400) -> None:
        self.config, self.output, self.groups, self.periods = folder / "job.yaml", output, groups, periods
        draw, rows = np.random.default_rng(0), groups * periods
        x = draw.uniform(0, 10, rows)
        data = {"store": np.arange(rows) % groups, "t": np.arange(rows) // groups, "x": x}
        pl.DataFrame(data | {"y": 2 * x + draw.normal(size=rows)}).write_parquet(folder / "data.parquet")
        model = {"y": "y", "x": "x", "by": "store", "time": "t"}
        settings = {"data": {"path": "data.parquet"}, "model": model, "report": {"formats": []}, "history": {"keep": 3}}
        self.config.write_text(json.dumps(settings))
        self.started = 0

    def command(self, *settings: str) -> list[str]:
        self.started += 1
        settings = (f"data.where=t < {self.periods - self.started % (self.periods // 4)}", *settings)
        options = ["--output", str(self.output), "--log-format", "json", *(f"--set={one}" for one in settings)]
        return [str(FITSHEET), "run", str(self.config), *options]

    def succeed(self, *settings: str) -> float:
        """Run to the end, which must also clear what dead runs left. Gives the seconds taken."""
        start = time.perf_counter()
        done = subprocess.run(self.command(*settings), check=False, **PIPES)
        seconds = time.perf_counter() - start
        assert done.returncode == 0, done.stderr
        assert not self.check()["warnings"]
        assert [path.name for path in (self.output / ".fitsheet").iterdir()] == ["lock"]
        return seconds

    def check(self) -> dict:
        """Every kept run must be complete and of one piece. Gives the record of `latest`."""
        for folder in [*(self.output / "runs").iterdir(), self.output / "latest"]:
            record = json.loads((folder / "run.json").read_text())
            sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.name != "run.json"}
            assert sizes == record["files"], folder
            tables = {name: pl.read_parquet(folder / f"{name}.parquet") for name in TABLES}
            periods = int(record["config"]["data"]["where"].split()[-1])
            assert tables["rows"].height == tables["groups"]["n"].sum() == periods * self.groups, folder
            for name, ending in (("html", b"</html>"), ("pdf", b"%%EOF")):
                if name in record["config"]["report"]["formats"]:
                    assert (folder / f"report.{name}").read_bytes().rstrip().endswith(ending), folder
        return record


def stage_reached(log: str) -> str:
    """The last stage that a JSON log shows as done. Any other line, such as a traceback, fails."""
    stages = [entry["stage"] for entry in map(json.loads, log.splitlines()) if entry["event"] == "stage"]
    return f"after {stages[-1]}" if stages else "before the data were read"


def children(process: subprocess.Popen) -> list[int]:
    found = []
    for listing in Path(f"/proc/{process.pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def require_gone(pids: list[int]) -> None:
    def is_alive(pid: int) -> bool:
        with suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        return False

    deadline = time.monotonic() + 10
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline, f"processes were left behind: {pids}"
        time.sleep(0.05)


def kills(job: Job, count: int, draw: random.Random, reports_every: int = 10) -> Counter:
    """SIGKILL at random moments. Most of a short run is start-up, so half of the clocks start when a stage ends."""
    seen: Counter = Counter()
    lengths = {(): job.succeed()}
    while seen.total() < count:
        settings = WITH_REPORTS if seen.total() % reports_every == reports_every - 1 else ()
        lengths[settings] = lengths.get(settings) or job.succeed(*settings)
        with subprocess.Popen(job.command(*settings), **PIPES) as process:
            log, is_late = "", draw.random() < 0.5
            for _ in range(draw.randint(1, 4 if settings else 3) if is_late else 0):
                log += process.stderr.readline()
            time.sleep(draw.uniform(0, lengths[settings] / (20 if is_late else 1)))
            workers = children(process)
            process.kill()
            log += process.stderr.read()
        assert process.returncode in (0, -signal.SIGKILL), log
        require_gone(workers)
        job.check()
        if process.returncode:
            seen[stage_reached(log)] += 1
    return seen


def overlaps(job: Job, rounds: int, draw: random.Random, at_once: int = 3) -> Counter:
    seen: Counter = Counter()
    for _ in range(rounds):
        processes = []
        for _ in range(at_once):
            processes.append(subprocess.Popen(job.command(), **PIPES))
            time.sleep(draw.uniform(0, 0.3))
        logs = [process.communicate()[1] for process in processes]
        statuses = [process.returncode for process in processes]
        assert 0 in statuses and set(statuses) <= {0, 4}, logs
        seen.update(f"exit {status}" for status in statuses)
        job.check()
    return seen


def refused_for_room(job: Job, done: subprocess.CompletedProcess, before: dict) -> str:
    assert done.returncode == 1 and "Free some space" in done.stderr, done.stderr
    assert job.check() == before
    return stage_reached(done.stderr)


def file_size_limits(job: Job, limits: list[int], *settings: str) -> Counter:
    seen: Counter = Counter()
    for limit in limits:
        before = job.check()
        done = subprocess.run(["prlimit", f"--fsize={limit}", *job.command(*settings)], check=False, **PIPES)
        seen[refused_for_room(job, done, before) if done.returncode else "had room"] += 1
    return seen


def fill(disk: Path, leave: int = 0) -> None:
    room = os.statvfs(disk)
    with (disk / "filler").open("wb") as filler, suppress(OSError):
        os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize - leave)


def full_disk(job: Job, disk: Path, *settings: str) -> Counter:
    """The disk fills as each stage begins; then it has too little room from the start, by every margin."""
    seen: Counter = Counter()
    job.succeed(*settings)
    needed = sum(job.check()["files"].values())
    trials = [(stages, 0) for stages in range(len(STAGES))] + [(0, needed * step // 4) for step in range(1, 9)]
    for stages, leave in trials:
        before = job.check()
        if not stages:
            fill(disk, leave)
        with subprocess.Popen(job.command(*settings), **PIPES) as process:
            log = "".join(process.stderr.readline() for _ in range(stages))
            if stages:
                process.send_signal(signal.SIGSTOP)
                fill(disk)
                process.send_signal(signal.SIGCONT)
            log += process.stderr.read()
        (disk / "filler").unlink()
        done = subprocess.CompletedProcess(process.args, process.returncode, stderr=log)
        seen[refused_for_room(job, done, before) if done.returncode else "had room"] += 1
    job.succeed(*settings)
    return seen


@contextmanager
def small_disk(place: Path) -> Iterator[Path | None]:
    place.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", str(place)]
    if subprocess.run(mount, check=False, capture_output=True).returncode:
        yield None
        return
    try:
        yield place
    finally:
        subprocess.run(["umount", str(place)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--overlaps", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = Job(folder, folder / "out")
        print("Kills:", dict(kills(job, arguments.kills, draw)), flush=True)
        job.succeed()
        print("Overlapping runs:", dict(overlaps(job, arguments.overlaps, draw)), flush=True)
        with small_disk(folder / "disk") as disk:
            if disk is None:
                print("File size limits:", dict(file_size_limits(job, [2**n for n in range(8, 22)], *WITH_REPORTS)))
                job.succeed()
            else:
                # So many rows in so little memory that loading, fitting and comparing all write to the disk.
                large = Job(folder, disk / "out", groups=500, periods=1000)
                print("Full disk:", dict(full_disk(large, disk, *WITH_REPORTS, "execution.memory=100MB")))
    print("latest/ was complete every time.")


if __name__ == "__main__":
    main()
