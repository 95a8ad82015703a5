import pickle
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fitsheet.config import make_config
from fitsheet.errors import ConfigError, DataError
from fitsheet.execution.machine import PROCESS_BYTES, execution
from fitsheet.execution.planning import plan
from fitsheet.execution.workers import Inline
from fitsheet.render import warm_ups
from fitsheet.run import analyse as stages
from fitsheet.run.analyse import analyse, read_inputs
from fitsheet.run.details import with_details
from fitsheet.run.own_share import subset
from fitsheet.tables.dataset import Note


def ids_of(analysis, *labels):
    return analysis.dataset.labels.filter(pl.col("label").is_in(labels))["group_id"].to_list()


def with_sizes(dataset, sizes):
    labels = pl.DataFrame({"group_id": range(len(sizes)), "label": [f"G{size}" for size in sizes], "n": sizes})
    return replace(dataset, labels=labels)


@pytest.mark.parametrize(("name", "fixture"), [("sales", "sales"), ("housing-trend", "housing")])
def test_spilled_partitions_give_the_tables_of_one_task_in_memory(
    request, example, tmp_path, assert_same_tables, name, fixture
):
    whole = request.getfixturevalue(fixture)
    request.getfixturevalue("small_tasks")
    config, steps = example(name, "execution.memory=1MB", "report.formats=[]"), []
    with execution(config, tmp_path) as means:
        dataset, store = read_inputs(config, means)[0]
        spilled = analyse(dataset, store, means, lambda done, total: steps.append((done, total)))
    assert spilled.spill_folder
    assert len(steps) > 3
    assert steps[-1] == (dataset.labels.height,) * 2
    assert_same_tables(spilled, whole, check_row_order=False, rel_tol=1e-7, abs_tol=1e-12)


@pytest.mark.parametrize("memory", ["1MB", "4GB"])
def test_groups_that_will_be_drawn_are_fitted_once(example, sales, tmp_path, monkeypatch, small_tasks, memory):
    wanted = ids_of(sales, "Blueste", "Edwards", "Veenker")
    fitted_again = with_details(replace(sales, details=()), wanted).detail(wanted)
    config = example("sales", "execution.workers=1", f"execution.memory={memory}")
    with execution(config, tmp_path, warm_ups(config.report)) as means:
        analysis = analyse(*read_inputs(config, means)[0], means, lambda done, total: None)
    monkeypatch.delattr(stages, "examine")
    kept = analysis.detail(wanted)
    assert kept.rows.height == 10 + 194 + 24
    assert_frame_equal(kept.rows, fitted_again.rows, check_row_order=False)
    assert_frame_equal(kept.curves, fitted_again.curves, check_row_order=False)


def test_a_subset_holds_nothing_of_other_groups(housing):
    (waco,), (austin,) = ids_of(housing, "Waco"), ids_of(housing, "Austin")
    notes = (Note("Read as UTF-8."), Note("Waco", group_ids=(waco,)), Note("Waco, Austin", group_ids=(waco, austin)))
    dataset = replace(housing.dataset, ledger=replace(housing.dataset.ledger, notes=notes))
    part = subset(replace(housing, dataset=dataset), [waco])
    tables = vars(part.results).copy()
    own_reach = part.results.predictions.select(pl.col("reported_high") - pl.col("reported_estimate")).to_series()
    assert tables.pop("summed_reach")["above"].to_list() == pytest.approx(own_reach.to_list())
    for frame in (*tables.values(), part.dataset.labels, part.dataset.ledger.dropped, part.rows.collect()):
        assert set(frame["group_id"].drop_nulls()) <= {waco}
    assert part.results.totals.filter(kind="forecast")["reported_estimate"].n_unique() == 1  # "All groups" is Waco.
    assert housing.dataset.study.config.data.path and not part.dataset.study.config.data.path
    assert part.dataset.ledger.notes == notes[1:2]
    assert part.dataset.ledger.dropped["rows"].sum() == 19
    assert part.results.groups.select("attention_rank", "n").rows() == [(1, 187 - 19)]


