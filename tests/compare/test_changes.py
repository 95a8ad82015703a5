from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from fitsheet.compare import batches
from fitsheet.language import changes as messages
from fitsheet.run.stages import run_config

LAST, MIDDLE = date(2024, 12, 1), date(2022, 3, 1)
MATCHED_BY = {"id": {"id": "order", "time": None}, "time": {}, "content": {"time": None}}
each_matching = pytest.mark.parametrize("model", MATCHED_BY.values(), ids=MATCHED_BY)


@pytest.fixture
def job(later_job):
    return later_job


def kinds(changes, *leaving_out):
    return {key for key in changes if key[1] not in leaving_out}


def test_a_first_run_has_an_empty_table_of_changes(job, stores):
    job.run(stores)
    assert job.table("changes").is_empty()
    assert job.table("changes").columns == ["store", "kind", "message", "response"]


@each_matching
def test_reordering_changes_nothing(job, stores, edited, model):
    rows = edited(pl.concat([stores, stores.head(5)]), "East", MIDDLE, sales=900)
    job.run(rows, model=model)
    outcome = job.run(rows.sample(fraction=1, shuffle=True, seed=1), model=model)
    assert job.table("changes").is_empty()
    assert "The data are the same as in the previous run." in outcome.summary


@each_matching
def test_rounding_noise_is_no_revision(job, stores, model):
    assert not job.changes(stores, stores.with_columns(pl.col("sales", "spend") * (1 + 2e-14)), model=model)
    assert job.table("new_rows").is_empty()


def test_timestamps_survive_storage(job, stores):
    moments = [datetime(2024, 1, 1, 0, 0, 0, 123457) + timedelta(minutes=7 * n) for n in range(stores.height)]
    rows = stores.with_columns(month=pl.Series(moments))
    assert not job.changes(rows, rows.reverse())
    assert job.table("new_rows").is_empty()


@each_matching
def test_a_typo_and_its_correction(job, stores, edited, model):
    typo = edited(stores, "East", MIDDLE, sales=2000).reverse()
    broken = job.changes(stores, typo, model=model)
    assert {("East", "revised_rows"), ("East", "new_outlier")} <= set(broken)
    assert "to 2,000" in broken["East", "revised_rows"]
    mended = job.changes(stores, model=model)
    assert kinds(mended, "verdict_changed", "slope_moved") == {("East", "revised_rows"), ("East", "cleared_outlier")}
    assert job.table("new_rows").is_empty()


def test_a_corrected_typo_that_bent_the_slope(job, stores, edited):
    changes = job.changes(edited(stores, "East", MIDDLE, spend=4000), stores)
    assert changes["East", "slope_moved"].startswith("The slope rose from")


def test_values_swapped_between_rows_are_revisions(job, stores):
    swapped = stores.with_columns(stores["sales"].gather([1, 0, *range(2, stores.height)]))
    assert job.changes(stores, swapped)["East", "revised_rows"].startswith("2 earlier rows were revised: ")


def test_one_more_copy_of_a_row_is_one_new_row(job, stores):
    twice = pl.concat([stores, stores.head(1)])
    job.changes(twice, pl.concat([twice, stores.head(1)]), model={"time": None})
    assert job.table("new_rows").height == 1


def test_a_removed_row_is_named_and_an_aged_one_is_only_counted(job, stores):
    job.run(stores)
    outcome = job.run(stores.filter(pl.col("order") != "o26"), data={"window": "48 months"})
    assert kinds(changes := job.changes(), "verdict_changed") == {("East", "revised_rows")}
    assert changes["East", "revised_rows"] == "1 earlier row was removed: Mar 2022."
    assert "Since the previous run, 1 row was removed and 36 aged out." in outcome.summary


@pytest.mark.parametrize("data", [{}, {"window": "10 years"}])
def test_an_export_that_lost_its_first_rows_is_a_change(job, stores, data):
    changes = job.changes(stores, stores.filter(pl.col("month").dt.year() > 2020), data=data)
    for store in ("East", "North", "West"):
        assert changes[store, "revised_rows"].startswith("12 earlier rows were removed")


