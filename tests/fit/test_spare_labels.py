"""The unused label columns: what is advised works, and what no statistician would advise is not."""

import re

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from ruamel.yaml import YAML

from fitsheet.load.rows import spare_sample
from fitting import finding, regress, slope, warned_share

CHECKS = pl.col("check").is_in(["omitted_category", "repeated_units"])


def pasted(advice):
    return YAML(typ="base").load("\n".join(re.findall("`(.*?: .*?)`", advice)))


def said(result):
    return result.findings.filter(CHECKS, pl.col("level").is_in(["note", "warning"]))["message"].to_list()


def confounded(levels=3, shape=(240,)):
    """y falls with x inside each kind, and the kinds with more x have more y."""
    rng = np.random.default_rng(1)
    kind = rng.integers(levels, size=shape)
    size = 4 * rng.permutation(levels)[kind] / levels
    x = size + rng.normal(size=shape)
    return {"x": x, "y": 4 * size - x + rng.normal(size=shape)}, kind


def pupils(teachers=30):
    rng = np.random.default_rng(2)
    teacher = rng.permutation(np.repeat(np.arange(teachers), 12))
    x = rng.normal(size=teachers)[teacher]
    return {"x": x, "y": x + rng.normal(size=teachers)[teacher] + rng.normal(size=x.size) / 2}, teacher


def named(codes):
    return np.char.add("secret ", codes.astype(str))


@pytest.mark.parametrize(
    ("name", "levels", "written"),
    [
        ("kind", 3, named),
        ("Is new: [yes]", 2, lambda kind: kind == 1),
        ("^a.*$", 3, named),
        ("plant", 40, lambda kind: kind + 101),
        ("kind", 3, lambda kind: [None if row % 20 == 0 else "ABC"[one] for row, one in enumerate(kind)]),
    ],
    ids=["text", "flag", "pattern", "codes", "gaps"],
)
def test_the_advised_control_gives_the_quoted_slope_and_ends_the_warning(name, levels, written):
    data, kind = confounded(levels)
    data[name] = written(kind)
    before = regress(data)
    found = finding(before, "omitted_category")
    after = regress(data, **pasted(found["advice"]))
    held, plain = (f"{slope(one)['reported_estimate']:#.3g}".replace("-", "−") for one in (after, before))
    assert found["message"] == f"With {name} held fixed, the slope is {held}, not {plain}, per unit of x."
    assert before.groups.select("verdict", "verdict_check").row(0) == ("unreliable", "omitted_category")
    assert said(after) == []


def test_one_line_names_two_columns_and_keeps_the_controls():
    data, kind = confounded()
    rng = np.random.default_rng(3)
    large = rng.random(kind.size) < 0.5
    data = {"x": data["x"] + 2 * large, "y": data["y"] + 2 * large, "age": rng.normal(size=kind.size)}
    data |= {"kind": named(kind), "large": large}
    found = finding(regress(data, controls="age"), "omitted_category")
    assert pasted(found["advice"]) == {"controls": ["age", "kind", "large"]}
    after = regress(data, **pasted(found["advice"]))
    assert found["message"].endswith(f"With large too, it is −{-slope(after)['estimate']:#.3g}.")
    assert said(after) == []


def test_the_quoted_slope_is_no_promise_where_the_form_is_searched():
    data, kind = confounded()
    data |= {"y": np.exp(data["y"] / 3), "kind": named(kind)}
    assert "The form is then chosen afresh" in finding(regress(data, form="auto"), "omitted_category")["advice"]


@pytest.mark.parametrize("form", [{}, {"form": "auto"}], ids=["advised", "adopted"])
def test_a_step_between_kinds_is_not_taken_for_a_bend(form):
    rng = np.random.default_rng(9)
    kind = rng.integers(3, size=300)
    x = 3 * kind + rng.normal(size=300)
    data = {"x": x, "y": 12 * (kind == 2) + x / 2 + rng.normal(size=300)}
    assert regress(data, **form).alternatives["recommended"].any()
    result = regress(data | {"kind": named(kind)}, **form)
    assert not result.alternatives["recommended"].any()
    assert result.coefficients["term"].to_list() == ["intercept", "x"]
    assert pasted(finding(result, "omitted_category")["advice"]) == {"controls": ["kind"]}
    blame = finding(result, "influence")
    assert (blame["level"], blame["advice"]) == ("note", None)
    assert "Holding kind fixed moves it the same way" in blame["message"]


