"""What nearly all groups share is said once, on page one."""

import numpy as np
import pytest

from fitsheet.run.own_share import subset

BENDS, FAN = "The relationship bends", "The typical error grows"


@pytest.fixture(scope="module")
def shops(fitted):
    """Ten shops. All but the first are curved, and the second also has two rows far out."""
    draw = np.random.default_rng(8)
    shop, x = np.repeat(np.arange(10), 300), draw.uniform(1, 10, 3000)
    y = 50 + 3 * x + 0.5 * (shop > 0) * (x - 5.5) ** 2 + draw.uniform(-8, 8, 3000)
    x[300:302], y[300:302] = 5.5, 900
    return fitted({"shop": [f"Shop {'ABCDEFGHIJ'[each]}" for each in shop], "x": x, "y": y}, {"by": "shop"})


def test_a_common_finding_is_told_once_and_a_group_s_own_on_its_page(shops, composed):
    text, _ = composed(shops)
    assert text.count(BENDS) == 1
    assert "Curved In 9 of 10 shops. In Shop" in text
    assert text.count("Curved, as in nearly all groups: see the summary.") == 8
    assert "aution: curved" not in text
    assert "Caution 2 rows lie far from the pattern" in text
    assert shops.results.findings["message"].str.starts_with(BENDS).sum() == 9


def test_a_common_warning_that_counts_against_no_verdict_says_so(fitted, composed):
    shop, x = np.repeat(np.arange(5), 200), np.tile(np.linspace(1, 10, 200), 5)
    text, _ = composed(fitted({"shop": shop, "x": x, "y": x + x * np.sin(2.4 * np.arange(1000))}, {"by": "shop"}))
    assert "Unequal spread In all 5 shops, but it changes no result." in text
    assert text.count(FAN) == 1


def test_a_split_report_counts_only_its_own_groups(shops, composed):
    five, _ = composed(subset(shops, [2, 3, 4, 5, 6]))
    assert "Curved In all 5 shops." in five
    assert not any(f"Shop {name}" in five for name in "ABHIJ")
    two, _ = composed(subset(shops, [2, 3]))
    assert "nearly all" not in two
    assert two.count(BENDS) >= 2


def test_one_regression_s_harmless_warning_is_still_on_page_one(fitted, composed):
    x = np.linspace(0, 10, 101)
    text, _ = composed(fitted({"x": x, "y": 5 * x + np.sin(7 * x) + 9 * (x == 5)}))
    assert "Worth knowing Outliers Row 51 lies" in text
    assert "No claim above depends on that." in text


def test_a_warning_that_few_groups_have_stays_their_own_among_common_notes(fitted, composed):
    shop, x = np.repeat(np.arange(6), 12), np.tile(np.arange(12.0), 6)
    text, _ = composed(fitted({"shop": shop, "x": x, "y": (shop > 0) * x + np.sin(5 * x)}, {"by": "shop"}))
    assert text.count("the other checks can catch only large problems") == 1
    assert "In 5 of 6 shops. Only 12 rows" in text
    assert "Caution Only 12 rows: too few to tell" in text