def test_a_long_horizon_over_many_groups_is_refused(example, housing, tmp_path):
    config = example("housing-trend", "execution.memory=500MB", "predict.horizon=1000")
    dataset = replace(housing.dataset, study=replace(housing.dataset.study, config=config))
    with execution(config, tmp_path) as means:
        assert plan(with_sizes(dataset, [24] * 100), means)
        with pytest.raises(DataError, match=r"1,000,\d{3} predictions of 1,000 groups need.*`predict.horizon`"):
            plan(with_sizes(dataset, [24] * 1000), means)


def test_what_cannot_fit_in_memory_is_refused_and_a_large_group_runs_alone(example, sales, tmp_path):
    with execution(example("sales", "execution={memory: 2GB, workers: 2}"), tmp_path) as means:
        with pytest.raises(DataError, match=r"'G50000000' has 50,000,000 rows.*Raise `execution.memory`"):
            plan(with_sizes(sales.dataset, [10, 50_000_000]), means)
        with pytest.raises(DataError, match=r"600,000 groups need about 2\.\d GB"):
            plan(with_sizes(sales.dataset, [5] * 600_000), means)
        shares = plan(with_sizes(sales.dataset, [10, 10, 4_000_000, 0, 10]), means)
    assert [(share.group_ids.tolist(), share.runs_alone) for share in shares] == [
        ([0, 1], False),
        ([2], True),
        ([4], False),
    ]


@pytest.mark.parametrize(
    ("settings", "formats", "threads", "renderers"),
    [
        ({"workers": 3, "memory": "16GB"}, ["html"], 3, 3),
        ({"workers": 3, "memory": "16GB"}, ["xlsx"], 3, None),
        ({"workers": 1, "memory": "16GB"}, ["pdf"], 1, None),
        ({"workers": 8, "memory": "1GB"}, ["pdf"], 2, None),
    ],
)
def test_workers_follow_the_settings(own_renderers, tmp_path, settings, formats, threads, renderers):
    config = make_config({"model": {"y": "y", "x": "x"}, "report": {"formats": formats}, "execution": settings})
    with execution(config, tmp_path, warm_ups(config.report)) as means:
        assert means.threads == means.analysis_workers.count == threads
        assert means.renderers.drawers.count == renderers if renderers else isinstance(means.renderers.drawers, Inline)


def test_a_pdf_has_typesetters_and_half_as_many_drawers(tmp_path):
    config = make_config({"model": {"y": "y", "x": "x"}, "execution": {"workers": 6, "memory": "16GB"}})
    with execution(config, tmp_path, warm_ups(config.report)) as means:
        assert [workers.count for workers in means.renderers] == [6, 3]
        assert means.memory == config.execution.memory - 4 * PROCESS_BYTES


def test_memory_without_a_unit_is_refused(example):
    with pytest.raises(ConfigError, match="such as 4GB"):
        example("sales", "execution.memory=4")


def test_no_task_carries_the_password_of_the_source(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "opensesame")
    settings = {"data": {"where": "'${DB_PASSWORD}' <> ''"}, "model": {"y": "y", "x": "x"}}
    config, sent = make_config(settings), []

    class Watched:
        count = 1

        def map(self, function, tasks):
            for task in tasks:
                sent.append(pickle.dumps(task))
                yield function(task)

    with execution(config, tmp_path) as means:
        inputs = read_inputs(config, means, pl.DataFrame({"x": [1, 2, 3, 4], "y": [2, 1, 5, 4]}))[0]
        analyse(*inputs, replace(means, analysis_workers=Watched()), lambda done, total: None)
    assert b"opensesame" in pickle.dumps(config)
    assert sent
    assert b"opensesame" not in b"".join(sent)
