import subprocess
import sys

import polars as pl
import pytest

from fitsheet.run.faults import explained_faults

# Limits every file to a size at which the rows' table just fails to end, then fails as a library that hides the cause.
NEARLY_FULL = """
import resource, sys
from pathlib import Path
import fitsheet
from fitsheet.run.faults import explained_faults

def hide_the_cause():
    with explained_faults(output, work):
        raise ValueError("broken")

config, output, work = map(Path, sys.argv[1:])
size = fitsheet.run_report(config, output).record.files["rows.parquet"]
for missing in (1, 300, 1000, 3000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - missing, resource.RLIM_INFINITY))
    for step in (lambda: fitsheet.run_report(config, output), hide_the_cause):
        try:
            step()
        except fitsheet.FitsheetError as error:
            print(error.exit_status, error)
"""


def test_a_nearly_full_disk_is_no_bug(job, stores):
    (work := job.folder / "work").mkdir()
    command = [sys.executable, "-c", NEARLY_FULL, job.config_file(pl.concat([stores] * 20)), job.output, work]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line.partition(" while writing")[0] for line in done.stdout.splitlines()] == ["1 File too large"] * 8
    assert len(job.kept()) == 1


def test_with_room_a_bug_stays_a_bug(tmp_path):
    with pytest.raises(ValueError, match="broken"), explained_faults(tmp_path, tmp_path):
        raise ValueError("broken")
    with pytest.raises(RuntimeError, match="broken"), explained_faults(tmp_path, tmp_path):
        raise pl.exceptions.PanicException("broken")
