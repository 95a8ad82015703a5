"""A y that cannot go further, a line that is forced through zero, and which way the spread runs."""

import numpy as np
import pytest

from fitting import finding, regress

RNG = np.random.default_rng(31)
X, NOISE = RNG.uniform(0, 10, 400), RNG.normal(size=400)


def test_a_yes_or_no_is_a_chance():
    result = regress({"x": X, "y": X + NOISE > 7.5})
    found, outside = finding(result, "limits"), (~result.rows["fitted"].is_between(0, 1)).mean()
    assert found["message"] == (
        "y is only ever 0 or 1, so the line gives the chance of a 1, or a yes. "
        f"It leaves that range for {outside:.0%} of the rows."
    )
    assert result.groups.select("verdict", "verdict_check").row(0) == ("caution", "limits")
    assert finding(result, "normality")["level"] == "skipped"


@pytest.mark.parametrize(("low", "high", "pile"), [(3, np.inf, "a floor of 3"), (-np.inf, 7, "a cap of 7")])
def test_a_pile_is_named_with_its_share(low, high, pile):
    y = np.clip(X + NOISE, low, high)
    result = regress({"x": X, "y": y})
    assert finding(result, "limits")["message"].startswith(f"y sits at {pile} in {np.isin(y, [low, high]).mean():.0%}")
    assert result.groups["verdict_check"].item() == "limits"


def test_rows_at_the_cap_are_not_blamed_for_it():
    rng = np.random.default_rng(2)
    x = rng.lognormal(-0.5, 0.9, 600)
    result = regress({"x": x, "y": np.minimum(100 + 10 * x - rng.exponential(20, 600), 100)})
    found = finding(result, "influence")
    assert (found["level"], found["advice"]) == ("note", None)
    assert found["message"].endswith("Most sit at the limit of y, and so they belong.")
    assert result.groups["verdict_check"].item() == "limits"


def test_one_wild_row_at_the_cap_is_still_blamed():
    y = np.minimum(X + NOISE, 7)
    assert finding(regress({"x": np.where(X.max() == X, 900, X), "y": y}), "influence")["level"] == "warning"


def test_a_small_pile_leaves_the_fit_sound():
    y = X / 3 + NOISE
    result = regress({"x": X, "y": np.minimum(y, np.quantile(y, 0.96))})
    assert "a cap of" in finding(result, "limits")["message"]
    assert result.groups["verdict"].item() == "sound"


def test_the_ends_of_a_coarse_scale_are_no_pile():
    assert finding(regress({"x": X, "y": np.floor(X / 2 + NOISE / 9).clip(0, 4)}), "limits")["level"] == "pass"


def test_unrelated_data_owe_their_slope_to_the_forced_origin():
    data = {"x": 50 + X, "y": 100 + NOISE}
    result = regress(data, intercept=False)
    free = f"{regress(data).coefficients['estimate'][1]:#.3g}".replace("-", "−")
    assert f"With an intercept, the slope is {free}, not 1.8" in finding(result, "forced_origin")["message"]
    assert result.groups.select("verdict", "verdict_check").row(0) == ("unreliable", "forced_origin")
    page = result._repr_html_()
    assert "The fit is forced through the origin" in page
    assert "of the variation" not in page


def test_a_true_proportion_passes():
    assert finding(regress({"x": X, "y": 2 * X + NOISE}, intercept=False), "forced_origin")["level"] == "pass"


@pytest.mark.parametrize(("sign", "verb"), [(1, "grows"), (-1, "shrinks")])
def test_the_spread_of_a_rare_event_runs_the_way_it_is_said_to(sign, verb):
    rng = np.random.default_rng(32)
    x = rng.normal(size=2000)
    y = rng.random(2000) < 1 / (1 + np.exp(6 - 2.7 * x))
    assert verb in finding(regress({"x": sign * x, "y": y}), "equal_variance")["message"]
