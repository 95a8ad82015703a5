import json
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import polars as pl
import pytest

from fitsheet.publish.folder import hold
from fitsheet.run import stages

FITSHEET = Path(sys.executable).with_name("fitsheet")


def test_the_last_lines_say_what_was_found_and_where(job, stores, monkeypatch):
    monkeypatch.chdir(job.folder)
    (job.folder / "configs").mkdir()
    job.config_file(stores, "configs/shops", data={"path": "shops.csv"})
    result = job.command("run", "shops.yaml")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "per unit of spend within groups, significant in 3 of 3." in result.stdout
    assert result.stdout.endswith("180 of 180 rows usable.\nTables: reports/shops/latest\n")
    heading, run = job.command("history", "shops.yaml").stdout.splitlines()
    assert heading.split()[:4] == ["Run", "Data", "to", "Rows"]
    assert run.split()[1:] == ["2024-12-01", "180", "3", "0", "0", "-", "latest"]
    assert json.loads(job.command("history", "reports/shops", "--json").stdout)["is_latest"]


def test_the_last_lines_tell_rows_that_the_config_leaves_out_from_bad_ones(job, stores):
    config = job.config_file(stores, "shops", data={"path": "shops.csv", "as_of": "2024-11"})
    result = job.command("run", config, "--output", job.output)
    assert "177 of 180 rows usable; the config leaves out 3." in result.stdout


def test_quiet_off_the_main_thread(job, stores):
    with ThreadPoolExecutor() as threads:
        result = threads.submit(job.command, "run", job.config_file(stores), "-o", job.output, "--quiet").result()
    assert (result.exit_code, result.output) == (0, "")


def test_json_logs_and_a_tripped_gate(job, stores):
    path = job.config_file(stores, fail_on="extrapolation", predict={"at": {"spend": 500}})
    result = job.command("run", path, "-o", job.output, "--log-format", "json")
    entries = [json.loads(line) for line in result.stderr.splitlines()]
    assert (result.exit_code, result.stdout) == (3, "")
    assert [entry["event"] for entry in entries] == ["stage"] * 4 + ["published", "gate"]
    assert entries[4]["counts"]["extrapolations"] == 3


def test_one_failure_does_not_stop_the_other_configs(job, stores):
    paths = [job.config_file(stores, "bad", model={"y": "sale"}), job.folder / "absent.yaml", job.config_file(stores)]
    result = job.command("run", *paths, "-o", job.output)
    assert result.exit_code == 2
    assert "bad.yaml: Error:" in result.stderr and "absent.yaml: Error:" in result.stderr
    assert "Traceback" not in result.stderr
    assert (job.output / "job" / "latest" / "run.json").exists()


def test_configs_of_one_name_may_not_share_a_folder(job):
    result = job.command("run", "a/job.yaml", "b/job.yaml")
    assert (result.exit_code, "share one output folder" in result.stderr) == (2, True)


def test_a_busy_folder(job, stores):
    with hold(job.output):
        result = job.command("run", job.config_file(stores), "-o", job.output)
    assert (result.exit_code, "Another run" in result.stderr) == (4, True)


@pytest.mark.parametrize("error", [ZeroDivisionError("ours"), MemoryError(), PermissionError(13, "Permission denied")])
def test_only_a_bug_shows_a_traceback(job, stores, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(stages, "execution", fail)
    result = job.command("run", job.config_file(stores), "-o", job.output)
    assert (result.exit_code, "Traceback" in result.stderr) == (1, isinstance(error, ZeroDivisionError))


def test_labels_cannot_steer_a_terminal(job, stores):
    job.run(stores)
    renamed = stores.with_columns(pl.col("store").replace("East", "\x1b]0;title\x07"))
    result = job.command("run", job.config_file(renamed), "-o", job.output)
    assert "]0;title" in result.stdout and "\x1b" not in result.stdout


def test_version_schema_and_completion(job):
    assert job.command("--version").stdout == f"fitsheet {version('fitsheet')}\n"
    assert {"guards", "fail_on", "model"} <= set(json.loads(job.command("schema").stdout)["properties"])
    script = job.command("completion", "bash").stdout
    ask = f"{script}\nCOMP_WORDS=(fitsheet hi); COMP_CWORD=1; _fitsheet_completion {FITSHEET}; echo $COMPREPLY"
    assert subprocess.run(["bash", "-c", ask], capture_output=True, text=True, check=True).stdout == "history\n"


def imported(log):
    return {line.rpartition("|")[2].strip() for line in log.splitlines() if line.startswith("import time")}


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-Ximporttime", FITSHEET, "-h"], capture_output=True, text=True, check=True)
    assert "click" in imported(done.stderr)
    assert not imported(done.stderr) & {"pydantic", "polars", "numpy", "duckdb", "rich"}


def test_a_terminal_gets_a_bar_and_tables_need_no_renderer(job, stores):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-Ximporttime", FITSHEET, "run", job.config_file(stores), "-o", job.output]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(65536):
                shown += piece
    text = shown.decode()
    assert process.returncode == 0
    assert "━" in text and "Fitting and checking" in text and "Tables: " in text
    assert "polars" in text
    assert not any(name in text for name in ("altair", "weasyprint", "jinja2", "vl_convert", "xlsxwriter", "pikepdf"))


def test_windows_gets_a_sentence(fitsheet, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert "run it inside WSL" in fitsheet("run", "sales.yaml", status=2)