def test_a_true_bend_stays_beside_a_category():
    data, kind = confounded()
    data |= {"y": data["y"] + 4 * np.maximum(data["x"] - 1, 0), "kind": named(kind)}
    result = regress(data, form="auto")
    assert result.alternatives["adopted"].any()
    assert finding(result, "omitted_category")["level"] == "warning"


def test_the_name_decides_where_a_cause_and_a_grade_look_alike():
    rng = np.random.default_rng(10)
    kind = rng.integers(20, size=600)
    size = rng.normal(size=20)[kind]
    x = size + rng.normal(size=600)
    data = {"x": x, "y": x + size + rng.normal(size=600)}

    def advice(name):
        return finding(regress(data | {name: named(kind)}), "omitted_category")["advice"]

    assert advice("store") == "To compare like with like, set `controls: [store]`."
    assert advice("kind").endswith("unless kind is itself a result of x or y.")
    assert advice("Credit grade") is None


def test_under_pooling_the_slopes_are_said_to_be_a_groups_own_and_the_advice_can_be_followed():
    data, kind = confounded(shape=(6, 40))
    found = finding(regress(data | {"kind": named(kind)}, pool=True), "omitted_category")
    assert found["message"].startswith("Before pooling and with kind held fixed")
    data, teacher = pupils()
    data |= {"teacher": teacher, "g": np.arange(teacher.size) % 5}
    advice = regress(data, pool=True).findings.filter(check="repeated_units")["advice"].drop_nulls()
    assert set(advice) == {"Set `cluster: teacher`, and remove `pool`."}


def test_only_the_groups_whose_slope_moves_are_warned():
    data, kind = confounded(shape=(6, 80))
    kind[3:] = np.random.default_rng(4).integers(3, size=(3, 80))
    levels = regress(data | {"kind": named(kind)}).findings.filter(check="omitted_category")["level"]
    assert levels.to_list() == ["warning"] * 3 + ["pass"] * 3


@pytest.mark.parametrize("written", [named, np.asarray], ids=["text", "codes"])
def test_the_advised_cluster_widens_the_interval_as_quoted(written):
    data, teacher = pupils()
    data["teacher"] = written(teacher)
    before = regress(data, intervals="classical")
    found = finding(before, "repeated_units")
    assert found["advice"] == "Set `cluster: teacher`, and remove `intervals`."
    after = regress(data, **pasted(found["advice"]))
    wider, narrower = (slope(one)["reported_high"] - slope(one)["reported_low"] for one in (after, before))
    assert "the 360 rows have only 30 values of it" in found["message"]
    assert f"the interval of the slope {wider / narrower:.1f} times as wide" in found["message"]
    line = sm.OLS(data["y"], sm.add_constant(data["x"]))
    reference = line.fit(cov_type="cluster", cov_kwds={"groups": teacher}).bse[1] / line.fit().bse[1]
    assert found["measured"] == pytest.approx(reference, rel=0.25)
    assert (found["level"], said(after)) == ("warning", [])


def test_a_number_that_describes_the_units_is_not_taken_for_them():
    data, teacher = pupils(60)
    data |= {"room temperature": np.random.default_rng(8).integers(15, 27, 60)[teacher], "teacher": teacher}
    assert finding(regress(data), "repeated_units")["advice"] == "Set `cluster: teacher`."


def test_a_cluster_may_still_need_holding_fixed():
    data, kind = confounded(40)
    result = regress(data | {"plant": named(kind)}, cluster="plant")
    assert pasted(finding(result, "omitted_category")["advice"]) == {"controls": ["plant"]}


