"""One report's share of the differences: the whole run's, or one `split_by` value's."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl
from scipy import special

from fitsheet.compare.settings import Stored, by_columns, with_group_ids
from fitsheet.compare.slope_moves import SLOPE_KINDS
from fitsheet.language import Numbers
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset, by_column
from fitsheet.tables.differences import Differences
from fitsheet.tables.report_input import Comparison
from fitsheet.tables.schemas import CHANGES, FLOAT, ID, TEXT

_SLOPE = {"estimate": FLOAT, "reported_low": FLOAT, "reported_high": FLOAT}
_HISTORY = pl.Schema({"group_id": ID, "term": TEXT, "run_time": pl.Datetime("us", "UTC"), "data_end": FLOAT} | _SLOPE)
_GROUPS_NAMED = 3
_UNLIKELY = 0.05


def slope_history(
    earlier: Iterable[tuple[datetime, float | None, Stored, pl.DataFrame]], analysis: Analysis, created: datetime
) -> pl.DataFrame:
    """`earlier` gives the time, data's end, config and coefficients of each run of the same model, oldest first."""
    dataset = analysis.dataset
    slopes = analysis.results.coefficients.filter(pl.col("term_kind").is_in(SLOPE_KINDS))

    def points(coefficients: pl.DataFrame, time: datetime, data_end: float | None) -> pl.DataFrame:
        wanted = coefficients.join(slopes, on=["group_id", "term"], how="semi", maintain_order="left")
        return wanted.with_columns(run_time=time, data_end=data_end).select(_HISTORY.names()).cast(_HISTORY)

    runs = [
        points(with_group_ids(coefficients, config, dataset.study, dataset.labels), time, data_end)
        for time, data_end, config, coefficients in earlier
    ]
    return pl.concat([*runs, points(slopes, created, dataset.time_range[1] if dataset.time_range else None)])


def share_of(
    differences: Differences,
    dataset: Dataset,
    history: pl.DataFrame | None = None,
    warnings: Sequence[str] = (),
    *,
    is_split: bool = False,
) -> Comparison:
    """With `is_split`, `dataset` holds the groups of one `split_by` value, and nothing is said of the others."""
    config, changes, tallies = dataset.study.config, differences.changes, differences.tallies
    history = _HISTORY.to_frame() if history is None else history
    if is_split:
        assert config.report.split_by is not None
        column = by_column(config.model.by.index(config.report.split_by))
        is_own = pl.col(column).eq_missing(dataset.labels[column][0])
        changes = changes.filter(is_own | (pl.col("kind") == "model_changed"))
        tallies, history = (
            f.filter(pl.col("group_id").is_in(dataset.labels["group_id"].implode())) for f in (tallies, history)
        )
    summary = [*warnings, *filter(None, [differences.failure]), *differences.notes]
    if differences.previous_time and "model_changed" not in changes["kind"]:
        summary += _sentences(changes, tallies, dataset)
    return Comparison(
        previous_time=differences.previous_time,
        changes=changes.select(CHANGES.schema().names()),
        missing_labels=changes.filter(kind="missing_group").select(*by_columns(dataset.study), "label"),
        slope_history=history,
        summary=tuple(summary),
    )


def _sentences(changes: pl.DataFrame, tallies: pl.DataFrame, dataset: Dataset) -> list[str]:
    numbers = Numbers(dataset.study.config.report.locale)
    total = tallies.sum().row(0, named=True)
    fates = {"new": "added", "revised": "revised", "removed": "removed", "aged_out": "aged out"}
    counts = [(total[fate], text) for fate, text in fates.items() if total[fate]]
    if not counts:
        return ["The data are the same as in the previous run."] if changes.is_empty() else []
    (first, what), *others = counts
    parts = [f"{numbers.count(first, 'row was', 'rows were')} {what}", *(f"{numbers.fixed(n)} {t}" for n, t in others)]
    sentences = [f"Since the previous run, {_joined(parts)}."]
    if total["scored"]:
        sentences.append(_forecast_sentence(total, dataset.study.config.model.confidence, numbers))
    if total["extrapolated"]:
        sentences.append(_extrapolation_sentence(tallies, dataset, numbers))
    if total["borderline"]:
        rows = numbers.count(total["borderline"], "unchanged row")
        sentences.append(f"{rows} near the outlier threshold gained or lost a flag, which is not listed as a change.")
    return sentences + (["No change needs attention."] if changes.is_empty() else [])


def _forecast_sentence(total: dict[str, int], confidence: float, numbers: Numbers) -> str:
    scored, above, below = total["scored"], total["above"], total["below"]
    interval = f"the previous model's {numbers.number(round(100 * confidence, 6))}% prediction interval"
    rows = f"new {'row' if scored == 1 else 'rows'}{'' if scored == total['new'] else ' that could be scored'}"
    if scored == 1:
        return f"The {rows} fell {'above' if above else 'below' if below else 'inside'} {interval}."
    if not above + below:
        return f"All {numbers.fixed(scored)} {rows} fell inside {interval}."
    if above and below:
        sides = f"{numbers.fixed(above)} fell above and {numbers.fixed(below)} below"
    else:
        sides = f"{numbers.fixed(above or below)} fell {'above' if above else 'below'}"
    expected, missed = scored * (1 - confidence), above + below
    if expected < 1 and special.betainc(missed, scored - missed + 1, 1 - confidence) > _UNLIKELY:
        return f"Of {numbers.fixed(scored)} {rows}, {sides} {interval}, which chance can explain."
    chance = f"about {numbers.fixed(expected)}" if expected >= 1 else "fewer than one"
    return f"Of {numbers.fixed(scored)} {rows}, {sides} {interval}; chance would put {chance} outside."


def _extrapolation_sentence(tallies: pl.DataFrame, dataset: Dataset, numbers: Numbers) -> str:
    groups = dataset.labels.join(tallies.filter(pl.col("extrapolated") > 0), on="group_id", maintain_order="left")
    lead = numbers.count(
        int(groups["extrapolated"].sum()), "new row was an extrapolation", "new rows were extrapolations"
    )
    if not dataset.study.config.model.by:
        return f"{lead} for that model."
    where = (
        _joined(groups["label"].to_list()) if groups.height <= _GROUPS_NAMED else numbers.count(groups.height, "group")
    )
    return f"{lead} for that model, in {where}."


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
