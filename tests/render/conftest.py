"""Reports are rendered in this process, once each, and read back with Poppler and Chromium."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from fitsheet.config import make_config
from fitsheet.execution.workers import Inline, Renderers
from fitsheet.render import render
from fitsheet.render.document import Document
from fitsheet.render.templating import environment
from fitsheet.render.views.report_view import ReportView
from fitsheet.run.report_inputs import edition

CREATED = datetime(2025, 3, 4, 6, 30, tzinfo=UTC)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@dataclass(frozen=True)
class Rendered:
    files: dict[str, bytes]

    @property
    def html(self):
        return self.files["report.html"].decode()

    def poppler(self, program, *options, name="report.pdf"):
        output = ["-"] if program == "pdftotext" else []
        done = subprocess.run(
            [program, *options, "-", *output], input=self.files[name], capture_output=True, check=True
        )
        assert not done.stderr
        return done.stdout.decode()

    def pages(self, name="report.pdf"):
        """Each page's text, with single spaces."""
        return [" ".join(page.split()) for page in self.poppler("pdftotext", "-layout", name=name).split("\f")[:-1]]


@pytest.fixture(autouse=True)
def no_complaints(caplog):
    yield
    assert not caplog.get_records("setup")
    assert not caplog.get_records("call")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def edition_of():
    return lambda analysis, comparison=None: edition(analysis, comparison, CREATED)


@pytest.fixture(scope="session")
def rendered():
    return lambda *editions: Rendered(
        dict(render([[each] for each in editions], Renderers(Inline(), Inline()), lambda done, total: None))
    )


@pytest.fixture(scope="session")
def fitted(analysed):
    """`fitted(frame, model={...}, report={...})` analyses y on x in a frame."""

    def analysis(frame, model=None, **settings):
        config = make_config({"data": {"path": "in.csv"}, "model": {"y": "y", "x": "x", **(model or {})}, **settings})
        return analysed(config, pl.DataFrame(frame))

    return analysis


@pytest.fixture(scope="session")
def composed(edition_of):
    """The report's words and its plots, without the cost of drawing or setting them."""

    def words_and_plots(analysis, comparison=None):
        report = ReportView(edition_of(analysis, comparison))
        markup = "".join(Document(report, environment(report.settings)).stretches())
        report.gallery.size_for_screen()
        plots = [plot for _, plot in sorted(report.gallery.take().items())]
        return " ".join(re.sub(r"<[^>]*>", " ", markup).split()), plots

    return words_and_plots


@pytest.fixture(scope="session")
def stores(fitted):
    """Eighteen stores, more than one stretch of pages. Store 7 has one wild sale, and Store 12 is curved."""
    chance = np.random.default_rng(4)
    store, x = np.repeat(np.arange(1, 19), 30), chance.uniform(10, 50, 540)
    y = 100 + store * x + chance.normal(0, 10, 540) + (store == 12) * (x - 30) ** 2
    y[6 * 30 + 4] += 900
    columns = {"store": [f"Store {n}" for n in store], "sale": [f"S{n}" for n in range(540)], "x": x, "y": y}
    described = {"y": {"label": "Revenue", "unit": "$"}, "x": {"label": "Floor space", "unit": "m²"}}
    return fitted(
        columns,
        {"by": "store", "id": "sale"},
        title="Revenue by store",
        columns=described,
        predict={"at": [{"x": 30}, {"x": 70}]},
        report={"author": "Finance"},
    )


@pytest.fixture(scope="session")
def store_report(stores, rendered, edition_of):
    return rendered(edition_of(stores))
