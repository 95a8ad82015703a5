"""The cores and memory that this process may use: the machine's, unless its container allows less."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil


def available_cores(root: Path = Path("/")) -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _control_groups(root, "cpu"):
        words = _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if words and words[0].isdigit():  # No limit is "max" in cgroup v2 and "-1" in v1.
            limits.append(math.ceil(int(words[0]) / int(words[1])))
    return min(limits)


def available_memory(root: Path = Path("/")) -> int:
    """In bytes."""
    limits = [int(psutil.virtual_memory().total)]
    for folder in _control_groups(root, "memory"):
        words = _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        limits += [int(word) for word in words if word.isdigit()]
    return min(limits)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of our cgroup and of those above it, whose limits bind too. See cgroups(7)."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / level for level in (group, *group.parents))


def _words(path: Path) -> list[str]:
    return path.read_text().split() if os.access(path, os.R_OK) else []
