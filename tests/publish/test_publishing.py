import errno
import json
import shutil
import struct
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import duckdb
import polars as pl
import pytest

from fitsheet.errors import BusyError, ConfigError, DataError
from fitsheet.publish.folder import hold
from fitsheet.run.progress import Progress


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_same_input_gives_the_same_tables(job, stores):
    first, second = (contents(job.run(stores, predict={"at": {"spend": 99}}).folder) for _ in range(2))
    assert first.pop("run.json") != second.pop("run.json")
    assert first == second


@pytest.mark.parametrize("name", ["rows", "findings", "groups"])
def test_stored_text_is_plain_text_to_any_reader(job, stores, name):
    path = job.run(stores).folder / f"{name}.parquet"
    table = pl.read_parquet(path)
    assert not table.select(pl.selectors.categorical()).columns
    assert set(table["store"]) == set(stores["store"])
    other_reader = duckdb.read_parquet(str(path)).select("store", "response").fetchall()
    assert other_reader == [(store, "sales") for store in table["store"]]


@pytest.mark.parametrize(
    "settings",
    [
        {"model": {"intervention": "2024-06-01"}},
        {"model": {"x": "month"}, "predict": {"horizon": 3}},
        {"report": {"formats": [], "split_by": "store"}, "fail_on": ["unreliable"]},
    ],
)
def test_a_first_run_of_tables_alone_needs_no_row_once_it_is_written(job, stores, settings):
    job.run(stores, **settings)
    assert job.table("rows").height == stores.height


def test_a_pruned_run_s_name_is_not_given_again_in_the_same_second(job, stores, monkeypatch):
    now = datetime(2026, 3, 1, 6, tzinfo=UTC)
    monkeypatch.setattr("fitsheet.run.stages.datetime", SimpleNamespace(now=lambda zone: now))
    names = [job.run(stores.head(20), history={"keep": 1}).folder.name for _ in range(3)]
    assert names == ["2026-03-01T060000Z", "2026-03-01T060000Z-2", "2026-03-01T060000Z-3"]


def test_the_record(job, stores, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2-hunter2")
    rows = stores.with_columns(stores["sales"].clone().scatter(0, None))
    path = job.config_file(rows)
    job.command("run", path, "-o", job.output, "--set", "data.where=store <> '${API_TOKEN}'")
    text = (job.output / "latest" / "run.json").read_text()
    record = json.loads(text)
    assert "hunter2" not in text
    assert (record["format_version"], record["config"]["model"]["y"]) == (1, "sales")
    assert (record["counts"]["rows_read"], record["counts"]["rows_usable"]) == (180, 179)
    assert record["inputs"][0]["fingerprint"] and record["versions"]["polars"] == pl.__version__
    assert list(record["timings"]) == ["load", "fit", "compare", "publish"]


def test_bad_data_leave_the_last_run(job, stores):
    good = job.run(stores).folder
    with pytest.raises(DataError, match=r"No group could be fitted(.|\n)*East and 2 more: .*spend"):
        job.run(stores.with_columns(spend=1.0))
    assert (job.output / "latest").resolve() == good
    assert job.kept() == [good.name]


def test_a_second_run_is_refused_without_harming_the_first(job, stores):
    class Intruder(Progress):
        def begin(self, stage):
            with pytest.raises(BusyError):
                job.run(stores)

    assert [job.run(stores, progress=Intruder()).folder.name] == job.kept()


def test_only_history_keep_prunes_and_only_what_we_wrote(job, stores):
    oldest, annotated, plain = (job.run(stores).folder for _ in range(3))
    (oldest / "notes.txt").write_text("mine")
    (annotated / "groups.parquet").write_text("edited")
    (job.output / "runs" / "mine").mkdir()
    shutil.copytree(plain, job.output / "runs" / "audit copy")
    newest = job.run(stores, history={"keep": 1}).folder
    assert contents(oldest) == {"notes.txt": b"mine"}
    assert contents(annotated) == {"groups.parquet": b"edited"}
    assert job.kept() == sorted([oldest.name, annotated.name, newest.name, "mine", "audit copy"])


def test_an_old_run_that_cannot_be_deleted_is_a_warning(job, stores, monkeypatch):
    old, rename = job.run(stores).folder, Path.rename

    def refuse_the_old_run(path, target):
        if path == old:
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_the_old_run)
    outcome = job.run(stores, history={"keep": 1})
    assert f"The old run in {old} could not be deleted: Permission denied." in outcome.warnings
    assert outcome.exit_status == 0
    assert set(job.kept()) == {old.name, outcome.folder.name}


