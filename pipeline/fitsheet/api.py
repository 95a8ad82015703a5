"""The Python API: `run_report` for orchestrators, and `analyse` for notebooks."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fitsheet.config import Config, make_config, read_config
from fitsheet.errors import ConfigError, DataError
from fitsheet.execution.machine import execution
from fitsheet.render import group_charts, summary_html
from fitsheet.run import analyse as stages
from fitsheet.run.details import with_details
from fitsheet.run.faults import explained_faults
from fitsheet.run.guards import require_a_fit
from fitsheet.run.outcome import Outcome
from fitsheet.run.report_inputs import edition
from fitsheet.run.stages import run_config
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import by_column
from fitsheet.tables.exports import exported_tables, stacked

if TYPE_CHECKING:
    import altair as alt

StrPath = str | os.PathLike[str]


def run_report(config: StrPath, output: StrPath | None = None, *, overrides: Sequence[str] = ()) -> Outcome:
    """Do what `fitsheet run CONFIG --output OUTPUT --set OVERRIDE` does, without printing.

    Raises a `FitsheetError` if nothing was published. A failed delivery or a tripped gate shows in `exit_status`.
    """
    return run_config(read_config(config, overrides), Path(output or Path("reports", Path(config).stem)))


def analyse(source: object = None, /, **settings: Any) -> "Regression":
    """Fit and check a Polars or pandas frame, a DuckDB relation, or a `Config`. Nothing is published.

    `settings` are the config's top-level keys, such as `model={"y": "price", "x": "area"}`. With `data={"path": ...}`
    among them, no source is needed.
    """
    if isinstance(source, str | os.PathLike):
        raise ConfigError('analyse() takes a data file as data={"path": ...}, and a config file as read_config(...)')
    if isinstance(source, Config) and settings:
        raise ConfigError("analyse() takes a Config or settings, not both; give the changes to read_config(...)")
    config, frame = (source, None) if isinstance(source, Config) else (make_config(settings), source)
    scratch = Path(tempfile.mkdtemp(prefix="fitsheet-"))
    try:
        with execution(config, scratch) as means, explained_faults(scratch, scratch):
            inputs = stages.read_inputs(config, means, frame)
            analyses = [stages.analyse(dataset, store, means, lambda done, total: None) for dataset, store in inputs]
        for analysis in analyses:
            require_a_fit(analysis)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(analyses[0], shutil.rmtree, scratch, ignore_errors=True)
    return Regression(config, analyses)


class Regression:
    """What `analyse` found. The tables are those of a run's Parquet files, and a notebook shows its summary."""

    def __init__(self, config: Config, analyses: Sequence[Analysis]) -> None:
        self._config = config
        self._analyses = dict(zip(config.model.responses, analyses, strict=True))
        self._tables = stacked([exported_tables(analysis) for analysis in analyses])

    @cached_property
    def groups(self) -> pl.DataFrame:
        """One row per group, fitted or not."""
        return self._tables["groups"].collect()

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        """One row per group and term."""
        return self._tables["coefficients"].collect()

    @cached_property
    def rows(self) -> pl.DataFrame:
        """One row per row used in a fit, in input order. If memory is short, `write` them and scan rows.parquet."""
        return self._tables["rows"].collect().sort("row", maintain_order=True)

    @cached_property
    def predictions(self) -> pl.DataFrame:
        """One row per group and point."""
        return self._tables["predictions"].collect()

    @cached_property
    def totals(self) -> pl.DataFrame:
        """One row per group and sum, and one with null `by` columns for all groups."""
        return self._tables["totals"].collect()

    @cached_property
    def findings(self) -> pl.DataFrame:
        """One row per group and check."""
        return self._tables["findings"].collect()

    @cached_property
    def alternatives(self) -> pl.DataFrame:
        """One row per form of the model that was tried."""
        return self._tables["alternatives"].collect()

    def charts(self, *group: object, response: str | None = None) -> "dict[str, alt.LayerChart]":
        """The charts of a group's page, by name. Give a value for each `by` column, and which of several y."""
        analysis = self._analysis_of(response)
        by, labels = analysis.dataset.study.by, analysis.dataset.labels
        if len(group) != len(by):
            raise ConfigError(f"charts() takes one value for each `by` column: {', '.join(by) or 'there are none'}")
        found = labels.filter(True, **{by_column(index): str(value) for index, value in enumerate(group)})
        if found.is_empty():
            name = " / ".join(map(str, group))
            guesses = get_close_matches(name, labels["label"].to_list(), 1)
            raise ConfigError(f"There is no group {name!r}." + "".join(f" Did you mean {one!r}?" for one in guesses))
        state = analysis.results.groups.filter(group_id=found["group_id"].item()).row(0, named=True)
        if state["status"] != "fitted":
            raise DataError(f"{found['label'].item()!r} was skipped, so it has no charts. {state['reason']}")
        return group_charts(with_details(analysis, [state["group_id"]]), state["group_id"])

    def write(self, output: StrPath) -> Outcome:
        """Publish these results as a whole run in `output`, compared with the one before it. Nothing is sent."""
        return run_config(self._config, Path(output), analysed=list(self._analyses.values()))

    def _analysis_of(self, response: str | None) -> Analysis:
        if response is None and len(self._analyses) == 1:
            response = self._config.model.response
        if response not in self._analyses:
            raise ConfigError(f"charts() needs `response`, one of {', '.join(map(repr, self._analyses))}")
        return self._analyses[response]

    def __repr__(self) -> str:
        return f"<Regression {'; '.join(map(_described, self._analyses.values()))}>"

    def _repr_html_(self) -> str:
        return "".join(summary_html(edition(analysis, sections=("summary",))) for analysis in self._analyses.values())


def _described(analysis: Analysis) -> str:
    model, groups = analysis.dataset.study.model, analysis.results.groups
    fitted = groups.filter(status="fitted")
    return (
        f"of {model.response.name} on {', '.join(x.name for x in model.x)}:"
        f" {fitted.height:,} of {groups.height:,} groups fitted, {fitted['n'].sum():,} rows"
    )
