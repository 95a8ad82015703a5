"""An upgrade is not news."""

import json
import shutil
from datetime import date
from pathlib import Path

import polars as pl
import pytest

STORED = Path(__file__).parents[1] / "publish" / "stored"
LAST = date(2024, 12, 1)


def as_if_judged_otherwise(job, version):
    """Make the latest run one whose methods found every group unreliable, and the first rows outliers."""
    folder = job.output / "latest"
    job.table("groups").with_columns(verdict=pl.lit("unreliable")).write_parquet(folder / "groups.parquet")
    rows = job.table("rows").with_columns(outlier=pl.col("row") <= 3, studentized_residual=9.0)
    rows.write_parquet(folder / "rows.parquet")
    record = json.loads((folder / "run.json").read_text())
    record["versions"]["fitsheet"] = version or record["versions"]["fitsheet"]
    record |= {"checksums": {}, "files": {name: (folder / name).stat().st_size for name in record["files"]}}
    (folder / "run.json").write_text(json.dumps(record))


def test_the_release_s_own_run_is_followed_by_no_change(job):
    shutil.copytree(STORED / "format-1", job.output / "latest")
    gates = "fail_on=[verdict_changed, new_outlier, slope_moved, revised_rows, model_changed]"
    result = job.command("run", STORED / "stores.yaml", "-o", job.output, "--as-of", "2024-11-01", "--set", gates)
    assert result.exit_code == 0
    assert "The usable data are the same as in the previous run." in result.stdout


@pytest.mark.parametrize("version", ["0.0.1", None])
def test_only_the_data_make_news_after_an_upgrade(job, stores, edited, version):
    job.run(stores.filter((pl.col("month") < LAST) | (pl.col("store") == "North")))
    as_if_judged_otherwise(job, version)
    changes = job.changes(edited(stores, "West", LAST, sales=900))
    assert ("West", "new_outlier") in changes
    if version:
        assert {store for store, _ in changes} == {"West"}
        assert "worsened from sound" in changes["West", "verdict_changed"]
    else:
        assert {("North", "verdict_changed"), ("East", "cleared_outlier")} <= set(changes)


def test_the_same_file_read_otherwise_is_no_revision(job, stores):
    config = job.config_file(stores)
    job.command("run", config, "-o", job.output)
    job.table("rows").with_columns(pl.col("y_value") / 100).write_parquet(job.output / "latest" / "rows.parquet")
    as_if_judged_otherwise(job, "0.0.1")
    assert job.command("run", config, "-o", job.output).exit_code == 0
    assert job.changes() == {}


def test_a_sampled_fingerprint_hides_no_revision(job, stores, edited, monkeypatch):
    for constant, size in {"_HASHED_WHOLE": 0, "_SAMPLES": 1, "_SAMPLE_SIZE": 10}.items():
        monkeypatch.setattr(f"fitsheet.load.sources.files.{constant}", size)
    fingerprints = set()
    for sales in (150.25, 170.25):
        job.command("run", job.config_file(edited(stores, "East", LAST, sales=sales)), "-o", job.output)
        as_if_judged_otherwise(job, "0.0.1")
        fingerprints.add(json.loads((job.output / "latest" / "run.json").read_text())["inputs"][0]["fingerprint"])
    assert len(fingerprints) == 1
    assert ("East", "revised_rows") in job.changes()


def test_the_release_s_own_run_is_the_past_of_one_of_several_responses(job):
    shutil.copytree(STORED / "format-1", job.output / "latest")
    settings = ["--set", "model.y=[half, sales]", "--set", "data.query=SELECT *, sales / 2 AS half FROM data"]
    assert job.command("run", STORED / "stores.yaml", "-o", job.output, *settings).exit_code == 0
    changes = job.table("changes").select("response", "store", "kind").rows()
    assert {("half", None, "model_changed"), ("sales", "East", "new_outlier")} <= set(changes)
    assert ("sales", None, "model_changed") not in changes


@pytest.mark.parametrize(("was_unreliable", "status"), [(0, 0), (1, 3)])
def test_an_upgrade_alone_trips_no_gate_on_a_verdict(job, stores, was_unreliable, status):
    config = job.config_file(stores.filter((pl.col("store") != "North") | (pl.col("month") > date(2024, 8, 1))))
    gated = ("run", config, "-o", job.output, "--set", "fail_on=[unreliable]")
    assert job.command(*gated).exit_code == 3
    path = job.output / "latest" / "run.json"
    record = json.loads(path.read_text())
    record["versions"]["fitsheet"], record["counts"]["verdicts"]["unreliable"] = "0.0.1", was_unreliable
    path.write_text(json.dumps(record))
    assert job.command(*gated).exit_code == status
    assert job.command(*gated).exit_code == 3
