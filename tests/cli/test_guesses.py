import calendar
import re
from datetime import date, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fitsheet.config import read_config

MONTHS = list(calendar.month_abbr)[1:]


@pytest.fixture
def guess(fitsheet):
    def guess(table, *options):
        pl.DataFrame(table).write_csv("a.csv")
        said = fitsheet("init", "a.csv", *options)
        assert "To settle" not in said
        return read_config("a.yaml").model, said

    return guess


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(100, 10, count).round(2)


def grid(**levels):
    return pl.DataFrame(list(product(*levels.values())), schema=list(levels), orient="row")


def weeks(count):
    return [date(2024, 1, 1) + timedelta(weeks=week) for week in range(count)]


def test_groups_are_the_columns_that_split_the_rows_into_series(guess):
    table = grid(area=["N", "S", "W"], kind=["Organic", "Plain"], ending=weeks(20)).with_columns(
        currency=pl.col("area").replace({"N": "GBP", "S": "EUR", "W": "EUR"}),
        price=noise(120),
        units=noise(120, 1),
        promo=noise(120, 2) > 105,
    )
    model, said = guess(table)
    assert (model.y, model.x, model.by, model.time) == ("units", ("price",), ("area", "kind"), "ending")
    assert model.controls == ("promo",)
    assert "by: [area, kind]" in said
    assert "currency differs between rows" in said


def test_a_number_that_names_each_series_is_a_group_and_not_y(guess):
    model, _ = guess(grid(year=range(2000, 2010), plant=range(1, 21)).with_columns(output=noise(200))[:, [0, 2, 1]])
    assert (model.y, model.by, model.time) == ("output", ("plant",), "year")


def test_labels_that_tell_orders_apart_by_chance_make_no_series(guess):
    random = np.random.default_rng(0)
    labels = {name: random.choice(list("abcdefgh"), 300) for name in ("colour", "carrier", "fabric")}
    days = [weeks(100)[week] for week in random.integers(0, 100, 300)]
    model, _ = guess({"ordered": days, **labels, "weight": noise(300), "cost": noise(300, 1)})
    assert (model.by, model.time) == ((), None)


@pytest.mark.parametrize("last", [np.arange(40) % 2, np.arange(40), np.random.default_rng(0).permutation(40) + 1])
def test_a_flag_or_a_row_number_is_never_y(guess, fitsheet, last):
    model, _ = guess({"width": noise(40), "height": noise(40, 1), "target": last})
    assert (model.y, model.x) == ("height", ("width",))
    pl.DataFrame({"name": list("abcd") * 10, "target": last}).write_csv("b.csv")
    assert "Choose with --y" in fitsheet("init", "b.csv", status=2)


def test_a_category_as_x_gets_the_other_categories_as_controls(guess):
    table = grid(sex=["F", "M"], grade=["I", "II", "III"], job_code=[10, 20, 30], copy=range(4)).drop("copy")
    table = table.with_columns(salary=noise(72), band=np.where(noise(72) > 100, "high", "low"))
    model, said = guess(table, "--x", "sex")
    assert (model.y, model.by, model.controls, model.categories) == ("salary", (), ("grade", "job_code"), ("job_code",))
    assert "y: salary" in said
    assert "x: [sex]" not in said


def test_chosen_controls_stand(guess):
    table = grid(sex=["F", "M"], grade=["I", "II"], age=[25, 31, 44, 52]).with_columns(salary=noise(16))
    assert guess(table, "--x", "sex", "--control", "Age")[0].controls == ("age",)


def test_a_repeated_customer_is_a_cluster(guess):
    table = grid(customer_id=range(100, 130), visit=range(3)).drop("visit")
    assert guess(table.with_columns(discount=noise(90), sales=noise(90, 1)))[0].cluster == "customer_id"


@pytest.mark.parametrize(
    ("parts", "ends"),
    [
        ({"Month": range(1, 13)}, "Jan 1, 2010 to Dec 1, 2011"),
        ({"Month": [f"{month:02}" for month in range(1, 13)]}, "Jan 1, 2010 to Dec 1, 2011"),
        ({"month name": MONTHS}, "Jan 1, 2010 to Dec 1, 2011"),
        ({"Month": MONTHS, "Day": [5, 20]}, "Jan 5, 2010 to Dec 20, 2011"),
        ({"Quarter": range(1, 5)}, "Jan 1, 2010 to Oct 1, 2011"),
        ({"Quarter": ["Q1", "Q2", "Q3", "Q4"]}, "Jan 1, 2010 to Oct 1, 2011"),
        ({"Week": range(1, 53)}, "Jan 4, 2010 to Dec 26, 2011"),
    ],
)
def test_a_date_is_made_of_its_parts(guess, fitsheet, parts, ends):
    table = grid(store=["A", "B"], Year=[2010, 2011], **parts)
    model, said = guess(table.with_columns(sales=noise(table.height)))
    assert (model.y, model.x, model.by, model.time) == ("sales", ("date",), ("store",), "date")
    assert "joined into one date" in said
    assert ends in fitsheet("check", "a.yaml")


@pytest.mark.parametrize("heading", ["{}", "X{}", "{0} [YR{0}]", "Jan {}"])
def test_a_column_for_each_period_becomes_rows_and_later_periods_join(guess, fitsheet, heading):
    def table(years):
        cells = {heading.format(year): [3.5 * year, None if year == 2002 else 9000 - 2 * year] for year in years}
        return pl.DataFrame({"it's a name": ["Chad", "Peru"], **cells, "Total": [1, 2]})

    model, said = guess(table(range(2000, 2006)))
    assert (model.y, model.x, model.by) == ("value", (model.time,), ("it's a name",))
    assert "The table is wide" in said
    table(range(2000, 2007)).write_csv("a.csv")
    assert "Rows: 14 read, 13 usable" in fitsheet("check", "a.yaml")
    fitsheet("run", "a.yaml", "--set", "report.formats=[]")
    slopes = pl.read_parquet("reports/a/latest/coefficients.parquet").filter(pl.col("term") == model.time)
    assert slopes["estimate"].sign().to_list() == [1, -1]


