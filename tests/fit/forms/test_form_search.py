import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from ruamel.yaml import YAML

import fitsheet
from fitting import finding, flagged, months, regress


def power_law(groups=1, rows=60, seed=1, power=0.6):
    rng = np.random.default_rng(seed)
    x = np.exp(rng.normal(0, 1.5, (groups, rows)))
    return {"x": x, "y": 5 * x**power * np.exp(rng.normal(0, 0.1, x.shape))}


def hockey_stick(groups=1, rows=80, seed=2):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-10, 10, (groups, rows))
    return {"x": x, "y": 4 * np.maximum(x - 5, 0) + rng.normal(0, 0.5, x.shape)}


def seasonal(groups=1, seed=3):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(groups, 72))
    pattern = np.resize([0, 0, 1, 2, 4, 6, 6, 3, 1, 0, -2, 5], 72)
    return {"t": months(72), "x": x, "y": x + pattern + 0.1 * np.arange(72) + rng.normal(0, 0.5, x.shape) - 4}


def lasting(seed=4):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, 120)
    return {"t": np.arange(120), "x": x, "y": np.convolve(x, 0.7 ** np.arange(120))[:120] + rng.normal(0, 0.5, 120)}


def winner(result):
    """As a user would paste it."""
    lines = result.alternatives.filter("recommended", pl.col("config") != "pool: true")["config"]
    return YAML(typ="safe").load(lines.item()) if len(lines) else {}


def ratio(result, config):
    return result.alternatives.filter(config=config)["error_ratio"].item()


def test_each_row_is_scored_in_y_units_by_a_fit_without_it():
    data = {name: values[0] for name, values in power_law(rows=30).items()}
    x, y = data["x"], data["y"]

    def missed(x, y):
        return sm.OLS(y, sm.add_constant(x)).fit().get_influence().resid_press

    logged = y - np.exp(np.log(y) - missed(np.log(x), np.log(y)))
    expected = np.linalg.norm(logged) / np.linalg.norm(missed(x, y))
    assert ratio(regress(data), "log: [y, x]") == pytest.approx(expected)


def test_a_series_is_scored_on_later_periods_only():
    rng, t = np.random.default_rng(5), np.arange(41)
    x = rng.normal(size=41)
    y = x + 0.2 * t + rng.normal(size=41)

    def missed(*columns):
        design = sm.add_constant(np.column_stack(columns))
        stretches = [(23, 29), (29, 35), (35, 41)]
        return np.concatenate([y[a:b] - sm.OLS(y[:a], design[:a]).fit().predict(design[a:b]) for a, b in stretches])

    expected = np.linalg.norm(missed(x, t)) / np.linalg.norm(missed(x))
    assert ratio(regress({"t": t, "x": x, "y": y}), "trend: true") == pytest.approx(expected)


def test_clusters_are_held_out_whole():
    rng = np.random.default_rng(6)
    unit = np.repeat(np.arange(6), 40)
    x = unit + rng.normal(0, 0.01, 240)
    data = {"x": x, "y": x + np.array([0, 2, -1, 3, -2, -4])[unit] + rng.normal(0, 0.1, 240), "unit": unit}
    assert winner(regress(data))
    assert not winner(regress(data, cluster="unit"))


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (power_law(3), {"log"}),
        (hockey_stick(3), {"bend"}),
        (seasonal(2), {"trend", "season"}),
        (lasting(), {"carryover"}),
    ],
)
def test_the_advised_lines_give_the_model_that_auto_adopts(data, keys):
    advised, adopted = regress(data), regress(data, form="auto")
    lines = winner(advised)
    assert set(lines) == keys
    assert set(advised.coefficients["term"]) == {"intercept", "x"}
    assert not advised.alternatives["adopted"].any()
    assert adopted.alternatives.filter("adopted")["config"].equals(advised.alternatives.filter("recommended")["config"])
    pasted = regress(data, **lines)
    assert adopted.coefficients.equals(pasted.coefficients)
    assert adopted.rows["fitted"].equals(pasted.rows["fitted"])


