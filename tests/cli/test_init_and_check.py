import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fitsheet.config import read_config
from loading import lines, text


def test_the_example_is_copied_checks_out_and_is_never_overwritten(fitsheet):
    fitsheet("init")
    files = sorted(Path().rglob("*"))
    assert "Rows: 2,930 read, 2,930 usable" in fitsheet("check", "sales.yaml")
    assert sorted(Path().rglob("*")) == files
    Path("sales.yaml").write_text("mine")
    assert "exists already" in fitsheet("init", status=2)
    assert Path("sales.yaml").read_text() == "mine"


def test_roles_are_guessed_and_the_config_runs(fitsheet):
    Path("Q1 data.csv").write_text(text("Sales review", lines(";", "{:%d.%m.%Y}".format, "{} €".format)))
    assert "fitsheet run 'Q1 data.yaml'" in fitsheet("init", "Q1 data.csv")
    config = read_config("Q1 data.yaml")
    assert (config.model.y, config.model.x, config.model.by, config.model.time) == (
        "sales",
        ("ad_spend",),
        ("region",),
        "date",
    )
    assert config.columns["sales"].unit == "€"
    fitsheet("run", "Q1 data.yaml", "--set", "report.formats=[]")
    assert Path("reports/Q1 data/latest/groups.parquet").exists()


def test_options_override_the_guesses_and_odd_names_survive(fitsheet):
    Path("a.csv").write_text(
        text('id,"no: #1",null,{c},score', [f"{n},{n * n},{n % 5},{n % 2},{n % 3}" for n in range(12)])
    )
    assert "--y: a.csv has no column 'scor'" in fitsheet("init", "a.csv", "--y", "scor", status=2).replace(
        "the data", "a.csv"
    )
    fitsheet("init", "a.csv", "--y", "NO: #1", "--x", "null", "--x", "score", "--by", "{c}")
    model = read_config("a.yaml").model
    assert (model.y, model.x, model.by, model.id) == ("no: #1", ("null", "score"), ("{c}",), "id")


def test_what_is_ambiguous_is_said_and_can_be_settled(fitsheet):
    Path("a.csv").write_text(text("month,sales", [f"0{month}/01/2024,{month * month}" for month in range(1, 7)]))
    assert "To settle" in fitsheet("init", "a.csv")
    assert "data.date_format" in fitsheet("check", "a.yaml", status=2)
    Path("a.yaml").unlink()
    fitsheet("init", "a.csv", "--set", "data.date_format=%m/%d/%Y")
    assert "from Jan 1, 2024 to Jun 1, 2024" in fitsheet("check", "a.yaml")


def test_a_database_with_one_table_gets_its_query(fitsheet):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript("CREATE TABLE [my sales] (x, y); INSERT INTO [my sales] VALUES (1, 2), (4, 3), (2, 9)")
    fitsheet("init", "shop.db")
    assert "3 usable" in fitsheet("check", "shop.yaml")


def test_no_config_is_written_for_a_secret_or_for_text_alone(fitsheet):
    assert "no secret" in fitsheet("init", "https://ann:swordfish@127.0.0.1:1/a.csv", status=2)
    Path("a.csv").write_text(text("name,town", "Ann,Ames", "Bob,Waco"))
    assert "needs an amount to explain" in fitsheet("init", "a.csv", status=2)
    assert not list(Path().glob("*.yaml"))


def test_check_shows_readings_groups_and_what_is_left_out(fitsheet):
    Path("a.csv").write_text(text("g;x;y", "a;1,5;2", "b;NA;3", "", "Source: me"))
    Path("a.yaml").write_text("data: {path: a.csv}\nmodel: {y: y, x: x, by: g}\nreport: {formats: []}")
    output = fitsheet("check", "a.yaml")
    for part in (
        "number, decimal comma, from 1.5",
        "  b  0",
        "1 left out: x is missing (a.csv:3)",
        "footer: 1 line (a.csv, line 5)",
    ):
        assert part in output


def test_a_row_of_units_is_kept_but_for_percent_over_fractions(fitsheet):
    rows = [f"{n * n},{n / 10},{n % 3 * 20}" for n in range(8)]
    Path("a.csv").write_text(text("sales,share,margin", "($000),(%),%", rows))
    fitsheet("init", "a.csv", "--x", "share", "--x", "margin")
    units = {name: column.unit for name, column in read_config("a.yaml").columns.items()}
    assert units == {"sales": "$000", "share": None, "margin": "%"}


def test_the_suggestions_in_a_starter_work_once_uncommented(fitsheet):
    rows = [f"{2020 + n // 4} Q{n % 4 + 1},{code},{code}land,{9 + n * n}" for n in range(12) for code in "AB"]
    Path("a.csv").write_text(text("Date,Series ID,Name,Units sold", rows))
    fitsheet("init", "a.csv")
    Path("a.yaml").write_text(re.sub("# (where|log|season|horizon):", r"\1:", Path("a.yaml").read_text()))
    config = read_config("a.yaml")
    assert (config.model.by, config.model.season, config.predict.horizon) == (("Name",), "quarter", 6)
    assert "Groups: 2, with 12 usable rows" in fitsheet("check", "a.yaml")


@pytest.mark.parametrize(
    ("header", "above"),
    [
        (",sales,", []),
        ("year,sales,", ["Series ID,1001,1002", "Total,999,999"]),
        ("a,n,N,b", []),
    ],
)
def test_init_names_only_columns_that_a_run_accepts(fitsheet, header, above):
    rows = [[2000 + n, n * n, 7 * n % 5, n % 4][: header.count(",") + 1] for n in range(12)]
    Path("a.csv").write_text(text(header, above, [",".join(map(str, row)) for row in rows]))
    assert "To settle" not in fitsheet("init", "a.csv")
    assert "Rows: 12 read, 12 usable" in fitsheet("check", "a.yaml")
    fitsheet("run", "a.yaml", "--set", "report.formats=[]")


def test_init_says_what_would_stop_the_run(fitsheet):
    Path("a.csv").write_text(text("x,y", [f"{n % 7},{n * n}" for n in range(30)], "3,soon", "4,5"))
    assert "To settle before it runs: a.csv, line 32" in fitsheet("init", "a.csv", "--y", "y", "--x", "x")


def test_init_finds_a_header_above_rows_that_name_themselves(fitsheet):
    rows = [f"{2000 + n},{n * n},{n % 5}" for n in range(12)]
    Path("a.csv").write_text(text(",sales,visits", "Unit,$,count", "Series ID,A1,A2", rows))
    fitsheet("init", "a.csv")
    assert read_config("a.yaml").model.y == "sales"


def test_a_form_in_time_alone_is_not_said_to_help_a_forecast(fitsheet):
    rows = (f"{2010 + n // 4} Q{n % 4 + 1},{100 * 1.1**n * (1 + n % 3 / 50):.1f}" for n in range(40))
    Path("a.csv").write_text(text("quarter,sales", rows))
    for said in (fitsheet("init", "a.csv"), Path("a.yaml").read_text()):
        assert re.search(r"log: \[sales\].*a forecast does not need it", said)


def test_the_form_that_wins_is_written(fitsheet):
    rows = (f"{1.2**step:.2f},{1.2 ** (step / 2) * (1 + step % 3 / 20):.3f}" for step in range(40))
    Path("mammals.csv").write_text("\n".join(["body,brain", *rows]))
    assert "log: [brain, body]" in fitsheet("init", "mammals.csv", "--y", "brain", "--x", "body")
    assert read_config("mammals.yaml").model.log == ("brain", "body")
