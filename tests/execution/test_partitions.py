import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fitsheet.execution.partitions import balanced_ranges, partitions

COUNT = 40_000
GROUPS = np.minimum(np.random.default_rng(0).zipf(1.3, COUNT), 300).astype(np.uint32)
ROWS = pl.DataFrame({"group_id": GROUPS, "row": np.arange(COUNT), "row_label": np.arange(COUNT).astype(str)})


@pytest.mark.parametrize("spills", [False, True])
def test_a_partition_holds_exactly_its_groups_in_input_order(tmp_path, spills):
    wanted = [[1], [2, 3, 4], [5, 90, 299], [300]]
    found = partitions(ROWS.lazy(), [np.array(ids) for ids in wanted], tmp_path if spills else None)
    assert any(tmp_path.iterdir()) == spills
    for partition, ids in zip(found, wanted, strict=True):
        assert_frame_equal(partition.read(), ROWS.filter(pl.col("group_id").is_in(ids)))


@given(st.lists(st.integers(1, 300), min_size=1, max_size=60))
def test_ranges_cover_everything_once_and_only_a_lone_group_makes_a_large_one(costs):
    parts = [costs[span] for span in balanced_ranges(np.array(costs), 100)]
    assert [cost for part in parts for cost in part] == costs
    assert all(len(part) == 1 or (part and max(part) <= 100 and sum(part) <= 200) for part in parts)
