import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fitsheet.errors import DataError
from loading import loaded

XY = {"y": "y", "x": "x"}
TIMED, WITH_ID = XY | {"time": "t"}, XY | {"id": "id"}


def table(seed, size=36):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 50, size).round(2)
    days = [date(2021, 1, 13) + timedelta(day) for day in range(size)]
    return pl.DataFrame({"id": range(size), "t": days, "x": x, "y": (100 + 2 * x + random.normal(size=size)).round(2)})


def coarse(seed, size=300):
    random = np.random.default_rng(seed)
    return table(seed, size).with_columns(x=random.integers(1, 6, size), y=random.integers(1, 6, size))


ALL = table(0)


@pytest.fixture
def files(tmp_path):
    def read(frames, model=XY, **data):
        (tmp_path / "in").mkdir(exist_ok=True)
        for index, frame in enumerate(frames):
            frame.write_csv(tmp_path / "in" / f"{index}.csv")
        return loaded(tmp_path, {"path": "in", **data}, model)

    return read


def pairs(rows, x="x_0", y="y_value"):
    return sorted(rows.select(x, y).rows())


OVERLAPS = {
    "staggered": [ALL[:24], ALL[12:]],
    "newest first": [ALL[12:].reverse(), ALL[:24].reverse()],
    "shuffled": [ALL[:24].sample(24, shuffle=True, seed=1), ALL[12:].sample(24, shuffle=True, seed=2)],
    "a copy": [ALL, ALL],
    "cumulative": [ALL[:12], ALL[:24], ALL],
    "the parts and the whole": [*ALL.iter_slices(6), ALL],
    "stamped": [ALL[:24].with_columns(on=date(2024, 1, 1)), ALL[12:].with_columns(on=date(2024, 2, 1))],
}


@pytest.mark.parametrize("model", [XY, TIMED, WITH_ID], ids=["bare", "time", "id"])
@pytest.mark.parametrize("form", OVERLAPS)
def test_rows_that_were_exported_twice_count_once(files, form, model):
    result = files(OVERLAPS[form], model)
    assert pairs(result.rows) == pairs(ALL, "x", "y")
    assert f"an earlier file has the same rows: {sum(map(len, OVERLAPS[form])) - 36} lines" in result.notes


def test_a_sample_of_many_earlier_files_counts_once(files):
    whole = table(1, 320)
    assert files([*whole.iter_slices(40), whole.gather_every(8)], TIMED).rows.height == 320


def test_one_shared_day_other_formats_coarse_values_and_sql(files, tmp_path):
    assert files([ALL[:20], ALL[19:]], TIMED).rows.height == 36
    assert files([coarse(1)[:200], coarse(1)[100:]]).rows.height == 300
    assert files([ALL[:24], ALL[12:]], where="x > 0").places[-1] == ("in/1.csv", 25)
    summed = files([ALL[:24], ALL[12:]], query="SELECT t, sum(x) AS x, sum(y) AS y FROM data GROUP BY t")
    assert pairs(summed.rows) == pairs(ALL, "x", "y")
    ALL[30:].write_parquet(tmp_path / "in/2.parquet")
    assert files([ALL[:24], ALL[12:]], TIMED, where="y > 0").rows.height == 36


@pytest.mark.parametrize("model", [TIMED, WITH_ID], ids=["time", "id"])
@pytest.mark.parametrize("revised", [1, 6, 12])
def test_revised_rows_need_a_choice(files, model, revised):
    latest = ALL.with_columns(y=pl.col("y") + 3 * pl.col("id").is_between(24 - revised, 23))
    frames = [ALL[:24], latest[12:]]
    with pytest.raises(DataError, match=r"in/0\.csv and in/1\.csv overlap: 12 rows.* Set data\.overlap"):
        files(frames, model)
    assert pairs(files(frames, model, overlap="last").rows) == pairs(latest, "x", "y")
    assert files(frames, model, overlap="keep").rows.height == 48


def test_the_last_of_several_editions_wins(files):
    editions = [ALL[:12], ALL[:24], latest := ALL.with_columns(y=pl.col("y") + 1)]
    assert pairs(files(editions, TIMED, overlap="last").rows) == pairs(latest, "x", "y")