def test_groups_that_come_and_go(job, stores):
    changes = job.changes(stores.filter(pl.col("store") != "West"), stores.filter(pl.col("store") != "East"))
    assert list(changes) == [("East", "missing_group"), ("West", "new_group")]


def test_a_group_that_can_now_be_fitted(job, stores):
    changes = job.changes(stores.filter((pl.col("store") != "West") | (pl.col("month") == LAST)), stores)
    assert list(changes) == [("West", "verdict_changed")]
    assert changes["West", "verdict_changed"].startswith("The verdict improved from skipped to")


def test_an_ordinary_month_is_scored_by_the_previous_model(job, stores):
    before = stores.filter(pl.col("month") < LAST)
    assert not kinds(job.changes(before, stores), "verdict_changed")
    east = before.filter(store="East")
    scored = job.table("new_rows").filter(store="East").row(0, named=True)
    assert scored["fitted"] == pytest.approx(np.polyval(np.polyfit(east["spend"], east["sales"], 1), scored["spend"]))
    assert (scored["time_value"], scored["outside_interval"]) == (LAST, False)


def test_a_surprise_and_an_extrapolation(job, stores, edited):
    job.run(stores.filter(pl.col("month") < LAST))
    outcome = job.run(edited(edited(stores, "East", LAST, spend=30, sales=230), "West", LAST, spend=90, sales=370))
    changes = job.changes()
    assert kinds(changes, "verdict_changed") == {("East", "new_outlier"), ("East", "off_forecast")}
    assert "Dec 2024 (230, forecast 18" in changes["East", "off_forecast"]
    assert "1 new row was an extrapolation for that model, in West." in outcome.summary


def test_an_acknowledged_outlier_asks_for_no_attention(job, stores, edited):
    known = [{"rows": {"store": "East", "month": "2024-12-01"}, "note": "Closing-down sale"}]
    surprise = edited(stores, "East", LAST, spend=30, sales=230)
    changes = job.changes(stores.filter(pl.col("month") < LAST), surprise, acknowledge=known)
    assert not kinds(changes, "verdict_changed")


@pytest.mark.parametrize("model", [{}, {"x": ["spend", "other"], "season": "quarter", "trend": True}, {"by": []}])
def test_a_real_move_is_found(job, stores, model):
    stores = stores.with_columns(other=pl.int_range(pl.len()) * 7 % 11)
    late = (pl.col("month").dt.year() == 2024) & (pl.col("store") == "North")
    moved = stores.with_columns(pl.col("sales") + 3 * (pl.col("spend") - 30) * late)
    changes = job.changes(stores.filter(pl.col("month").dt.year() < 2024), moved, model=model)
    assert [store for store, kind in changes if kind == "slope_moved"] == [None if "by" in model else "North"]


@pytest.mark.parametrize("first", [0, 6], ids=["growing", "rolling"])
def test_noise_in_many_groups_is_not_news(job, first):
    draw = np.random.default_rng(2)
    store, month = np.indices((400, 36)).reshape(2, -1)
    spend = draw.normal(size=len(store))
    rows = pl.DataFrame({"store": store, "month": month, "spend": spend, "sales": spend + draw.normal(size=len(store))})
    found = [kind for _, kind in job.changes(rows.filter(pl.col("month") < 30), rows.filter(pl.col("month") >= first))]
    assert "slope_moved" not in found
    assert job.table("new_rows")["outside_interval"].sum() > 60 > 20 * found.count("off_forecast")


@pytest.mark.parametrize(
    ("model", "words"),
    [({"log": "sales"}, "`model.log` from none to sales"), ({"by": []}, "`model.by` from store to none")],
)
def test_a_changed_model_is_one_change(job, stores, model, words):
    job.run(stores)
    changes = job.changes(stores.with_columns(pl.col("sales") * 2), model=model)
    assert list(changes) == [(None, "model_changed")]
    assert words in changes[None, "model_changed"]


