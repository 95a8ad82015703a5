"""Sentences whose opposite would read just as well."""

import numpy as np
import pytest

from fitsheet.render.digests import digest_of
from fitting import months


@pytest.mark.parametrize(("rows", "key"), [(300, "Rows"), (3000, "A sample of the rows")])
def test_the_chart_of_all_lines_says_when_it_draws_a_sample(fitted, composed, rows, key):
    x, noise = np.random.default_rng(1).normal(size=(2, rows))
    _, plots = composed(fitted({"g": np.arange(rows) % 12, "x": x, "y": x + noise}, {"by": "g"}))
    assert any(key in plot.keys.values() for plot in plots)


def test_a_plain_fit_that_runs_against_the_refit_is_said_to(fitted, composed):
    x, noise = np.random.default_rng(1).normal(size=(2, 90))
    swing = 6 * np.sin(np.arange(90) / 9)
    columns = {"t": months(90), "x": x + swing / 2, "y": -x + swing + noise.cumsum() / 3}
    text, _ = composed(fitted(columns, {"time": "t"}))
    assert "Higher x went with lower y" in text
    assert "A plain fit, which runs the other way, accounts for" in text


@pytest.mark.parametrize(("effect", "way"), [(1.5, "higher"), (-1.5, "lower")])
def test_a_link_that_pairing_shows_leads_the_report_and_the_brief(fitted, composed, edition_of, effect, way):
    chance = np.random.default_rng(1)
    person, x = np.repeat(np.arange(14), 2), np.tile([0.0, 1.0], 14)
    y = effect * x + 5 * chance.normal(size=14)[person] + chance.normal(size=28) / 2
    frame = {"x": x, "y": y, "person": [f"P{one}" for one in person]}
    link = f"y is {way} where x is 1 than where it is 0"

    text = composed(fitted(frame))[0]
    assert f"but with person held fixed it is clear that {link}." in text
    assert "cannot tell" not in text
    brief = digest_of([edition_of(fitted(frame, report={"audience": "manager"}))]).lines
    assert brief[0].startswith(f"Among records with the same person, {link}.")
