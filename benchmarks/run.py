"""Measures whole runs and prints the Markdown tables of docs/performance.md."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pikepdf
import polars as pl
import psutil
import stages
from measure import Cost, measure
from workloads import BESIDE_PEERS, LOAD, MEMORY, PARTITION, RUN, SCALING, WIDE, Workload

Row = dict[str, str]
_SMOKE_SCALE = 0.002


@dataclass(frozen=True)
class Bench:
    seed: int
    repeats: int
    with_peers: bool

    def beside_peer(self, work: Workload) -> Row:
        with self._prepared(work) as (folder, row):
            ours = self._median(work, folder)
            row |= _cells(ours)
            if work.peer and self.with_peers:
                peer = measure(work.peer.command, folder)
                row |= {"Peer": work.peer.name, **{f"Peer's {name}": cell for name, cell in _cells(peer).items()}}
                row["Speed-up"] = f"{peer.seconds / ours.seconds:.1f}x"
        return row

    def alone(self, work: Workload) -> Row:
        with self._prepared(work) as (folder, row):
            return row | _cells(self._median(work, folder)) | {"Stages": _stages(folder)}

    def once(self, work: Workload) -> Row:
        return replace(self, repeats=1).alone(work)

    def scaling(self, work: Workload) -> Row:
        row, seconds = {"Workload": f"`{work.name}`", "Ten times the": work.work}, []
        for heading, sized in (("From", work), ("To", work.tenfold(work))):
            with self._prepared(sized) as (folder, _):
                seconds.append(self._median(sized, folder).seconds)
            row[heading] = f"{seconds[-1]:.1f} s"
        return row | {"Ratio": f"{seconds[1] / seconds[0]:.1f}"}

    def load(self, work: Workload) -> Row:
        with self._prepared(work) as (folder, row):
            return {"Rows": row["Rows"]} | stages.load_beside_duckdb(folder, self.repeats)

    def partition(self, work: Workload) -> Row:
        with self._prepared(work) as (folder, _):
            return stages.partition_costs(folder)

    @contextmanager
    def _prepared(self, work: Workload) -> Iterator[tuple[Path, Row]]:
        rng = np.random.default_rng(self.seed)
        row = {"Workload": f"`{work.name}`", "Work": work.work, "Rows": "", "Groups": ""}
        with tempfile.TemporaryDirectory(prefix="fitsheet-bench-") as name:
            folder = Path(name)
            if work.rows:
                sizes = work.sizes(work.groups, work.rows, rng)
                settings = {"report": {"formats": []}} | work.write(folder, sizes, rng) | work.settings
                (folder / "config.yaml").write_text(json.dumps(settings))
                row |= {"Rows": f"{sizes.sum():,}", "Groups": f"{work.groups:,}"}
            yield folder, row

    def _median(self, work: Workload, folder: Path) -> Cost:
        costs = []
        for _ in range(self.repeats):
            shutil.rmtree(folder / "out", ignore_errors=True)
            if work.before:
                subprocess.run(work.before, cwd=folder, check=True, capture_output=True)
            costs.append(measure(work.command, folder))
        if work.command[-len(RUN) :] == RUN:
            _confirm_complete(work, folder / "out" / "latest")
        return sorted(costs)[len(costs) // 2]._replace(peak_bytes=max(cost.peak_bytes for cost in costs))


SECTIONS: dict[str, tuple[tuple[Workload, ...], Callable[[Bench, Workload], Row]]] = {
    "peers": (BESIDE_PEERS, Bench.beside_peer),
    "wide": (WIDE, Bench.alone),
    "scaling": (SCALING, Bench.scaling),
    "memory": (MEMORY, Bench.once),
    "load": ((LOAD,), Bench.load),
    "partition": ((PARTITION,), Bench.partition),
}


def _confirm_complete(work: Workload, latest: Path) -> None:
    """A quick run that left work out proves nothing."""
    groups = pl.read_parquet(latest / "groups.parquet", columns=["status", "n"]).filter(status="fitted")
    rows = pl.scan_parquet(latest / "rows.parquet").select(pl.len()).collect().item()
    responses = json.loads((latest / "run.json").read_text())["config"]["model"]["y"]
    wanted = work.groups * (len(responses) if isinstance(responses, list) else 1)
    if groups.height != wanted or rows != groups["n"].sum():
        raise SystemExit(f"{work.name}: only {groups.height} of {wanted} groups and {rows} rows were fitted")
    if work.settings.get("report", {}).get("group_pages") == "all":
        with pikepdf.open(latest / "report.pdf") as pdf:
            if len(pdf.pages) < work.groups:
                raise SystemExit(f"{work.name}: only {len(pdf.pages)} pages for {work.groups} groups")
    if work.settings.get("report", {}).get("split_by") and len(list(latest.glob("split/*.pdf"))) != work.groups:
        raise SystemExit(f"{work.name}: some groups have no report of their own")


def _cells(cost: Cost) -> Row:
    return {
        "Time": f"{cost.seconds:.{1 if cost.seconds >= 1 else 2}f} s",
        "CPU": f"{cost.cpu_seconds:.1f} s",
        "Memory": f"{cost.peak_bytes / 1e9:.2f} GB",
    }


def _stages(folder: Path) -> str:
    record = folder / "out" / "latest" / "run.json"
    timings = json.loads(record.read_text())["timings"] if record.exists() else {}
    return ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in timings.items() if seconds >= 0.05)


def main() -> None:
    listing = {section: [work.name for work in works] for section, (works, _) in SECTIONS.items()}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{section}: {' '.join(names)}" for section, names in listing.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="sections or workloads from the list below (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the groups, or a single group's rows")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--smoke", action="store_true", help="only see that all runs: tiny, once, without peers")
    options = parser.parse_args()
    if unknown := set(options.names).difference(listing, *listing.values()):
        parser.error(f"no such section or workload: {', '.join(sorted(unknown))}")
    scale, repeats = (_SMOKE_SCALE, 1) if options.smoke else (options.scale, options.repeats)
    bench = Bench(options.seed, repeats, with_peers=not options.smoke)

    print(
        f"{os.cpu_count()} cores ({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GiB,"
        f" {platform.system()}, Python {platform.python_version()}; seed {options.seed}, scale {scale:g}."
    )
    for section, (works, row_of) in SECTIONS.items():
        chosen = [work for work in works if not options.names or {section, work.name} & set(options.names)]
        for place, work in enumerate(chosen):
            row = row_of(bench, work.scaled(scale))
            if place == 0:
                print(f"\n### {section.capitalize()}\n\n| {' | '.join(row)} |\n|{' --- |' * len(row)}")
            print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