@pytest.mark.parametrize("kind", ["file", "folder", "link"])
def test_a_latest_that_is_not_ours_is_left_alone(job, stores, kind):
    job.output.mkdir()
    latest, mine = job.output / "latest", job.folder / "mine"
    mine.mkdir()
    (mine / "report.pdf").write_text("mine")
    makers = {"file": lambda: latest.write_text("mine"), "folder": lambda: shutil.copytree(mine, latest)}
    makers.get(kind, lambda: latest.symlink_to(mine))()
    with pytest.raises(ConfigError, match="left alone"):
        job.run(stores)
    assert (latest if kind == "file" else latest / "report.pdf").read_text() == "mine"


def test_a_copy_that_lost_the_link_carries_on(job, stores):
    job.run(stores)
    shutil.copytree(job.output.rename(job.folder / "original"), job.output)
    assert list(job.changes(stores.filter(pl.col("store") != "West"))) == [("West", "missing_group")]
    assert (job.output / "latest").is_symlink()
    assert len(job.kept()) == 2


def test_latest_may_be_rolled_back_by_hand(job, stores):
    good = job.run(stores).folder
    job.run(stores.head(100))
    (job.output / "latest").unlink()
    (job.output / "latest").symlink_to(good)
    assert not job.changes(stores)


def test_an_output_path_is_not_a_pattern(job, stores):
    job.folder = job.folder / "a[1]*" / "store=x"
    assert list(job.changes(stores.head(120), stores)) == [("West", "new_group")]


def scramble(path):
    data = path.read_bytes()
    path.write_bytes(data[:4] + bytes(len(data) // 2) + data[4 + len(data) // 2 :])


DAMAGE = {
    "cut record": lambda run: (run / "run.json").write_text('{"format_version": 1, "run_id'),
    "odd record": lambda run: (run / "run.json").write_text("[]"),
    "no table": lambda run: (run / "groups.parquet").unlink(),
    "cut table": lambda run: (run / "rows.parquet").write_bytes(b"PAR1"),
    "scrambled rows": lambda run: scramble(run / "rows.parquet"),
    "scrambled coefficients": lambda run: scramble(run / "coefficients.parquet"),
    "newer": lambda run: (run / "run.json").write_text('{"format_version": 99}'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_unreadable_previous_run_is_reported_and_kept(job, stores, damage):
    previous = job.run(stores).folder
    DAMAGE[damage](previous)
    before = contents(previous)
    outcome = job.run(stores.head(179), fail_on="slope_moved")
    assert ("newer fitsheet" if damage == "newer" else "is damaged") in outcome.record.warnings[0]
    assert outcome.record.gates_tripped == {"slope_moved": "not checked, as the previous run could not be read"}
    assert (job.output / "latest").resolve() == outcome.folder
    assert contents(previous) == before


def test_a_dead_runs_work_is_cleared(job):
    litter = job.output / ".fitsheet" / "work" / "draft" / "report.pdf"
    litter.parent.mkdir(parents=True)
    litter.write_text("half")
    with hold(job.output) as folder:
        assert not list(folder.draft.iterdir())


@pytest.mark.parametrize(
    ("version", "config", "news", "new_rows"),
    [(1, "stores.yaml", {("East", "new_outlier")}, 2), (2, "stores-2.yaml", set(), 4)],
)
def test_a_run_of_every_format_still_opens(job, version, config, news, new_rows):
    """See stored/README.md."""
    stored = Path(__file__).with_name("stored")
    shutil.copytree(stored / f"format-{version}", job.output / "latest")
    settings = ["--set", "history.take_over=true"] if version > 1 else []  # It names its config, which lay elsewhere.
    result = job.command("run", stored / config, "-o", job.output, "--as-of", "2024-12-01", *settings)
    assert (result.exit_code, result.stderr) == (0, "")
    assert news | {("East", "off_forecast"), ("West", "new_group")} <= set(job.changes())
    assert job.table("new_rows").height == new_rows
    assert "as of 2024-11-01" in job.command("history", job.output).stdout


def test_one_changed_number_is_damage_and_not_a_revision(job, stores):
    path = job.run(stores).folder / "rows.parquet"
    old, new = (struct.pack("d", stores["sales"][0] + change) for change in (0, 50))
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    assert "rows.parquet is missing or not as fitsheet wrote it" in job.run(stores).warnings[0]
    assert job.table("changes").is_empty()


def test_a_batch_of_backfills_lasts_as_long_as_the_run_before_it(job, stores):
    def run(**data):
        return job.run(stores, data=data, history={"keep": 2}).folder.name

    current = run()
    backfills = [run(as_of=f"2024-0{month}-01") for month in (3, 4, 5)]
    following = run()
    assert set(job.kept()) == {current, *backfills, following}
    assert {following, run()} == set(job.kept())