def test_a_revision_is_seen_without_a_time_and_in_a_longer_edition(files):
    with pytest.raises(DataError, match="overlap"):
        files([ALL[:24], ALL[12:].with_columns(y=pl.col("y") + (pl.col("id") == 23))])
    with pytest.raises(DataError, match="overlap"):
        files([ALL[:35], ALL.with_columns(y=pl.col("y") * 1.01)], TIMED)


def replicate(seed):
    noise = np.random.default_rng(seed).normal(size=36)
    return ALL.with_columns(x=pl.col("id"), y=(100 + 2 * pl.col("id") + noise).round())


HONEST = {
    "stores over the same days": [table(seed) for seed in range(4)],
    "stores that say so": [ALL[:24].with_columns(store=1), ALL[12:].with_columns(store=2)],
    "stores that sell on odd days": [table(seed, 200).sample(15, seed=seed).sort("t") for seed in range(4)],
    "coarse answers": [coarse(seed) for seed in range(4)],
    "rounded replicates": [replicate(seed) for seed in range(4)],
    "a day split between files": list(coarse(0).with_columns(t=pl.col("id") // 40).iter_slices(70)),
    "equal rows in one file": [pl.concat([ALL[:9], ALL[:9]]), ALL[9:]],
    "mostly nothing sold": [coarse(seed).with_columns(x=1, y=pl.col("x") * pl.col("y") // 25) for seed in range(3)],
}


@pytest.mark.parametrize("model", [XY, TIMED, WITH_ID], ids=["bare", "time", "id"])
@pytest.mark.parametrize("form", HONEST)
def test_repeated_measurements_all_count(files, form, model):
    assert files(HONEST[form], model).rows.height == sum(map(len, HONEST[form]))


RECORDS = ALL.select("x", "y").to_dicts()
FIRST_PAGES = [
    {"count": 5000, "next": "?page=2"},
    {"has_more": True},
    {"nextPageToken": "abc"},
    {"@odata.nextLink": "?$skip=36"},
    {"meta": {"pagination": {"page": 1, "total_pages": 3}}},
    {"_links": {"next": {"href": "/2"}}},
    {"links": [{"rel": "self"}, {"rel": "next"}]},
    {"totalSize": 90, "done": False},
    {"offset": "itr8/rec3"},
    {"paging": {"after": "t3_x"}},
    {"meta": {"total": 90}},
    {"total": "90", "next": None},
]
WHOLE_REPLIES = [
    {"count": 36, "next": None},
    {"has_more": False, "next_cursor": "abc"},
    {"page": 1, "pages": 1, "offset": 0, "limit": 100},
    {"total": round(ALL["y"].sum()), "next_update": "2024-01-01"},
    {"tags": []},
    {"offset": "+01:00", "filters": {"after": "2024-01-01"}},
    {"survey": {"population": {"total": 5000}}},
]


@pytest.mark.parametrize("around", FIRST_PAGES, ids=str)
def test_one_page_of_a_reply_is_refused(refusal, around):
    assert "one page of a longer reply" in refusal(json.dumps(around | {"data": RECORDS}), XY)
    assert "one page" in refusal(json.dumps({"result": around | {"records": RECORDS}}), XY)


@pytest.mark.parametrize("around", WHOLE_REPLIES, ids=str)
def test_a_whole_reply_is_read(read, around):
    assert read(json.dumps(around | {"data": RECORDS}), XY).rows.height == 36


@pytest.mark.parametrize("around", [{}, {"count": 36}])
def test_all_the_pages_together_are_read(tmp_path, around):
    for page, following in enumerate(["?page=1", "?page=2", None]):
        reply = around | {"next": following, "results": RECORDS[12 * page :][:12]}
        (tmp_path / f"{page}.json").write_text(json.dumps(reply))
    assert loaded(tmp_path, {"path": "*.json"}, XY).rows.height == 36
    with pytest.raises(DataError, match="one page"):
        loaded(tmp_path, {"path": ["0.json", "1.json"]}, XY)
