import html
import json
import re

import numpy as np
import polars as pl
import pytest

import fitsheet
from reports import Published, all_text


def sales(rows=30, power=0.5, noise=0.08, seed=1):
    """More `rows` only add to the same first ones."""
    parts = []
    for place, shop in enumerate(("Ashby", "Brill", "Crewe")):
        draws = np.random.default_rng([seed, place]).normal(size=(rows, 2))
        x = np.exp(1.2 * draws[:, 0])
        y = 9 * x**power * np.exp(noise * draws[:, 1])
        parts.append(pl.DataFrame({"shop": shop, "key": np.arange(rows), "x": x, "y": y, "z": 1 - x + draws[:, 1]}))
    return pl.concat(parts)


def analysed(frame, report=None, **model):
    model = {"y": "y", "x": "x", "by": "shop", "id": "key"} | model
    return fitsheet.analyse(frame, model=model, report=report or {"formats": []})


def run(frame, output, **model):
    path = output.with_suffix(".parquet")
    frame.write_parquet(path)
    settings = {"y": "y", "x": "x", "by": "shop", "id": "key", "form": "auto"} | model
    config = output.with_suffix(".yaml")
    config.write_text(json.dumps({"data": {"path": str(path)}, "model": settings, "report": {"formats": []}}))
    outcome = fitsheet.run_report(config, output)
    return outcome, lambda name: pl.read_parquet(outcome.folder / f"{name}.parquet")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    output = tmp_path_factory.mktemp("forms")
    report = {"formats": ["html", "xlsx"], "split_by": "shop", "group_pages": 0, "sections": ["summary"]}
    return Published(analysed(sales(), report), output), output / "latest"


def test_page_one_gives_the_gain_the_verdicts_and_the_line(published):
    report, folder = published
    gain = 1 - report.table("alternatives").filter("recommended")["error_ratio"].item()
    after, before = (analysed(sales(), log=log).groups.filter(verdict="sound").height for log in (["y", "x"], []))
    assert (
        f"With logs of y and x, the model predicts held-out rows {gain:.0%} better, and leaves {after} of 3 shops "
        f"sound, against {before} now. Set log: [y, x]."
    ) in report.text
    assert "With the better form" in all_text(folder / "report.html")
    assert "Alternatives" in all_text(folder / "report.xlsx")
    assert "Set `log: [y, x]`" in report.summary


def page_one(result):
    markup = html.unescape(result._repr_html_())
    return " ".join(re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL).split())


def test_a_link_that_only_the_better_form_shows_is_the_headline():
    x = np.append(np.geomspace(1, 300, 40), [2500, 7000])
    y = 900 / x**0.7 * np.exp(np.random.default_rng(1).normal(0, 0.2, 42))
    result = fitsheet.analyse(pl.DataFrame({"x": x, "y": y}), model={"y": "y", "x": "x"})
    assert not result.coefficients.filter(term="x")["significant"].item()
    text = page_one(result)
    assert "but with logs of y and x it is clear: higher x went with lower y." in text
    assert "The data cannot tell" not in text


def test_a_bend_is_given_as_typed_and_advised_once():
    x, noise = np.random.default_rng(2).uniform(-1, 1, (2, 400))
    frame = pl.DataFrame({"shop": np.arange(400) % 4, "x": x, "y": np.abs(x - 0.5) + noise / 20})
    text = page_one(analysed(frame, id=None))
    assert re.search(r"a bend in x at (0\.\d+), .* Set bend: {x: \1}", text)
    assert text.count("Set bend") == 1


def test_a_small_gain_that_leaves_fewer_groups_sound_is_not_advised():
    rng = np.random.default_rng(3)
    shop, x = np.arange(1500) % 5, rng.uniform(1, 20, 1500)
    y = np.where(shop == 0, x / 40 + rng.normal(0, 0.03, 1500), np.log(x) + rng.normal(0, 0.95, 1500)) - 1
    frame = pl.DataFrame({"shop": shop, "x": x, "y": y})
    assert analysed(frame, id=None, form="auto").alternatives.filter("adopted")["config"].item() == "log: [x]"
    assert not analysed(frame, id=None).alternatives["recommended"].any()


def test_a_split_report_has_only_its_own_gain_and_rows(published):
    _, folder = published
    gain = 1 - analysed(sales().filter(shop="Brill")).alternatives.filter(config="log: [y, x]")["error_ratio"].item()
    (page,), (book,) = (list(folder.rglob(f"*[Bb]rill*.{suffix}")) for suffix in ("html", "xlsx"))
    assert f"held-out rows {gain:.0%} better." in all_text(page)
    assert "Ashby" not in all_text(page)
    assert "Crewe" not in all_text(page)
    assert "error_ratio" not in all_text(book)


@pytest.mark.parametrize("y", ["y", ["z", "y"]])
def test_an_adopted_form_is_stored_and_scores_the_next_rows(y, tmp_path):
    first, _ = run(sales(30), tmp_path / "out", y=y)
    assert "`form: auto` fitted the model with logs of y and x" in " ".join(first.summary)
    _, table = run(sales(32), tmp_path / "out", y=y)
    assert "model_changed" not in table("changes")["kind"]
    new = table("new_rows").filter(response="y", shop="Ashby").sort("row")
    old = sales(30).filter(shop="Ashby")
    line = np.polyfit(np.log(old["x"]), np.log(old["y"]), 1)
    assert new["fitted"].to_numpy() == pytest.approx(np.exp(np.polyval(line, np.log(new["x"].to_numpy()))))


def test_auto_keeps_its_form_on_a_near_tie_and_drops_it_when_beaten(tmp_path):
    run(sales(), tmp_path / "out")
    tie = sales().with_columns(x=20 + pl.col("x").log(), y=9 * pl.col("x").log() + 180 + pl.col("z") + pl.col("x"))
    assert not analysed(tie).alternatives["recommended"].any()
    outcome, table = run(tie, tmp_path / "out")
    assert "log(x)" in table("coefficients")["term"]
    assert "the last run's choice" in " ".join(outcome.summary)

    _, table = run(sales().with_columns(y=40 + pl.col("z")), tmp_path / "out")
    assert "x" in table("coefficients")["term"]
    assert "model_changed" in table("changes")["kind"]


def test_with_several_y_the_advice_is_the_one_line_that_suits_each():
    advice = analysed(sales(), y=["y", "z"]).findings.filter(check="linearity", response="y")["advice"][0]
    assert advice.startswith("Set `form: auto`, which fits y with `log: [y, x]`")
