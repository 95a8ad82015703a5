"""People who are measured several times can hide that their groups grow at different rates."""

import numpy as np
import polars as pl
import pytest

import fitsheet
from fitting import regress
from reports import Published


def growth(rates, apart=6, own_rates=0.0, people=12, visits=4, seed=1):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(len(rates) * people), visits)
    x, group = np.resize(np.linspace(0, 3, visits), person.size), person // people
    rate = np.array(rates)[group] + own_rates * np.resize([-1, 1], person.max() + 1)[person]
    y = 50 + rate * x + apart * rng.normal(size=person.max() + 1)[person] + rng.normal(size=x.size) / 2
    return {"x": x, "y": y, "person": [f"secret {one}" for one in person], "g": [f"arm {one}" for one in group]}


@pytest.mark.parametrize(
    ("rates", "told"),
    [
        ([4, 4.8], "the difference is clear only with person held fixed"),
        ([4, 4.8, 4, 4.8, 4], "but with person held fixed the groups clearly differ"),
    ],
)
def test_the_column_is_named_and_following_the_advice_shows_the_difference(rates, told, tmp_path):
    data = growth(rates)
    before = Published(regress(data), tmp_path / "before").text
    assert told in before
    assert "To compare like with like, set controls: [person]." in before
    assert "One slope could do" not in before
    assert "The slopes differ" in Published(regress(data, controls="person"), tmp_path / "after").text


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (growth([4, 4]), "One slope could do"),
        (growth([4, 14]), "The slopes differ"),
        (growth([4, 4.5], apart=15, own_rates=1, visits=30), "One slope could do"),
    ],
    ids=["alike", "clear already", "people differ more than the groups"],
)
def test_it_is_not_named_where_the_answer_would_stand(data, told, tmp_path):
    text = Published(regress(data), tmp_path).text
    assert told in text
    assert "A hidden difference" not in text


def test_a_split_report_does_not_learn_of_a_difference_from_other_groups(tmp_path):
    data = pl.DataFrame(growth([4, 4, 4.8, 4.8])).with_columns(site=pl.col("g") < "arm 2")
    model, report = {"y": "y", "x": "x", "by": ["site", "g"]}, {"split_by": "site", "formats": ["html"]}
    assert "A hidden difference" in Published(fitsheet.analyse(data, model=model, report=report), tmp_path).text
    splits = list((tmp_path / "latest").resolve().glob("*/**/*.html"))
    assert len(splits) == 2
    assert not any("A hidden difference" in page.read_text(encoding="utf-8") for page in splits)
