"""However the work is shared out, the files come out the same."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fitsheet.execution.pool import Pool
from fitsheet.execution.workers import Renderers
from fitsheet.render import production, render


@pytest.mark.parametrize("plots_per_task", [7, 1000])
def test_charts_wait_for_their_pages(stores, store_report, edition_of, monkeypatch, plots_per_task):
    monkeypatch.setattr(production, "_PLOTS_PER_TASK", plots_per_task)
    progress = []
    with ThreadPoolExecutor(1) as executor:
        renderers = Renderers(Pool(executor.submit, 2), Pool(executor.submit, 1))
        files = dict(render([[edition_of(stores)]], renderers, lambda *counts: progress.append(counts)))
    assert files["report.html"] == store_report.files["report.html"]
    assert progress[-1] == (len(progress), len(progress))
