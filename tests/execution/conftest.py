import pytest
from polars.testing import assert_frame_equal

from fitsheet.execution import planning
from fitsheet.execution.partitions import balanced_ranges
from fitsheet.tables.exports import exported_tables


@pytest.fixture
def small_tasks(monkeypatch):
    """Divides even the examples into about eight tasks."""
    monkeypatch.setattr(planning, "balanced_ranges", lambda costs, target: balanced_ranges(costs, costs.sum() // 7))


@pytest.fixture
def assert_same_tables():
    def compare(left, right, **options):
        for one, other in zip(exported_tables(left).values(), exported_tables(right).values(), strict=True):
            assert_frame_equal(one.collect(), other.collect(), **options)

    return compare