@pytest.mark.parametrize("name", ["it's: [x]", 'say "x"', "tick`ed"])
def test_any_column_name_survives_the_paste(name, tmp_path):
    frame = pl.DataFrame({key: values[0] for key, values in power_law().items()}).rename({"x": name})
    result = fitsheet.analyse(frame, model={"y": "y", "x": name})
    line = finding(result, "linearity")["advice"].split("`")[1]
    (tmp_path / "c.yaml").write_text(f"data: {{path: d.csv}}\nmodel:\n  y: y\n  x: {json.dumps(name)}\n  {line}\n")
    assert fitsheet.read_config(tmp_path / "c.yaml").model.log == ("y", name)


def test_a_true_line_gets_no_advice():
    rng = np.random.default_rng(7)
    for rows in (12, 50, 400):
        x = rng.uniform(1, 10, rows)
        assert not winner(regress({"x": x, "y": 10 + x + rng.normal(0, 0.2, rows) * x}))


@pytest.mark.parametrize("seed", range(4))
def test_a_step_is_not_taken_for_a_trend_or_a_carry_over(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 72))
    result = regress({"t": months(72), "x": x, "y": x + 4 * (np.arange(72) >= 36) + noise})
    assert ratio(result, "trend: true") < 0.8
    assert not winner(result)
    assert result.groups["verdict_check"].item() == "level_shift"


def test_where_nothing_helps_it_says_so():
    rng = np.random.default_rng(8)
    x = rng.uniform(-1, 1, (2, 100))
    y = np.stack([x[0] ** 3, 300 * x[1]]) + rng.normal(size=x.shape) * [[0.02], [100]]
    curved = finding(regress({"x": x, "y": y}), "linearity")
    none_helped = "Yet no log, curve or bend that was tried predicts clearly better for the data as a whole."
    assert curved["message"].endswith(none_helped)
    assert curved["advice"].startswith("Read the slope as an average")


def test_rows_that_a_better_form_explains_are_not_blamed():
    data = hockey_stick()
    result = regress(data)
    assert not flagged(result) + flagged(result, "influential")
    assert result.groups["verdict_check"].item() == "linearity"
    assert "exclude" not in result.findings["advice"].str.join().item()
    assert flagged(regress(data, checks={"outlier_rule": "residual"}))

    typo = data["x"][0].argsort()[30]
    data["y"][0, typo] += 25
    assert flagged(regress(data)) == [typo + 1]


def test_a_bend_may_not_reach_out_to_a_far_clump():
    rng = np.random.default_rng(9)
    x = np.append(rng.normal(size=50), rng.normal(12, 0.2, 5))
    result = regress({"x": x, "y": np.where(x < 9, 2 * x, -5) + rng.normal(size=55)})
    assert result.alternatives["error_ratio"].min() < 0.7
    assert not winner(result)
    assert set(flagged(result)) == {51, 52, 53, 54, 55}


def test_the_gaps_that_small_groups_have_by_chance_are_no_clumps():
    for seed in (14, 17):
        assert winner(regress(power_law(6, 8, seed, power=0.8))) == {"log": ["y", "x"]}


@pytest.mark.parametrize("predict", [{"at": [{"x": 0}]}, {"scenarios": {"less": {"x": "-5"}}}])
def test_no_log_is_taken_that_a_prediction_could_not_have(predict):
    result = regress(power_law(), predict=predict, form="auto")
    assert "x" not in winner(result).get("log", ())
    assert result.predictions["reported_estimate"].null_count() == 0


def test_auto_loses_no_group():
    data = hockey_stick(30, 40)
    data["x"][0] = np.linspace(-10, 0, 40)
    assert "bend" in winner(regress(data))
    assert set(regress(data, form="auto").groups["status"]) == {"fitted"}


def test_derived_terms_are_not_collinear_but_the_users_own_are():
    rng, t = np.random.default_rng(10), np.arange(60)
    x = t + rng.normal(size=60)
    data = {"t": t, "x": x, "y": x + rng.normal(size=60)}
    for terms in ({"trend": True}, {"trend": True, "carryover": {"x": "auto"}}):
        assert finding(regress(data, **terms), "collinearity")["level"] == "pass"
    twins = regress(data | {"x2": x + rng.normal(size=60)}, bend={"x": 30, "x2": 30})
    assert finding(twins, "collinearity")["level"] == "warning"


def test_a_large_input_is_searched_on_a_sample_and_all_of_it_is_refitted():
    result = regress(power_law(450, 10), form="auto")
    assert winner(result) == {"log": ["y", "x"]}
    assert result.coefficients.filter(term="log(x)")["estimate"].count() == 450
