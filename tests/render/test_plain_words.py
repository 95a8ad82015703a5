"""Sentences whose opposite would read just as well."""

import numpy as np
import pytest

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