def test_many_columns_of_noise_neither_speak_nor_hide_a_true_one():
    rng = np.random.default_rng(5)
    noise = {f"noise {n}": rng.integers((2, 5, 30)[n % 3], size=(8, 60)) for n in range(24)}
    x = rng.lognormal(size=(8, 60))
    assert said(regress({"x": x, "y": x + x * rng.standard_t(3, x.shape)} | noise)) == []
    data, kind = confounded(shape=x.shape)
    assert warned_share(regress(data | noise | {"kind": named(kind)}), "omitted_category") == 1


@pytest.mark.parametrize("is_curved", [False, True])
def test_echoes_of_the_model_are_not_advised(is_curved):
    rng = np.random.default_rng(6)
    x = rng.lognormal(size=(2, 300))
    y = (5 * np.log(x) if is_curved else x) + rng.normal(size=x.shape)

    def bands(values, count):
        return named(np.searchsorted(np.quantile(values, np.arange(1, count) / count), values))

    echoes = {
        "band of y": bands(y, 20),
        "band of x": bands(x, 4),
        "passed": y > 2,
        "grade": bands(y + rng.normal(size=x.shape), 4),
        "fine grade": bands(y + rng.normal(size=x.shape), 20),
        "size": bands(x * rng.lognormal(0, 0.2, x.shape), 3),
        "points": np.rint(3 * y + rng.normal(size=x.shape)).astype(int),
        "order id": np.arange(x.size).reshape(x.shape),
        "group name": np.array([["North"], ["South"]]),
    }
    assert said(regress({"x": x, "y": y} | echoes)) == []


def test_an_age_in_whole_years_is_no_label():
    rng = np.random.default_rng(7)
    age = rng.integers(20, 65, 500)
    assert (
        said(regress({"x": age / 10 + rng.normal(size=500), "y": age / 5 + rng.normal(size=500), "tenure": age})) == []
    )


def test_a_sample_says_that_it_is_one(monkeypatch):
    monkeypatch.setattr(spare_sample, "MOST_ROWS_TRIED", 4_000)
    data, kind = confounded(shape=(9_000,))
    in_order = {name: values[np.argsort(kind)] for name, values in (data | {"kind": named(kind)}).items()}
    message = finding(regress(in_order), "omitted_category")["message"]
    assert re.match(r"In a sample of the rows, with kind held fixed, the slope is −(0\.9|1\.0)", message)

    data, kind = confounded(shape=(90, 100))
    findings = regress(data | {"kind": named(kind)}).findings.filter(check="omitted_category")
    assert set(findings["level"]) == {"warning", "skipped"}
    assert findings.filter(level="warning")["message"].str.starts_with("With kind held fixed").all()


@pytest.mark.parametrize("is_made_of_y", [True, False])
def test_a_code_made_of_bands_of_y_and_of_others_is_passed_over(is_made_of_y):
    draw = np.random.default_rng(2).normal
    cause, other = draw(size=(2, 600))
    x = cause + draw(size=600)
    y = x + 3 * cause + draw(size=600)
    bands = np.digitize(y / y.std() if is_made_of_y else cause, [-0.5, 0.5]), np.digitize(other, [-0.8, -0.2, 0.2, 0.8])
    code = [f"kind {first}{second}" for first, second in zip(*bands, strict=True)]
    found = finding(regress({"x": x, "y": y, "sort": code}), "omitted_category")
    assert (found["level"] == "warning") != is_made_of_y


@pytest.mark.parametrize("apart", [6, 6.5, 7])
def test_kinds_in_two_families_that_just_lie_apart_are_no_bands(apart):
    rng = np.random.default_rng(3)
    kind = rng.integers(4, size=600)
    own_x = rng.normal(size=600)
    x, y = own_x + 3 * (kind > 1), -0.6 * own_x + 0.8 * rng.normal(size=600) + apart * (kind > 1)
    result = regress({"x": x, "y": y, "sort": [f"kind {each}" for each in kind]})
    assert finding(result, "omitted_category")["level"] == "warning"