def test_a_year_and_a_month_stored_as_floats_make_a_date(fitsheet):
    table = grid(year=[2010.0, 2011.0], month=[1.0, 4.0, 7.0, 10.0]).with_columns(sales=noise(8))
    table.write_parquet("a.parquet")
    fitsheet("init", "a.parquet")
    assert "Jan 1, 2010 to Oct 1, 2011" in fitsheet("check", "a.yaml")


def test_a_stray_word_in_a_wide_table_is_named_and_its_total_is_no_group(fitsheet):
    Path("a.csv").write_text(
        "region,2020,2021,2022,2023\nN,1,2,4,4\nS,5,3,2,1\nW,2,9,5,TBD\nE,1,1,2,7\nTotal,9,15,13,12\n"
    )
    assert "line 4: 2023 is 'TBD'" in fitsheet("init", "a.csv")
    Path("a.yaml").unlink()
    fitsheet("init", "a.csv", "--set", "data.missing=TBD")
    assert "Rows: 16 read, 15 usable" in fitsheet("check", "a.yaml")


def test_months_across_and_years_down_are_one_series(guess, fitsheet):
    model, _ = guess({"Year": [2020, 2021, 2022], **{name: noise(3, seed) for seed, name in enumerate(MONTHS)}})
    assert (model.x, model.by) == (("date",), ())
    assert "Jan 1, 2020 to Dec 1, 2022" in fitsheet("check", "a.yaml")


def test_a_column_for_each_place_becomes_groups_unless_one_is_named(guess):
    table = {"Week": weeks(9), "Leeds": noise(9), "York": noise(9, 1), "Hull": noise(9, 2)}
    assert guess(table)[0].by == ("series",)
    Path("a.yaml").unlink()
    model, _ = guess(table, "--y", "York")
    assert (model.y, model.by, model.time) == ("York", (), "Week")


def test_a_flag_that_stays_on_marks_an_intervention(guess):
    model, said = guess({"week": weeks(30), "sales": noise(30), "price": noise(30, 1), "ban": np.arange(30) >= 20})
    assert (model.intervention, model.controls) == (str(weeks(30)[20]), ())
    assert "ban is on from then" in said


def test_channels_are_taken_without_their_total(guess):
    table = pl.DataFrame({"week": weeks(30), "sales": noise(30), "tv_spend": noise(30, 1), "web_spend": noise(30, 2)})
    model, _ = guess(table.with_columns(ad_spend=pl.col("tv_spend") + pl.col("web_spend")))
    assert model.x == ("tv_spend", "web_spend")
    assert "controls:" not in Path("a.yaml").read_text()


@pytest.mark.parametrize(("off", "on"), [("0", "1"), ("No", "Yes")])
def test_a_flag_as_x_is_compared_with_its_being_off(guess, off, on):
    model, _ = guess({"promo": [on, on, off] * 9, "sales": noise(27)}, "--x", "promo")
    assert model.baseline == {"promo": off}


def test_every_suggestion_is_valid_once_uncommented(guess, fitsheet):
    columns = {name: noise(60, seed) for seed, name in enumerate(["sales", "tv_spend", "temp", "visits"])}
    guess({"week": weeks(60), **columns}, "--x", "tv_spend", "--x", "temp")
    text, count = re.subn("# (controls|season|trend|carryover|bend|scenarios):", r"\1:", Path("a.yaml").read_text())
    Path("a.yaml").write_text(text)
    assert count == 6
    assert "are valid" in fitsheet("check", "a.yaml")


@pytest.mark.parametrize(("level", "rise"), [(0, "+1"), (50, "+10%")])
def test_the_offered_scenario_moves_every_row_up(guess, level, rise):
    looks = noise(60)
    guess({"mark": noise(60, 1), "looks": level + looks - looks.mean()}, "--y", "mark", "--x", "looks")
    assert f'{{looks: "{rise}"}}' in Path("a.yaml").read_text()


def test_numbers_that_stand_for_people_are_no_outcome_but_a_count_is(guess):
    person = np.tile(np.arange(1, 41), 5)
    table = {"looks": noise(40)[person - 1], "mark": noise(200, 1), "tutor": person}
    model, _ = guess(table)
    assert (model.y, model.cluster) == ("mark", "tutor")
    Path("a.yaml").unlink()
    model, _ = guess({"looks": noise(200), "is_many": person > 20, "visits": person})
    assert (model.y, model.cluster) == ("visits", None)


def test_x_y_and_z_beside_a_price_are_dimensions(guess):
    weight = noise(60)
    sizes = {name: weight / 10 + noise(60, seed) / 50 for seed, name in enumerate("xyz", 1)}
    model, _ = guess({"carat": weight, "price": 3 * weight + noise(60, 7), **sizes})
    assert (model.y, model.x) == ("price", ("carat",))


def test_a_time_of_zeros_and_ones_is_no_category(guess):
    model, _ = guess({"period": [0, 1] * 20, "sales": noise(40)}, "--y", "sales", "--x", "period", "--time", "period")
    assert (model.time, model.categories, model.baseline) == ("period", (), {})
