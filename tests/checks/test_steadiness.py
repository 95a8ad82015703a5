"""A verdict near a threshold keeps its last value."""

import re
import shutil
from pathlib import Path

import polars as pl

import faults
from fitsheet.config import read_config
from fitsheet.run.baseline import find_baseline, period_of, verdicts_to_keep

STORED = Path(__file__).parents[1] / "publish" / "stored"
MODEL = {"y": "y", "x": "x", "by": "store", "time": None}
# On its own, a group calls for caution from a bend of 0.066, and is unreliable from 0.22.
BENDS = {
    "creeps up": (0.06, 0.07, "sound"),
    "leaps up": (0.06, 0.12, "caution"),
    "eases": (0.07, 0.06, "caution"),
    "mends": (0.07, 0.02, "sound"),
    "creeps further": (0.2, 0.23, "caution"),
    "breaks": (0.2, 0.6, "unreliable"),
    "eases a little": (0.23, 0.2, "unreliable"),
    "skips a step": (0.02, 0.23, "caution"),
    "is new": (None, 0.07, "caution"),
}


def bent(run):
    frames = [
        pl.DataFrame(faults.bend(sizes[run])).with_columns(store=pl.lit(name))
        for name, sizes in BENDS.items()
        if sizes[run] is not None
    ]
    return pl.concat(frames[::-1] if run else frames)


def test_only_a_clear_move_changes_a_verdict(job):
    changes = job.changes(bent(0), bent(1), model=MODEL)
    groups = job.table("groups")
    assert dict(groups.select("store", "verdict").rows()) == {name: case[2] for name, case in BENDS.items()}
    changed = {store for store, kind in changes if kind == "verdict_changed"}
    assert changed == {"leaps up", "mends", "breaks", "skips a step"}
    reasons = dict(groups.select("store", "reason").rows())
    assert "bends" in reasons["creeps up"]
    assert "only just past the limit" in reasons["creeps up"]
    assert "(curved) has eased only to just under its limit" in reasons["eases"]
    assert re.search(r"bends.*has eased only", reasons["eases a little"])
    assert job.table("findings").filter(store="creeps up", check="linearity")["bearing"].item() == "counts"
    assert "stays as it was" not in reasons["skips a step"]
    assert groups.sort("attention_rank")["verdict"].cast(pl.Enum(["unreliable", "caution", "sound"])).is_sorted()

    assert job.changes(bent(1), model=MODEL) == {}
    assert job.table("groups")["verdict"].equals(groups["verdict"])
    job.run(bent(1), model=MODEL | {"confidence": 0.9})
    assert job.table("groups").filter(store="creeps up")["verdict"].item() == "caution"


def test_the_release_s_verdicts_are_remembered(job, analysed):
    shutil.copytree(STORED / "format-1", job.output / "latest")
    dataset = analysed(read_config(STORED / "stores.yaml")).dataset
    previous = find_baseline(job.output, period_of(dataset)).of_response("sales").previous
    last, was = verdicts_to_keep(previous, dataset), job.table("groups").drop_nulls("verdict")
    ids = dict(dataset.labels.select("label", "group_id").rows())
    assert was.height
    for store, verdict, check in was.select("store", "verdict", "verdict_check").rows():
        assert ("sound", "caution", "unreliable")[last.verdicts[ids[store]]] == verdict
        assert last.checks[last.reasons[ids[store]]] == (check or "")


def test_a_fifth_of_the_rows_going_wrong_is_not_a_near_thing(job):
    job.changes(*(pl.DataFrame(faults.wild_rows(size, 52)).with_columns(store=0) for size in (0, 40)), model=MODEL)
    assert job.table("groups").select("verdict", "verdict_check").row(0) == ("caution", "outliers")


def test_a_plain_step_is_not_a_near_thing_because_a_drift_explains_most_of_it(job):
    frames = [pl.DataFrame(faults.step(size)).with_columns(store=0) for size in (0, 5)]
    job.changes(frames[0], frames[1].with_columns(pl.col("y") + faults.STEPS / 50), model=MODEL | {"time": "t"})
    assert job.table("groups")["verdict_check"].item() == "level_shift"
