import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fitsheet.execution.partitions import RowStore, balanced_ranges
from fitsheet.execution.workers import Inline

COUNT = 40_000
GROUPS = np.minimum(np.random.default_rng(0).zipf(1.3, COUNT), 300).astype(np.uint32)
ROWS = pl.DataFrame({"group_id": GROUPS, "row": np.arange(COUNT), "row_label": np.arange(COUNT).astype(str)})


def filled(folder, limit):
    store = RowStore(folder, limit)
    for chunk in ROWS.iter_slices(3000):
        store.append(chunk)
    return store


@pytest.mark.parametrize(
    ("limit", "always_spill", "spills"), [(1e9, False, False), (3e5, False, True), (1e9, True, True)]
)
def test_a_partition_holds_exactly_its_groups_in_input_order(tmp_path, limit, always_spill, spills):
    store = filled(tmp_path / "a[1]", limit)
    store.seal(Inline(), spill=always_spill)
    assert (store.spill_folder is not None) == any(tmp_path.iterdir()) == spills
    for ids in ([1], [2, 3, 4], [5, 90, 299], [300], range(1, 301)):
        found = store.partition(np.array(ids)).read()
        expected = ROWS.filter(pl.col("group_id").is_in(list(ids)))
        assert_frame_equal(*(rows.sort("group_id", maintain_order=True) for rows in (found, expected)))


def test_clearing_forgets_spilled_rows(tmp_path):
    store = filled(tmp_path, 3e5)
    store.clear()
    store.append(ROWS.head(10))
    store.seal(Inline(), spill=False)
    assert store.partition(np.arange(301)).read().height == 10
    assert not any(tmp_path.iterdir())


@given(st.lists(st.integers(1, 300), min_size=1, max_size=60))
def test_ranges_cover_everything_once_and_only_a_lone_group_makes_a_large_one(costs):
    parts = [costs[span] for span in balanced_ranges(np.array(costs), 100)]
    assert [cost for part in parts for cost in part] == costs
    assert all(len(part) == 1 or (part and max(part) <= 100 and sum(part) <= 200) for part in parts)