def test_labels_id_and_the_order_of_columns_are_not_the_model(job, stores):
    rows = stores.with_columns(other=pl.int_range(pl.len()) % 7, country=pl.lit("UK"))
    job.run(rows, model={"x": ["spend", "other"], "by": ["store", "country"]})
    model = {"x": ["other", "spend"], "by": ["country", "store"], "id": "order"}
    assert not job.changes(rows, model=model, columns={"sales": {"unit": "$"}})


def test_columns_named_like_ours(job, stores):
    rows = stores.rename({"store": "kind", "spend": "residual"})
    job.changes(rows, rows.filter(pl.col("kind") != "West"), model={"by": "kind", "x": "residual"})
    assert job.table("changes").select("data_kind", "kind").rows() == [("West", "missing_group")]


def test_batches_and_brief_messages_find_the_same_changes(job, stores, edited, monkeypatch):
    before = edited(stores.filter(pl.col("month") < LAST), "North", MIDDLE, spend=4000)
    after = edited(edited(stores, "East", LAST, sales=900), "West", MIDDLE, sales=900)
    whole = job.changes(before, after)
    monkeypatch.setattr(batches, "_MOST_ROWS_PER_BATCH", 20)
    assert job.changes(before, after) == whole
    monkeypatch.setattr(messages, "WORDED_IN_FULL", 0)
    brief = job.changes(before, after)
    assert list(brief) == list(whole)
    assert brief["East", "new_outlier"].startswith("New outliers: ")


def test_an_old_row_wavering_at_the_threshold_is_counted_but_not_listed(job, example):
    config = ["report.formats=[]", "checks.outlier_rule=residual"]
    flags = []
    for month in ("2015-05-01", "2015-06-01"):
        outcome = run_config(example("housing-trend", *config, f"data.as_of={month}"), job.output)
        flags.append(set(job.table("rows").filter("outlier", pl.col("month") < date(2015, 6, 1))["row"]))
    assert any(line.startswith(f"{len(flags[0] ^ flags[1])} unchanged rows near") for line in outcome.summary)
    assert all("Jun 2015" in text for text in job.table("changes").filter(kind="new_outlier")["message"])
    assert "cleared_outlier" not in job.table("changes")["kind"]


@pytest.mark.parametrize(("model", "count"), [({"x": "month"}, 0), ({"trend": True}, 1)])
def test_that_a_new_period_lies_beyond_the_old_ones_is_no_news(job, stores, edited, model, count):
    job.run(stores.filter(pl.col("month") < LAST), model=model)
    outcome = job.run(edited(stores, "West", LAST, spend=90, sales=370), model=model)
    assert job.table("new_rows").height == 3
    assert [line for line in outcome.summary if "for that model" in line] == count * [
        "1 new row was an extrapolation for that model, in West."
    ]


@pytest.mark.parametrize(("below", "ending"), [(1, "which chance can explain."), (2, "fewer than one outside.")])
def test_one_miss_in_six_is_put_down_to_chance_but_two_are_not(job, stores, below, ending):
    job.run(stores.filter(pl.col("month") < date(2024, 11, 1)))
    is_low = (pl.col("month") == LAST) & pl.col("store").is_in(["East", "West"][:below])
    on_the_line = pl.when(pl.col("month") >= date(2024, 11, 1)).then(100 + 3 * pl.col("spend")).otherwise("sales")
    outcome = job.run(stores.with_columns(sales=on_the_line - 6 * is_low))
    (line,) = (line for line in outcome.summary if line.startswith("Of 6 new rows"))
    assert f"{below} fell below" in line
    assert line.endswith(ending)


def test_a_figure_revised_to_zero_under_a_logarithm_is_not_said_to_have_left_the_data(job, stores, edited):
    job.run(stores, model={"log": "sales"})
    outcome = job.run(edited(stores, "East", MIDDLE, sales=0), model={"log": "sales"})
    assert job.changes()["East", "revised_rows"] == "1 earlier row was removed or made unusable: Mar 2022."
    assert "Since the previous run, 1 row was removed or made unusable." in outcome.summary
