"""What is measured. `--scale` multiplies a workload's groups, or its rows if it has one group."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import samples

FITSHEET = str(Path(sys.executable).with_name("fitsheet"))
RUN = (FITSHEET, "run", "config.yaml", "--output", "out")
_PEERS = Path(__file__).resolve().parent / "peers"
_FROM_PYTHON = """
import fitsheet, polars
result = fitsheet.analyse(polars.read_csv("data.csv"), model={"y": "y", "x": "x", "by": "g"})
assert result.rows.height == result.groups["n"].sum()
"""
_WITH_A_MAIL_SERVER = """
import os, socket, subprocess, sys
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
Controller(Sink(), "127.0.0.1", port).start()
subprocess.run(sys.argv[1:], env=os.environ | {"SMTP_URL": f"smtp://127.0.0.1:{port}"}, check=True)
"""


@dataclass(frozen=True)
class Peer:
    name: str
    command: tuple[str, ...]


MATPLOTLIB = Peer("statsmodels, matplotlib", (sys.executable, str(_PEERS / "matplotlib_report.py"), "data.csv", "peer"))
R = Peer("R data.table, lm, lmtest", ("Rscript", str(_PEERS / "grouped_lm.R"), "data.csv", "peer"))
R_WIDE = Peer("R data.table, lm", ("Rscript", str(_PEERS / "wide_lm.R"), "data.csv", "peer"))


@dataclass(frozen=True)
class Workload:
    name: str
    work: str
    groups: int
    rows: int
    """In each group, on average."""
    settings: samples.Settings = field(default_factory=dict)
    write: samples.Writer = samples.csv
    sizes: Callable[[int, int, np.random.Generator], np.ndarray] = samples.around
    command: tuple[str, ...] = RUN
    before: tuple[str, ...] = ()
    """Run, untimed, before each measurement."""
    peer: Peer | None = None
    tenfold: Callable[["Workload"], "Workload"] = lambda work: work.scaled(10)
    """For `SCALING`."""

    def scaled(self, scale: float) -> "Workload":
        if self.groups == 1:
            return replace(self, rows=max(round(self.rows * scale), 30))
        return replace(self, groups=max(round(self.groups * scale), 2))


def _report(*formats: str, **more: object) -> samples.Settings:
    return {"report": {"formats": formats, **more}}


_PAGES = _report("html", "pdf", group_pages="all")
_REPORT = Workload("report", "HTML and PDF, a page per group", 200, 120, _PAGES, peer=MATPLOTLIB)
_LONG = Workload("long", "Tables", 10_000, 1000, peer=R)
_MANY = Workload("many", "Tables", 30_000, 24, peer=R)

_BRIEFS = _report("pdf", split_by="g", audience="manager")
_SPLIT = Workload("split", "A manager's brief for each group", 200, 120, _BRIEFS, peer=MATPLOTLIB)

_THIRTY = Workload("thirty", "Thirty predictors", 200, 500, write=partial(samples.csv, predictors=30), peer=R_WIDE)
_SIXTY = Workload(
    "sixty", "Sixty predictors", 1, 200_000, {}, partial(samples.csv, predictors=60), samples.equal, peer=R_WIDE
)

BESIDE_PEERS = (replace(_REPORT, name="small", groups=25), _REPORT, _SPLIT, _LONG, _MANY, _THIRTY, _SIXTY)

WIDE = (
    Workload("season", "Monthly series: season, backtest, forecast", 10_000, 120, {}, samples.monthly, samples.equal),
    Workload("predictors", "Five predictors", 2000, 1000, write=partial(samples.csv, predictors=5)),
    Workload("controls", "A control of 2,000 levels", 1, 1_000_000, write=samples.with_levels, sizes=samples.equal),
    Workload("labels", "Four unused columns of labels", 2000, 1000, write=samples.with_unused_labels),
    Workload("pool", "`pool: true`", 30_000, 24, write=samples.with_model(pool=True)),
    Workload("bend", "`bend: auto`", 2000, 200, write=samples.with_model(bend={"x": "auto"})),
    Workload("default", "HTML and PDF, pages for 100 groups", 2000, 120, _report("html", "pdf")),
    Workload("giant", "One group", 1, 10_000_000, sizes=samples.equal),
    Workload("giant-report", "One group, HTML and PDF", 1, 10_000_000, _PAGES, sizes=samples.equal),
    Workload("uneven", "Very uneven groups", 10_000, 1000, sizes=samples.uneven),
    Workload("tiny", "Tiny groups", 1_000_000, 8),
    Workload("analysts", "An analyst's PDF for each group", 200, 120, _report("pdf", split_by="g")),
    Workload("xlsx", "A workbook as output", 200, 1000, _report("xlsx")),
    Workload("workbook", "A workbook as input", 200, 1000, write=samples.workbook),
    Workload("messy", "A messy CSV", 1000, 1000, write=samples.messy_csv),
    Workload(
        "compare",
        "Compared with a run that lacked 5% of the rows",
        2000,
        1000,
        before=(*RUN, "--set", "data.where=x < 338"),
    ),
    Workload("check", "`fitsheet check`", 10_000, 1000, command=(FITSHEET, "check", "config.yaml")),
    Workload(
        "init",
        "`fitsheet init`",
        10_000,
        1000,
        command=(FITSHEET, "init", "data.csv"),
        before=("rm", "-f", "data.yaml"),
    ),
    Workload("python", "`fitsheet.analyse` on a frame", 1000, 1000, command=(sys.executable, "-c", _FROM_PYTHON)),
    Workload("help", "`fitsheet --help`", 0, 0, command=(FITSHEET, "--help")),
)

SCALING = (
    Workload("scale-rows", "rows, from 1 million", 1000, 1000, tenfold=lambda work: replace(work, rows=10_000)),
    Workload("scale-groups", "groups, from 30,000", 30_000, 24),
    Workload("scale-pages", "pages, from 50", 50, 120, _PAGES),
    Workload(
        "scale-levels",
        "levels of a control, from 2,000",
        1,
        1_000_000,
        write=samples.with_levels,
        sizes=samples.equal,
        tenfold=lambda work: replace(work, write=partial(samples.with_levels, rows_each=50)),
    ),
    Workload(
        "scale-responses",
        "responses, from 2",
        2000,
        120,
        write=partial(samples.with_responses, count=2),
        tenfold=lambda work: replace(work, write=partial(samples.with_responses, count=20)),
    ),
    Workload(
        "scale-horizon",
        "horizon, from 6 months",
        2000,
        120,
        write=samples.monthly,
        sizes=samples.equal,
        tenfold=lambda work: replace(work, settings={"predict": {"horizon": 60}}),
    ),
    Workload(
        "scale-recipients",
        "recipients, from 50",
        50,
        120,
        _BRIEFS,
        samples.with_recipients,
        command=(sys.executable, "-c", _WITH_A_MAIL_SERVER, *RUN),
    ),
)
"""Each is measured as it stands, and `tenfold`."""

MEMORY = (
    Workload("huge", "Tables, spilled to disk", 100_000, 1000),
    Workload(
        "tiny-compared",
        "Compared with a run that lacked 5% of the rows, within 4 GB",
        1_000_000,
        8,
        {"execution": {"memory": "4GB"}},
        before=(*RUN, "--set", "data.where=x < 338"),
    ),
    Workload("book", "HTML and PDF, a page per group", 2000, 120, _PAGES),
)

LOAD = replace(_LONG, name="load")
PARTITION = replace(_LONG, name="partition", settings={"execution": {"workers": 1, "memory": "1GB"}})
