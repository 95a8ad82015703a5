import json
import pickle
from datetime import date
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from fitsheet.config import json_schema, make_config, read_config
from fitsheet.errors import ConfigError, DataError
from fitsheet.load import load
from fitsheet.resources import bundled

SMALLEST = "data: {path: a.csv}\nmodel: {y: sales, x: spend}\n"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def config(content, *overrides):
        Path("c.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_config("c.yaml", overrides)

    return config


@pytest.fixture
def problems(config):
    def problems(*arguments):
        with pytest.raises(ConfigError) as caught:
            config(*arguments)
        return str(caught.value)

    return problems


def test_values_mean_the_text_typed(config):
    read = config(
        "title: no\ndata: {path: 007, as_of: 2024-01-01, sheet: }\nmodel: {y: 1.10, x: 010, time: on, intercept: no}"
    )
    assert (read.title, read.data.path, read.data.as_of, read.data.sheet) == ("no", ("007",), "2024-01-01", None)
    assert (read.model.y, read.model.x, read.model.time, read.model.intercept) == ("1.10", ("010",), "on", False)


@pytest.mark.parametrize(
    "content",
    [
        f"title: Köln\n{SMALLEST}".encode("cp1252"),
        f"title: Köln\n{SMALLEST}".replace("\n", "\r\n").encode("utf-16"),
        f"title:\xa0Köln\n{SMALLEST}".encode("utf-8-sig"),
        json.dumps(
            {"title": "Köln", "data": {"path": "a.csv"}, "model": {"y": "sales", "x": ["spend"], "by": None}},
            indent="\t",
        ),
    ],
)
def test_forms_of_one_config(config, content):
    assert config(content) == config(f"title: Köln\n{SMALLEST}")


def test_all_problems_come_together_with_line_and_key(problems):
    content = (
        "data:\n  path: a.csv\n  shete: A\nmodel:\n  y: a\n  y: b\n  intervals: hc4\nby: g\nreport: {group_pages: many}"
    )
    assert sorted(problems(content).splitlines()) == [
        "c.yaml:3: data.shete: unknown key; did you mean 'sheet'?",
        "c.yaml:4: model.x: this key is required",
        "c.yaml:6: model.y: already given on line 5; keep one",
        "c.yaml:7: model.intervals: found 'hc4', expected 'auto', 'classical', 'hc3' or 'hac'; did you mean 'hc3'?",
        "c.yaml:8: by: unknown key here; it belongs at model > by, so check the indentation",
        "c.yaml:9: report.group_pages: found 'many', expected a valid integer, or 'all'",
    ]


def test_rules_between_sections_are_reported_beside_other_problems(problems):
    message = problems(SMALLEST + "predict: {horizon: 3}\ntitel: a")
    assert "c.yaml:3: predict.horizon" in message
    assert "c.yaml:4: titel" in message


PROBLEMS = {
    "predict: {horizon: 3}": "c.yaml:3: predict.horizon: ",
    "predict: {at: {spend: 1,200}}": "c.yaml:3: predict.at",
    "predict:\n  at:\n  - {spend: 1}\n  - {spent: 1}": "c.yaml:6: predict.at[1]: ",
    "report: {split_by: region}": "must be one of `model.by`",
    "columns: {sales: {label: Sales, net}}": "columns.sales.net: unknown key",
    "exclude: {rows: {sales: 1}, reason: r}": "the by, time or id columns",
    "exclude: [{rows: {sales: 1}}]": "exclude[0].reason: this key is required",
    "title: ${ABSENT_FROM_THE_ENVIRONMENT}": "c.yaml:3: title: the environment variable ABSENT",
    "title: a: b": "c.yaml:3: not valid YAML",
    "report:\n\tformats: []": "c.yaml:4: not valid YAML",
    'title: "C:\\data"': "Windows path",
    "title: \x00": "not YAML text",
    "title: " + "[" * 100_000: "nested more than 20",
    "title: &a [*a]": "nested more than 20",
    "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)): "20,000 values",
    "#" * 500_001: "over 500 kB",
}


@pytest.mark.parametrize("addition", PROBLEMS, ids=lambda addition: ascii(addition[:30]))
def test_problems_say_where_and_what(problems, addition):
    assert PROBLEMS[addition] in problems(SMALLEST + addition)


@pytest.mark.parametrize(
    "override", ["data.window=2 years", "data.window=long", "data.encoding=rot13", "data.date_format=DD/MM/YYYY"]
)
def test_bad_data_settings_name_their_override(problems, override):
    assert problems(SMALLEST, override).startswith(f"--set: {override.partition('=')[0]}: ")


def test_overrides_reach_any_key(config, problems):
    where = """"Ad spend" > 0 AND note <> 'a: #1'"""
    overrides = [
        f"data.where={where}",
        "model.x=[a, b]",
        "model.x.1=c",
        "columns.sales.unit=%",
        "title=",
        "history.keep=3",
    ]
    read = config(f"title: T\n{SMALLEST}", *overrides)
    assert (read.data.where, read.model.x, read.columns["sales"].unit) == (where, ("a", "c"), "%")
    assert (read.title, read.history.keep) == (None, 3)
    assert "key.path=value" in problems(SMALLEST, "model.y")


def test_secrets_stay_out_of_the_record_and_of_messages(config, problems, monkeypatch):
    monkeypatch.setenv("DB", "postgresql://ann:hunter%402@db.example:5432/shop?sslpassword=opensesame")
    monkeypatch.setenv("API_TOKEN", "t0ps3cret")
    content = """
title: $${DB}
model: {y: y, x: x}
data:
  query: SELECT '${API_TOKEN}'
  sources:
    a: {database: "${DB}", query: SELECT 1}
    b: {path: "https://bob:swordfish@files.example/a.csv?sig=abracadabra"}
    c: {path: s3://bucket/a.csv, s3: {secret_access_key: correcthorse}}
"""
    read = config(content)
    assert read.data.sources["a"].database.startswith("postgresql://ann:hunter")
    shown = (
        json.dumps(read.redacted()) + problems(content, "model.degree=${DB}") + problems(content + '  x: "swordfish')
    )
    assert not [
        s for s in ("hunter", "opensesame", "t0ps3cret", "swordfish", "abracadabra", "correcthorse") if s in shown
    ]
    assert "postgresql://db.example:5432/shop" in shown
    assert read.title == "${DB}"


def test_a_missing_column_is_placed_in_the_config_and_paths_follow_it(config, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("Sails,spends\n1,2\n")
    read = pickle.loads(pickle.dumps(config("data: {path: a.csv}\nmodel:\n  y: sales\n  x: spend")))
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(DataError) as caught:
        load(read, [], scratch=tmp_path, memory=1 << 30, threads=1)
    assert str(caught.value).splitlines()[:2] == [
        "c.yaml:3: model.y: a.csv has no column 'sales'; did you mean 'Sails'?",
        "c.yaml:4: model.x: a.csv has no column 'spend'; did you mean 'spends'?",
    ]


def test_a_column_is_described_whatever_its_case(config):
    assert config(SMALLEST + "columns: {Sales: {unit: $}}").columns["sales"].unit == "$"


def test_settings_may_be_python_values(tmp_path):
    made = make_config(
        {"data": {"path": tmp_path, "as_of": date(2024, 1, 2)}, "model": {"y": 2010, "x": ("a",), "time": "t"}}
    )
    assert (made.data.path, made.data.as_of, made.model.y) == ((str(tmp_path),), "2024-01-02", "2010")


def test_the_json_schema_takes_the_examples_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json_schema())
    examples = list(bundled("configs").glob("*.yaml"))
    assert examples
    for example in examples:
        validator.validate(YAML(typ="safe", pure=True).load(example))
    assert not validator.is_valid({"data": {"pth": "a.csv"}, "model": {"y": "y", "x": "x"}})
    assert not validator.is_valid({"model": {"y": "y", "x": "x", "season": "monthly"}})
