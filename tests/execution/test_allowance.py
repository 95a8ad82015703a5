import psutil
import pytest

from fitsheet.execution.allowance import available_cores, available_memory

V1 = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n"


def machine(root, membership, files):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/\n", {"memory.max": "536870912\n", "cpu.max": "50000 100000\n"}),
        ("0::/a/b\n", {"a/b/memory.max": "max\n", "a/memory.max": "536870912\n", "a/cpu.max": "100000 100000\n"}),
        (
            V1,
            {
                "memory/memory.limit_in_bytes": "536870912\n",
                "cpu,cpuacct/cpu.cfs_quota_us": "80000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
        ),
    ],
    ids=["v2", "v2 limit on a parent", "v1"],
)
def test_a_containers_limits_bind(tmp_path, membership, files):
    root = machine(tmp_path, membership, files)
    assert (available_cores(root), available_memory(root)) == (1, 536_870_912)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/\n", {"memory.max": "max\n", "cpu.max": "max 100000\n"}),
        (V1, {"memory/memory.limit_in_bytes": "9223372036854771712\n", "cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}),
    ],
    ids=["v2", "v1"],
)
def test_without_a_limit_the_machine_counts(tmp_path, membership, files):
    root = machine(tmp_path / "limitless", membership, files)
    assert available_cores(root) == available_cores(tmp_path / "no cgroups")
    assert available_memory(root) == psutil.virtual_memory().total
