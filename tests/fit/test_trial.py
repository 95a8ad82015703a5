import numpy as np
import polars as pl

from fitsheet.config import make_config
from fitsheet.execution.machine import execution
from fitsheet.execution.spool import scan
from fitsheet.fit.trial import draw_trial
from fitsheet.run.analyse import read_inputs


def drawn(folder, groups, rows, **model):
    rng = np.random.default_rng(1)
    names, times = np.repeat(groups, rows), np.tile(np.arange(rows), len(groups))
    frame = pl.DataFrame({"g": names, "t": times, "x": rng.normal(size=times.size), "y": rng.normal(size=times.size)})
    return drawn_from(folder, frame, **model)


def drawn_from(folder, frame, **model):
    config = make_config({"model": {"y": "y", "x": "x", "by": "g", **model}})
    with execution(config, folder) as machine:
        ((dataset, store),) = read_inputs(config, machine, frame)
        return draw_trial(scan(store.kept), dataset).rows.join(dataset.labels, "group_id")


def test_a_small_input_is_taken_whole(tmp_path):
    assert drawn(tmp_path, ["a", "b"], 50).height == 100


def test_the_same_whole_groups_are_drawn_from_a_file_in_another_order(tmp_path):
    names = [f"store {number}" for number in range(900)]
    first, second = drawn(tmp_path, names, 6), drawn(tmp_path, names[::-1], 6)
    assert set(first["label"]) == set(second["label"])
    assert first["label"].value_counts()["count"].to_list() == [6] * 400


def test_a_long_group_is_thinned_evenly_and_a_long_series_keeps_its_end(tmp_path):
    assert np.histogram(drawn(tmp_path, ["a"], 60_000)["row"], 3)[0].round(-3).tolist() == [10_000] * 3
    assert drawn(tmp_path, ["a"], 60_000, time="t")["time_value"].to_list() == list(range(30_000, 60_000))


def test_a_thinned_group_is_the_same_in_any_order_and_keeps_the_shares_of_identical_rows(tmp_path):
    rng = np.random.default_rng(2)
    frame = pl.DataFrame({"g": "a", "x": rng.integers(3, size=60_000), "y": (rng.random(60_000) < 0.2).astype(int)})
    first, second = (drawn_from(tmp_path, rows).select("x_0", "y_value") for rows in (frame, frame.sort("y", "x")))
    assert first.sort(pl.all()).equals(second.sort(pl.all()))
    assert abs(first["y_value"].mean() - frame["y"].mean()) < 0.001


def test_a_series_of_few_crowded_periods_keeps_some_rows_of_each(tmp_path):
    x, y = np.random.default_rng(2).normal(size=(2, 90_000))
    rows = drawn_from(tmp_path, pl.DataFrame({"g": "a", "t": np.arange(90_000) % 2, "x": x, "y": y}), time="t")
    assert (rows.height, rows["time_value"].n_unique()) == (30_000, 2)
