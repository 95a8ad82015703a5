"""The examples, the generated docs and the lock."""

import math
import runpy
import tomllib
from pathlib import Path

import polars as pl
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fitsheet.tables.exports import exported_tables

ROOT = Path(__file__).parents[1]


def table(analysis, name):
    return exported_tables(analysis)[name].collect()


def test_the_sales_example(sales):
    slope = table(sales, "coefficients").filter(neighborhood="Edwards", term="living_area")["estimate"].item()
    assert slope == pytest.approx(40.03, abs=0.005)
    skipped = table(sales, "groups").filter(pl.col("reason").is_not_null(), status="skipped")
    assert skipped["neighborhood"].to_list() == ["Green Hills", "Landmark"]


def test_the_advertising_example(advertising):
    assert table(advertising, "coefficients")["estimate"].to_list() == pytest.approx([8, 0.88])
    predictions = table(advertising, "predictions").select("ad_spend", "fitted", "extrapolation").rows()
    assert predictions == [(320, pytest.approx(289.6), "none"), (400, pytest.approx(360), "outside")]


def test_the_housing_example_forecasts_six_months_for_every_city(housing):
    assert table(housing, "predictions")["city"].value_counts()["count"].to_list() == [6] * 46


def test_the_pay_equity_example(example, analysed):
    gap = table(analysed(example("pay-equity")), "coefficients").filter(term="sex[Female]")
    percents = [100 * math.expm1(value) for value in gap.select("estimate", "reported_low", "reported_high").row(0)]
    assert percents == pytest.approx([-4.4559, -10.0948, 1.5366], abs=1e-4)  # R's lm and confint


def test_the_seat_belt_example(example, analysed):
    change = table(analysed(example("seat-belts")), "totals").row(0, named=True)
    assert (change["kind"], change["periods"], change["actual"]) == ("intervention", 23, 30_399)
    assert change["reported_estimate"] == pytest.approx(-6596, rel=0.1)  # R's arima with AR(1) errors
    assert change["reported_high"] < 0


def test_the_generated_docs_are_current():
    stale = runpy.run_path(str(ROOT / "docs/generate.py"))["stale_pages"]()
    assert not [page.name for page in stale], "run: make docs"


def test_the_lock_satisfies_the_project_and_names_no_host():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    base, extras = project["project"]["dependencies"], project["project"]["optional-dependencies"].values()
    everything = [*base, *(line for extra in extras for line in extra), *project["dependency-groups"]["dev"]]
    for name, wanted in (("run.txt", base), ("dev.txt", everything)):
        text = (ROOT / "requirements" / name).read_text()
        assert "://" not in text
        pins = [line.split(" ;")[0].split("==") for line in text.splitlines() if not line.startswith("#")]
        for requirement in map(Requirement, wanted):
            versions = [version for package, version in pins if package == canonicalize_name(requirement.name)]
            assert versions and all(map(requirement.specifier.contains, versions)), f"{requirement}: run make lock"
