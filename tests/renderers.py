"""Fixtures that spare runs the rendering that no test reads, and the start of their own render processes."""

import os
from types import SimpleNamespace

import pytest

from fitsheet.execution import machine
from fitsheet.execution.processes import ProcessExecutor
from fitsheet.execution.workers import Inline, Renderers
from fitsheet.render import render
from fitsheet.render.charts.drawing import DrawTask
from fitsheet.render.pdf.vectors import Picture

INLINE = Renderers(Inline(), Inline())


@pytest.fixture(scope="session", autouse=True)
def shared_renderer(tmp_path_factory):
    """One real process serves every run of the session."""
    with (
        ProcessExecutor(1, os.getpid, tmp_path_factory.mktemp("renderer")) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        lent = SimpleNamespace(submit=process.submit, start_first=process.start_first, shutdown=lambda **_: None)
        patch.setattr(machine, "ProcessExecutor", lambda *_: lent)
        yield


@pytest.fixture
def own_renderers(monkeypatch):
    """A run starts its own, as it does for a user."""
    monkeypatch.setattr(machine, "ProcessExecutor", ProcessExecutor)


@pytest.fixture
def undrawn(monkeypatch):
    """For tests that read only words. The charts are made and captioned, but left blank."""
    monkeypatch.setattr("fitsheet.run.stages.render", lambda reports, _, progress: render(reports, INLINE, progress))
    monkeypatch.setattr("fitsheet.render.charts.drawing._DRAWN_CAPTIONS", {})  # Or later tests would get blank ones.
    monkeypatch.setattr(DrawTask, "_drawn", lambda task, plots, part: [Picture() for _ in plots])


@pytest.fixture
def only_east(monkeypatch):
    """Of the split reports, only East's is rendered."""

    def whole_and_east(reports, *means):
        return render((inputs for inputs in reports if inputs[0].split_value in (None, "East")), *means)

    monkeypatch.setattr("fitsheet.run.stages.render", whole_and_east)
