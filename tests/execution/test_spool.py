import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fitsheet.execution.spool import Spool, keep, scan, split

COUNT = 40_000
ROWS = pl.DataFrame({"row": np.arange(COUNT), "label": np.arange(COUNT).astype(str)}).with_columns(
    nothing=pl.lit(None, pl.Float64)
)


@pytest.fixture
def folder(tmp_path):
    """A name that Polars would take for a pattern and a partition."""
    return tmp_path / "a[1]" / "part=7"


def filled(folder, limit):
    spool = Spool(folder, limit)
    for chunk in ROWS.iter_slices(3000):
        spool.append(chunk)
    return spool


@pytest.mark.parametrize(("limit", "spills"), [(1e9, False), (3e5, True), (0, True)])
def test_chunks_come_back_whole_and_in_order(folder, limit, spills):
    spool = filled(folder, limit)
    assert (spool.spill_folder is not None) == folder.exists() == spills
    assert_frame_equal(scan(spool.kept).collect(), ROWS)
    assert_frame_equal(pl.concat(spool.drain()), ROWS)
    assert not list(folder.glob("*"))


def test_clearing_forgets_spilled_rows(folder):
    spool = filled(folder, 3e5)
    spool.clear()
    spool.append(ROWS.head(10))
    assert_frame_equal(scan(spool.kept).collect(), ROWS.head(10))
    assert not any(folder.iterdir())


@pytest.mark.parametrize("frame", [ROWS, ROWS.clear()], ids=["full", "empty"])
def test_a_kept_table_comes_back_as_it_was(folder, frame):
    assert_frame_equal(scan(keep(frame, folder)).collect(), frame)


@pytest.mark.parametrize("count", [1, 3, 200])
def test_each_part_holds_its_own_rows_in_order(folder, count):
    parts = split(scan(filled(folder, 0).kept), pl.col("row") % count, folder)
    assert sorted(parts) == list(range(count))
    for number, files in parts.items():
        assert_frame_equal(scan(files).collect(), ROWS[number::count])
