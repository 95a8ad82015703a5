"""However the work is shared out, the files come out the same."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fitsheet.execution.pool import Pool
from fitsheet.render import production, render


@pytest.mark.parametrize("plots_per_task", [20, 1000], ids=["drawn by the workers", "drawn by the caller"])
def test_charts_wait_for_their_pages(stores, store_report, edition_of, monkeypatch, plots_per_task):
    monkeypatch.setattr(production, "_PLOTS_PER_TASK", plots_per_task)
    progress = []
    with ThreadPoolExecutor(1) as executor:
        files = dict(render([[edition_of(stores)]], Pool(executor.submit, 2), lambda *counts: progress.append(counts)))
    assert files["report.html"] == store_report.files["report.html"]
    assert progress[-1] == (len(progress), len(progress))
