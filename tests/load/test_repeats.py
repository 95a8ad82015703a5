import polars as pl
import pytest

from fitsheet.config import make_config
from fitsheet.load import load


@pytest.mark.parametrize("memory", [100_000, 1 << 30], ids=["on disk", "in memory"])
def test_ids_that_repeat_within_a_group_are_counted(tmp_path, memory):
    ids = [*range(5000), 7, 8, 4000, 9]
    frame = pl.DataFrame({"id": ids, "g": ["a"] * 5003 + ["b"], "x": ids, "y": ids})
    config = make_config({"model": {"y": "y", "x": "x", "by": "g", "id": "id"}})
    dataset = load(config, [], scratch=tmp_path, memory=memory, threads=1, frame=frame)
    (note,) = (note.text for note in dataset.ledger.notes if "repeats" in note.text)
    assert "in 3 rows, first at row 5001" in note
