import pytest
from polars.testing import assert_frame_equal

from fitsheet.run import plan
from fitsheet.tables.exports import exported_tables


@pytest.fixture
def small_tasks(monkeypatch):
    """Divides even the examples into several tasks."""
    monkeypatch.setattr(plan, "_BYTES_PER_TASK", 200_000)


@pytest.fixture
def assert_same_tables():
    def compare(left, right, **options):
        for one, other in zip(exported_tables(left).values(), exported_tables(right).values(), strict=True):
            assert_frame_equal(one.collect(), other.collect(), **options)

    return compare
