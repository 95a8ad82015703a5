"""Figures, dates and signs as they stand on the page."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from fitsheet.language import Numbers
from fitsheet.render.digests import digest_of


def test_a_slope_has_one_precision_in_the_sentence_the_equation_and_the_table(fitted, composed):
    x = np.linspace(500, 3000, 60)
    frame = {"x": x, "y": 20_000 + 130.45 * x + np.resize([30_000, -30_000, -30_000, 30_000], 60)}
    text = composed(fitted(frame, columns={"y": {"unit": "$"}}))[0]
    assert set(re.findall(r"\b130[.\d]*\d*(?![,\d])", text.partition("The data")[0])) == {"130"}
    assert "× x" in text


@pytest.mark.parametrize("degree", [1, 2])
def test_an_equation_in_time_counts_from_the_first_period_and_gives_the_fitted_values(fitted, composed, degree):
    months = np.arange("2019-03", "2024-03", dtype="datetime64[M]").astype("datetime64[D]")
    years = (months - months[0]).astype(float) / 365.25
    y = 400 - 30 * years + 4 * years**2 * (degree - 1) + np.resize([1, -1, -1, 1], 60)
    text = composed(fitted({"x": months, "y": y}, {"time": "x", "degree": degree}))[0]
    assert "since 1970" not in text
    found = re.search(
        r"y = ([\d.]+) − ([\d.]+) × years since Mar 2019(?: \+ ([\d.]+) × \(years since Mar 2019\)²)?", text
    )
    assert [float(one or 0) for one in found.groups()] == pytest.approx([400, 30, 4 * (degree - 1)], abs=0.5)
    assert "Intercept" not in text.partition("Coefficients")[2].partition("The data")[0]


def test_periods_within_a_minute_have_their_own_names():
    start = (datetime(2024, 5, 1, 12) - datetime(1970, 1, 1)) / timedelta(days=1)
    names = [Numbers("en_GB").date(start + seconds / 86_400) for seconds in (0, 0.25, 30)]
    assert names == ["1 May 2024 12:00", "1 May 2024 12:00:00.250", "1 May 2024 12:00:30"]


@pytest.fixture(scope="module")
def hebrew(fitted, rendered, edition_of):
    x = np.arange(40.0)
    frame = {"x": x, "y": 100 - 3 * x + np.resize([5, -5, -5, 5], 40)}
    columns = {"y": {"label": "רווח"}, "x": {"label": "שטח"}}
    notes = ["word " * count + "−$12,345" * 2 for count in range(20, 26)]
    report = {"locale": "ar_EG", "notes": notes, "sections": ["summary", "groups"], "formats": "pdf"}
    pdf = rendered(edition_of(fitted(frame, columns=columns, report=report)))
    boxes = re.findall(
        r'xMin="([\d.]+)" yMin="[\d.]+" xMax="[\d.]+" yMax="([\d.]+)">([^<]*)', pdf.poppler("pdftotext", "-bbox")
    )
    return [(round(float(bottom)), float(left), word) for left, bottom, word in boxes]


def test_an_equation_with_hebrew_labels_keeps_its_order_and_signs(hebrew):
    line = next(bottom for bottom, _, word in hebrew if word == "=")
    words = [word for _, word in sorted((left, word) for bottom, left, word in hebrew if abs(bottom - line) < 4)]
    assert words[1:6] == ["=", "100", "−", "3", "×"]


def test_an_arabic_date_keeps_its_order(hebrew):
    assert "04/03/2025" in [word for _, _, word in hebrew]


def test_no_line_ends_between_a_sign_and_its_amount(hebrew):
    assert "".join(word for _, _, word in hebrew).count("−$12,345") == 12
    assert not [word for _, _, word in hebrew if word.endswith("−") and len(word) > 1]


def test_the_methods_are_those_used_and_changed_thresholds_are_on_record(fitted, composed):
    x = np.arange(40.0)
    frame = {"x": x, "y": x + np.resize([5, -5, -5, 5], 40), "w": 1 + x % 3}
    text = composed(fitted(frame, {"weights": "w"}, checks={"significance": 0.02}))[0]
    assert "A row of twice the weight counts twice as much" in text
    assert "exponential smoothing" not in text
    assert "Checks significance: 0.02" in text


def test_an_x_of_zeros_and_ones_reads_as_a_difference_and_millions_go_around_the_figure(fitted, composed):
    x = np.arange(40) % 2
    frame = {"x": x, "y": 500 - 30 * x + np.resize([5, 5, -5, -5], 40)}
    text = composed(fitted(frame, columns={"y": {"unit": "$m"}}))[0]
    assert re.search(r"Y is lower where x is 1 than where it is 0: on average −\u2060\$30(\.0)?m\.", text)


@pytest.mark.parametrize("audience", ["analyst", "manager"])
def test_a_name_that_ends_in_a_full_stop_gets_no_second(fitted, edition_of, rendered, audience):
    chance = np.random.default_rng(1)
    firm, x = np.repeat(["Acme Inc.", "Bolt Ltd.", "Cole & Co."], 30), chance.uniform(10, 50, 90)
    y = np.repeat([1, 2, 3], 30) * x + chance.normal(0, 3, 90)
    x[0], y[0] = 200, 900
    report = {"formats": ["html"], "audience": audience}
    analysis = fitted(
        {"firm": firm, "x": x, "y": y}, {"by": "firm"}, columns={"x": {"label": "ad exp."}}, report=report
    )
    edition = edition_of(analysis)
    page = rendered(edition).html
    said = [*re.findall(r"<p\b.*?</p>", page, re.DOTALL), *digest_of([edition]).lines]
    said += analysis.results.findings["message"].drop_nulls().to_list()
    assert any("of ad exp." in text for text in said)
    assert not [text for text in said if re.search(r"\w\.\.", text)]


def test_a_cell_keeps_the_dots_of_a_cut_name(fitted, composed):
    x = np.arange(40.0)
    frame = {"firm": np.resize(["Consolidated Ind..", "Consolidated Ind."], 40), "x": x, "y": x + np.sin(x)}
    assert "Consolidated Ind.. " in composed(fitted(frame, {"by": "firm"}))[0]
