"""However the work is shared out, the files come out the same."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from fitsheet.execution.pool import Pool
from fitsheet.execution.workers import Inline, Renderers
from fitsheet.render import production, render


@pytest.mark.parametrize("plots_per_task", [7, 1000])
def test_charts_wait_for_their_pages(stores, store_report, edition_of, monkeypatch, plots_per_task):
    monkeypatch.setattr(production, "_PLOTS_PER_TASK", plots_per_task)
    progress = []
    with ThreadPoolExecutor(1) as executor:
        renderers = Renderers(Pool(executor.submit, 2), Pool(executor.submit, 1))
        files = dict(render([[edition_of(stores)]], renderers, lambda *counts: progress.append(counts)))
    assert files["report.html"] == store_report.files["report.html"]
    assert progress[-1] == (len(progress) - 1, len(progress) - 1)
    assert all(done <= due for done, due in progress)


def test_progress_ends_complete_with_no_workers(stores, edition_of, undrawn):
    progress = []
    list(render([[edition_of(stores)]], Renderers(Inline(), Inline()), lambda *counts: progress.append(counts)))
    assert progress[-1][0] == progress[-1][1] > 0


@pytest.mark.parametrize("file_format", ["pdf", "html", "xlsx"])
def test_reports_with_no_charts_are_not_held_to_the_end(stores, edition_of, file_format):
    study = stores.dataset.study
    settings = study.config.report.model_copy(update={"formats": (file_format,), "sections": ("glossary",)})
    study = replace(study, config=study.config.model_copy(update={"report": settings}))
    reports = iter([[edition_of(replace(stores, dataset=replace(stores.dataset, study=study)))]] * 5)
    name, _ = next(render(reports, Renderers(Inline(), Inline()), lambda done, due: None))
    assert name == f"report.{file_format}"
    assert len(list(reports)) >= 3
