"""What the pages say and draw for controls, categories, weights, refits and terms of time and shape."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import signal

from fitsheet.compare import nothing_compared, share_of
from fitsheet.language.closing_words import closing_words
from fitsheet.render.notebook import charts_of
from fitsheet.run.own_share import subset
from fitting import months

N = 240


def drawn(plot, name):
    return next(layer.columns for layer in plot.layers if layer.style.name == name)


def number(pattern, text):
    return float(re.search(pattern, text)[1].replace("−", "-").replace(",", ""))


def slope_of(line):
    return np.polyfit(line["x"], line["y"], 1)[0]


@pytest.fixture(scope="module")
def staff():
    """Women hold the senior posts, so they earn more on the whole and 10% less like for like."""
    chance = np.random.default_rng(1)
    is_female = np.arange(N) % 3 == 0
    senior = chance.random(N) < np.where(is_female, 0.8, 0.2)
    pay = 50_000 * np.where(is_female, 0.9, 1) * np.where(senior, 1.5, 1) * np.exp(chance.normal(0, 0.03, N))
    sex, post = np.where(is_female, "Female", "Male"), np.where(senior, "Senior", "Junior")
    return pl.DataFrame({"y": pay, "x": sex, "post": post, "site": np.resize(list("ABCD"), N), "flat": 1.0})


def test_a_level_is_a_difference_from_the_baseline_with_the_controls_held_fixed(staff, fitted, composed):
    analysis = fitted(staff, {"controls": ["post", "flat"], "log": "y"})
    text, (chart, *_) = composed(analysis)
    design = np.column_stack([np.ones(N), staff["x"] == "Female", staff["post"] == "Senior"])
    gap = np.exp(np.linalg.lstsq(design, np.log(staff["y"]))[0][1])
    told = r"Other things equal, y is lower for Female than for Male\. Female: ([\d.]+)% lower than Male; "
    assert number(told + r"its 95% interval is [\d.]+% to [\d.]+% lower\.", text) == pytest.approx(
        100 * (1 - gap), rel=0.05
    )
    assert "per unit" not in text
    raw = np.exp(np.linalg.lstsq(design[:, :2], np.log(staff["y"]))[0][1])
    unadjusted = number(r"(\S+)% higher With nothing held fixed: 80 rows of Female against 160 of Male", text)
    assert unadjusted == pytest.approx(100 * (raw - 1), abs=0.5)
    assert "Left out: it never varies here" in text
    assert re.search(r"post: Senior \d\d% higher than Junior", text)
    male, female = drawn(chart, "fitted_levels")["x"]
    assert female / male == pytest.approx(gap)
    assert drawn(chart, "intervals")["x2"][0] < drawn(chart, "baseline")["x"][0]
    first_run = share_of(nothing_compared(analysis), analysis.dataset)
    assert "lower than Male, other things equal, significant" in closing_words(analysis, first_run)[0]
    assert "Female" in str(charts_of(analysis, 0)["fit"].to_dict())


def test_a_category_has_one_test_and_a_new_level_is_an_extrapolation(staff, fitted, composed):
    frame = staff.with_columns(x="site", y=pl.col("y") + 40_000 * (pl.col("site") == "C"))
    text, _ = composed(fitted(frame, {"baseline": {"x": "A"}}, predict={"at": [{"x": "Z"}]}))
    assert re.search(r"Y differs by x \(p &lt; 0\.001 for its 4 levels together\)\. X C: [\d,]+ higher than x A", text)
    assert "The data hold no row whose x is Z" in text


def test_levels_are_compared_across_groups(staff, fitted, composed):
    text, (chart, *_) = composed(fitted(staff, {"controls": "post", "by": "site", "log": "y"}))
    assert "y is lower for Female than for Male in all 4 sites" in text
    assert number(r"common difference within sites is ([\d.]+)% lower than Male", text) == pytest.approx(10, abs=1)
    assert drawn(chart, "clear")["x"] == pytest.approx([-10] * 4, abs=3)


def test_a_split_report_names_no_level_of_other_groups(staff, fitted, rendered, edition_of):
    only_there = (pl.col("site") == "B") & (pl.int_range(N) < 60)
    frame = staff.with_columns(
        x=pl.when(only_there).then(pl.lit("Zebra")).otherwise("x"),
        post=pl.when(pl.col("site") == "B").then(pl.lit("Quagga")).otherwise("post"),
    )
    model = {"controls": "post", "by": "site", "baseline": {"post": "Quagga"}}
    analysis = fitted(frame, model, report={"formats": ["html", "xlsx"], "split_by": "site"})
    own = subset(analysis, analysis.dataset.labels.filter(label="A")["group_id"].to_list())
    files = rendered(replace(edition_of(own), split_value="A")).files
    html = next(content.decode() for name, content in files.items() if name.endswith("html"))
    book = zipfile.ZipFile(io.BytesIO(next(content for name, content in files.items() if name.endswith("xlsx"))))
    everything = html + "".join(book.read(name).decode() for name in book.namelist())
    assert re.search(r"lower than Senior|higher than Junior", html)
    assert "Zebra" not in everything
    assert "Quagga" not in everything


def test_the_main_chart_holds_the_controls_fixed(fitted, composed):
    chance = np.random.default_rng(2)
    z = chance.normal(size=N)
    x = z + chance.normal(size=N)
    frame = {"x": x, "z": z, "shop": [f"S{n % 40}" for n in range(N)], "y": 10 * z - 2 * x + chance.normal(size=N)}
    text, (chart, *_) = composed(fitted(frame, {"controls": ["z", "shop"]}))
    assert "Other things equal, higher x went with lower y" in text
    assert "higher z went" not in text
    assert "Absorbed: 40 levels held fixed" in text
    assert slope_of(drawn(chart, "rows")) == pytest.approx(-2, abs=0.2)


@pytest.mark.parametrize(
    ("rows", "said"), [(12, "cannot tell whether y changes with x"), (4000, "little or no effect")]
)
def test_only_a_narrow_interval_is_little_or_no_effect(fitted, composed, rows, said):
    x, y = np.linspace(0, 1, rows), np.resize([1.0, -1, -1, 1], rows)
    for model, frame in (
        ({}, {"x": x, "y": y}),
        ({"by": "g"}, {"x": [*x, *x], "y": [*y, *y], "g": np.repeat([1, 2], rows)}),
    ):
        finding = composed(fitted(frame, model))[0].partition("Contents")[0]
        assert said in finding
        assert ("cannot tell" in finding) != ("little or no" in finding)


@pytest.mark.parametrize("slope", [0, 0.37], ids=["constant", "made of a control"])
def test_an_exact_fit_can_tell_that_x_has_no_effect(fitted, composed, slope):
    x, z = np.random.default_rng(5).normal(size=(2, 40))
    analysis = fitted({"x": x, "z": z, "y": 0.1 + slope * z}, {"controls": "z"})
    finding = composed(analysis)[0].partition("Contents")[0]
    assert "x shows little or no effect on y (the estimate is 0 per unit of x)" in finding


@pytest.mark.parametrize("is_widened", [True, False])
def test_the_advice_on_unequal_spread_agrees_with_the_intervals_named(fitted, composed, is_widened):
    """Errors that grow with a control leave the slope of an unrelated x as sure as it was."""
    chance = np.random.default_rng(6)
    x, z = chance.lognormal(0, 0.5, size=(2, 1000))
    y = x + z + chance.normal(size=1000) * (x if is_widened else z)
    text = composed(fitted({"x": x, "z": z, "y": y}, {"controls": "z"}))[0]
    assert ("The reported intervals allow for this" in text) == is_widened
    assert ("so the classical ones stand" in text) != is_widened
    assert ("classical" in re.search(r"Intervals: [^.]+", text)[0]) != is_widened


def test_a_refit_leads_in_words_and_chart_with_the_plain_slope_beside_it(fitted, composed):
    chance = np.random.default_rng(3)
    x = chance.normal(size=N).cumsum()
    y = -2 * x + 2 * chance.normal(size=N).cumsum()
    text, (chart, *_) = composed(fitted({"t": months(N), "x": x, "y": y}, {"time": "t"}))
    refit, plain = number(r"on average (\S+) per unit", text), number(r"A plain fit gives (\S+)\. ", text)
    assert refit == pytest.approx(-2, abs=0.3)
    assert plain == pytest.approx(np.polyfit(x, y, 1)[0], rel=0.01)
    assert slope_of(drawn(chart, "line")) == pytest.approx(refit, rel=0.01)
    assert number(r"y = \S+ − (\S+) × x", text) == pytest.approx(-refit, rel=0.01)
    assert "Plain fit" in chart.keys.values()


@pytest.mark.parametrize(
    ("model", "numerator", "denominator", "lasts"),
    [
        ({"carryover": {"x": "auto"}}, [3], [1, -0.5], "50% of it comes in the same month, and 90% within 4 months"),
        ({"lags": {"x": 2}}, [3, 2, 1], [1], "the same month and the next 2, and +3.00 of it comes at once"),
    ],
)
def test_an_effect_over_time_is_its_total_and_how_long_it_lasts(fitted, composed, model, numerator, denominator, lasts):
    chance = np.random.default_rng(4)
    x = chance.uniform(0, 10, N)
    y = signal.lfilter(numerator, denominator, x) + chance.normal(0, 0.05, N)
    text, (chart, *_) = composed(fitted({"t": months(N), "x": x, "y": y}, {"time": "t", **model}))
    assert number(r"a total effect of \+(\S+) per unit", text) == pytest.approx(6, abs=0.02)
    assert lasts in text
    assert slope_of(drawn(chart, "rows")) == pytest.approx(6, abs=0.02)
    assert ("Set aside, as they lack their lags 2" in text) == ("lags" in model)


@pytest.mark.parametrize("by", [(), "g"])
def test_a_bend_has_a_slope_on_each_side(fitted, composed, by):
    chance = np.random.default_rng(5)
    x = chance.uniform(0, 30, N)
    y = np.where(x < 18, -2, 5) * (x - 18) + chance.normal(0, 0.01, N)
    text, _ = composed(fitted({"x": x, "y": y, "g": np.arange(N) % 4}, {"bend": {"x": "auto"}, "by": by}))
    if by:
        assert "Below the bend, higher x went with lower y in all 4 groups (common slope −2.00 per unit" in text
        assert "Above the bend, higher x went with higher y in all 4 groups (common slope +5.00 per unit" in text
    else:
        assert "about 18.0. Below that, y falls by 2.00 per unit of x. Above that, y rises by 5.00" in text


def test_weights_and_clusters_are_named_and_honoured(fitted, composed):
    chance = np.random.default_rng(6)
    x, w = chance.normal(size=N), np.resize([100.0, 10_000], N)
    y = x + chance.normal(size=N) * np.sqrt(w.mean() / w)
    frame = {"x": x, "y": y, "w": w, "firm": np.arange(N) // 6}
    text, plots = composed(fitted(frame, {"weights": "w", "cluster": "firm"}))
    assert "weighted by w, clustered by firm" in text
    assert number(r"Typical error (\S+) ", text) == pytest.approx(1, abs=0.15)
    residuals = next(plot for plot in plots if plot.axes["y"].title == "Weighted residuals")
    assert np.std(drawn(residuals, "rows")["y"]) == pytest.approx(1, abs=0.15)
    assert "step by step" not in text


def test_an_x_that_some_groups_never_use(fitted, composed):
    chance = np.random.default_rng(7)
    g, x = np.arange(N) % 4, chance.uniform(0, 9, N)
    new = chance.uniform(0, 9, N) * (g == 0)
    frame = {"g": g, "x": x, "new": new, "z": chance.normal(size=N), "y": 2 * x - 3 * new + chance.normal(size=N)}
    text, (chart, *_) = composed(fitted(frame, {"x": ["new", "x"], "controls": "z", "by": "g"}))
    assert "Higher new went with lower y: the common slope within groups is −" in text
    assert "Higher x went with higher y: the common slope within groups is +" in text
    assert "New never varies in 3 groups" in text
    assert drawn(chart, "clear")["x"] == pytest.approx([2, 2, 2, 2, -3], abs=0.2)


@pytest.mark.parametrize("offset", [0, 3])
def test_two_by_columns_and_a_pooled_slope_that_misleads(fitted, composed, offset):
    chance = np.random.default_rng(8)
    is_organic, region = np.arange(4 * N) % 2 == 0, np.arange(4 * N) // 2 % 4
    x = chance.normal(0, 0.2, 4 * N) + offset * 0.1 * region
    y = np.where(is_organic, -1.5, -1) * x - offset * region + chance.normal(0, 0.05, 4 * N)
    frame = {"x": np.exp(x), "y": np.exp(y), "kind": np.where(is_organic, "organic", "usual"), "region": region}
    text, _ = composed(fitted(frame, {"by": ["region", "kind"], "log": ["x", "y"]}))
    assert number(r"common elasticity within groups is (\S+)%", text) == pytest.approx(-1.25, abs=0.05)
    assert "By kind, organic is more elastic than usual (−1." in text
    assert "Chance could explain the differences by region" in text
    assert ("through all the rows" in text) == bool(offset)


def test_page_one_of_many_refits_gives_the_plain_slopes_too(fitted, composed):
    chance = np.random.default_rng(9)
    x = chance.normal(size=(4, N)).cumsum(axis=1)
    y = -2 * x + 2 * chance.normal(size=x.shape).cumsum(axis=1)
    frame = {"g": np.repeat(np.arange(4), N), "t": np.tile(months(N), 4), "x": x.ravel(), "y": y.ravel()}
    text, _ = composed(fitted(frame, {"time": "t", "by": "g"}))
    plain = np.median([np.polyfit(*pair, 1)[0] for pair in zip(x, y, strict=True)])
    assert number(r"common slope within groups is (\S+) per", text) == pytest.approx(-2, abs=0.15)
    assert number(r"plain fits give a median of (\S+)\. ", text) == pytest.approx(plain, rel=0.01)


def test_of_several_x_the_clear_one_leads(fitted, composed):
    chance = np.random.default_rng(10)
    idle, x, z = chance.normal(size=(3, 60))
    frame = {"g": np.arange(60) % 4, "idle": idle, "x": x, "z": z, "y": 3 * x + chance.normal(size=60)}
    text, _ = composed(fitted(frame, {"x": ["idle", "x"], "controls": "z", "by": "g"}))
    assert re.search(
        r"groups Higher x went with higher y: .*\)\. The data cannot tell whether y changes with idle", text
    )
